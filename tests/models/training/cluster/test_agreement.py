"""On a real scheduler with worker processes."""

import os
import signal
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import pytest
from distributed import Client, LocalCluster, Status, get_worker

from models.compute.arrays import no_progress
from models.data import item_blocks
from models.data.dataset import Dataset, People
from models.data.history import History
from models.data.interactions import Interactions, Rows, person_keys
from models.data.matrix import ShardedRatings, chosen_ratings
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.data.ratings import Ratings, RatingsBuilder
from models.ratings.fitting import fit_recipe
from models.scorers.neighbours.pairs import find_neighbours
from models.training.cluster import placement as placing
from models.training.cluster.node import WorkerLost
from models.training.cluster.placement import Placement
from models.training.cluster.shards import ClusterShards
from models.training.cluster.workers import Workers
from models.version.fields import flattened
from tests.app.support import free_port, wait_until
from tests.models.planted import STARS, genre_fans, ratings_from
from tests.models.support import fitted

FANS = [{item: rating for item, rating in fan.items() if "gem" not in item} for fan in genre_fans()]
WHOLE = ratings_from(FANS)
CUTS = 0, 110, 200, 230, 300

pytestmark = pytest.mark.processes


def ratings_of(users, asked=()):
    builder = RatingsBuilder()
    for rated in users:
        builder.add_user(list(rated), list(rated.values()), asked)
    return builder.build(STARS, WHOLE.vocabulary)


def piece(users, asked, number):
    return replace(ratings_of(users[CUTS[number] : CUTS[number + 1]], asked), first_user=number)


def people_of(ratings):
    keys = person_keys(
        map(str, range(CUTS[ratings.first_user], CUTS[ratings.first_user] + ratings.user_count))
    )
    return People(ratings, keys, Interactions.of(Rows.none(), keys, 0), ratings.first_user)


def user_counts(ratings):
    return [ratings.user_count]


def process(_part):
    return [os.getpid()]


def fail(_part):
    raise FileNotFoundError("the work's own")


def await_two_workers(client):
    """Earlier tests kill and pause workers. If Dask has not brought one back, both are replaced."""
    try:
        client.wait_for_workers(2, 20)
    except TimeoutError:
        client.cluster.scale(0)
        wait_until(lambda: not client.cluster.workers)
        client.cluster.scale(2)
        client.wait_for_workers(2, 90)


@pytest.fixture
def workers(dask_client):
    await_two_workers(dask_client)
    with closing(Workers(dask_client, lambda: None, os.getpid)) as workers:
        yield workers


def loaded(workers, users=FANS, asked=()):
    return ClusterShards.load(Placement(workers), partial(piece, users, asked), len(CUTS) - 1)


def spread_out(workers, *given):
    return ShardedRatings(loaded(workers, *given).replicated(), WHOLE.vocabulary, STARS, WHOLE.categories)


@pytest.fixture
def spread(workers):
    return spread_out(workers)


@pytest.mark.parametrize("name", ["dm", "dm-continuous"])
def test_the_model_agrees_with_the_local_one(workers, name):
    local = Dataset.of_ratings(WHOLE)
    spread = replace(local, ranges=loaded(workers).replicated().map(people_of))
    there, here = (fitted(data.without(0, 1 / 7, 0), TrainingOptions(name)) for data in (spread, local))
    profile, ids = Profile({"space00": 5, "space05": 2}, {"crime00": None}), here.items.ids
    np.testing.assert_allclose(
        there.predict(profile, ids).probabilities, here.predict(profile, ids).probabilities, atol=1e-3
    )
    assert there.ranker.scorers.keys() == here.ranker.scorers.keys()
    for scorer in here.ranker.scorers.keys() - {"rating"}:
        found, expected = (flattened(each.ranker.scorers[scorer], scorer) for each in (there, here))
        for part in expected:
            np.testing.assert_allclose(found[part], expected[part], atol=1e-3, err_msg=part)


def test_neighbours_in_many_small_blocks_are_the_local_ones(spread, monkeypatch):
    monkeypatch.setattr(item_blocks, "MOST_COLLECTED", len(WHOLE) - 1)
    there, here = map(find_neighbours, (spread, WHOLE))
    np.testing.assert_array_equal(there.items, here.items)
    np.testing.assert_allclose(there.strengths, here.strengths, rtol=1e-5)


def test_each_worker_holds_only_its_own_users(spread):
    assert spread.shards().total(user_counts) == [110, 90, 30, 70]
    first, second, third, fourth = spread.shards().total(process)
    assert first == second != third == fourth != os.getpid()
    assert not any(isinstance(value, Ratings) for value in vars(spread).values())


def test_a_worker_may_be_left_with_no_users(spread):
    chosen = np.arange(len(FANS)) >= 290
    expected, found = WHOLE.of_users(chosen), spread.of_users(chosen)
    assert found.shards().total(len) == len(expected)
    np.testing.assert_array_equal(found.collect(np.ones(10, dtype=bool)).items, expected.items)


def test_the_same_asked_ratings_count_as_chosen(workers):
    asked = {"classic0", "flop1"}
    users = [{"classic0": 5}] * 50 + FANS[50:]  # some of these are then left with nothing
    spread = spread_out(workers, users, asked)
    there, here = (
        corpus.collect(np.arange(corpus.user_count) % 3 > 0)
        for corpus in map(chosen_ratings, (spread, ratings_of(users, asked)))
    )
    assert 0 < here.asked.sum() < spread.asked_per_item.sum()
    assert here.user_count < 200
    for column in ("starts", "items", "asked"):
        np.testing.assert_array_equal(getattr(there, column), getattr(here, column))


def test_the_scheduler_relays_where_workers_cannot_be_reached(workers, monkeypatch):
    async def never(_self, _address):
        return False

    monkeypatch.setattr(Workers, "_can_reach", never)
    np.testing.assert_array_equal(spread_out(workers).per_item, WHOLE.per_item)


def test_an_error_of_the_work_is_not_taken_for_a_lost_worker(spread):
    with pytest.raises(FileNotFoundError, match="the work's own"):
        spread.shards().total(fail)


@pytest.mark.parametrize(("name", "victim", "wait"), [("dm", 0, 0), ("dm-continuous", -1, 60)])
def test_a_lost_worker_is_taken_up_even_at_the_last_iteration(spread, monkeypatch, name, victim, wait):
    """By the other worker at once, or by the one that replaces it."""
    monkeypatch.setattr(placing, "REPLACEMENT_SECONDS", wait)
    recipe, processes = [(TrainingOptions(name, restarts=1), 1.0)], spread.shards().total(process)
    victims = [processes[victim]]

    def kill_at_the_end(done):
        if done == 1 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    there, here = fit_recipe(spread, recipe, kill_at_the_end), fit_recipe(WHOLE, recipe, no_progress)
    left = set(spread.shards().total(process))
    assert (processes[victim] in left, len(left)) == (False, 2 if wait else 1)
    everything = np.arange(WHOLE.item_count)
    for history in (History.empty(), History.volunteered(*(each[:5] for each in WHOLE.of_user(0)))):
        found = (each.model.fold_in(history).estimate(everything).ratings for each in (there, here))
        np.testing.assert_allclose(*found, atol=0.05)


def set_status(status, dask_worker):
    dask_worker.status = status


def pause_if_at(address):
    """As Dask does with a worker that is short of memory, here between the node's two tasks."""
    if (worker := get_worker()).address == address:
        worker.loop.add_callback(set_status, Status.paused, worker)


@pytest.mark.parametrize("when", ["before", "meanwhile"])
def test_a_paused_worker_is_passed_over_until_it_runs_again(dask_client, when):
    await_two_workers(dask_client)
    paused, other = sorted(dask_client.nthreads())
    checks = count()

    def give_up_in_the_end():
        assert next(checks) < 60, "enlisting hangs"

    prepare = partial(pause_if_at, paused) if when == "meanwhile" else os.getpid
    with closing(Workers(dask_client, give_up_in_the_end, prepare)) as workers:
        try:
            if when == "before":
                dask_client.run(set_status, Status.paused, workers=[paused])
            assert [each.address for each in workers.enlist()] == [other]
        finally:
            dask_client.run(set_status, Status.running)
        workers._prepare = os.getpid
        assert [each.address for each in wait_until(workers.enlist)] == [paused]


def test_a_worker_that_is_paused_while_it_trains_goes_on(workers, dask_client):
    shards = loaded(workers)
    try:
        dask_client.run(set_status, Status.paused)
        assert sum(shards.total(user_counts)) == len(FANS)
    finally:
        dask_client.run(set_status, Status.running)


def test_a_range_that_has_no_copy_yet_is_lost(workers):
    shards = loaded(workers)
    os.kill(shards.total(process)[0], signal.SIGKILL)
    with pytest.raises(WorkerLost):
        shards.total(len)


def test_a_worker_that_comes_back_at_its_address_has_lost_its_users():
    sizes = {"n_workers": 1, "threads_per_worker": 1, "memory_limit": 0, "worker_port": free_port()}
    with (
        LocalCluster(**sizes, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
        closing(Workers(client, lambda: None, os.getpid)) as workers,
    ):
        shards, (node,) = loaded(workers).replicated(), workers._futures.values()
        os.kill(shards.total(process)[0], signal.SIGKILL)
        wait_until(lambda: node.status != "finished")
        wait_until(lambda: node.status == "finished")  # Dask has run its task again
        for work in (
            partial(shards.total, len),
            partial(shards.by_blocks, [slice(1)], max, max),
        ):
            with pytest.raises(WorkerLost):
                work()


def test_the_scheduler_sees_work_while_the_nodes_talk_among_themselves(spread, dask_client):
    def transitions():
        return dask_client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.transition_counter)

    def has_risen(before):
        return transitions() > before

    for _ in range(3):
        wait_until(partial(has_risen, transitions()), 20)
