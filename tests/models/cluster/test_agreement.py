"""On a real scheduler with worker processes."""

from functools import partial

import numpy as np
import pytest

from models.arrays import no_progress
from models.cluster.corpus import ClusterCorpus
from models.cluster.shards import Cluster
from models.data.corpus import chosen_ratings
from models.data.profile import Profile
from models.data.ratings import Ratings, RatingsBuilder
from models.options import TrainingOptions
from models.training import fit_parts
from tests.models.planted import STARS, genre_fans, ratings_from

FANS = [{item: rating for item, rating in fan.items() if "gem" not in item} for fan in genre_fans()]


def builder_of(users, asked=()):
    builder = RatingsBuilder()
    for rated in users:
        builder.add_user(list(rated), list(rated.values()), asked)
    return builder


def user_counts(ratings):
    return [ratings.user_count]


@pytest.fixture
def spread(dask_client):
    loaders = [partial(builder_of, FANS[:110]), partial(builder_of, FANS[110:])]
    return ClusterCorpus.load(Cluster(dask_client, lambda: None), loaders, lambda _: (STARS, {}))


@pytest.mark.parametrize("name", ["dm", "dm-continuous"])
def test_the_model_agrees_with_the_local_one(spread, name):
    recipe, some = [(TrainingOptions(name), 1.0)], np.arange(len(FANS)) % 7 > 0
    there, here = (
        fit_parts(corpus.of_users(some), recipe, no_progress, most_restarts=1)
        for corpus in (spread, ratings_from(FANS))
    )
    profile, ids = Profile({"space00": 5, "space05": 2}, {"crime00": None}), here.items.ids
    np.testing.assert_allclose(
        there.predict(profile, ids).probabilities, here.predict(profile, ids).probabilities, atol=1e-3
    )
    for name in here.scorers.keys() - {"rating"}:
        for part, expected in here.scorers[name].to_arrays().items():
            np.testing.assert_allclose(
                there.scorers[name].to_arrays()[part], expected, atol=1e-3, err_msg=part
            )


def test_each_worker_holds_only_its_own_users(spread):
    assert spread.shards().total(user_counts) == [110, 190]
    assert not any(isinstance(value, Ratings) for value in vars(spread).values())


def test_a_worker_may_be_left_with_no_users(spread):
    chosen = np.arange(len(FANS)) >= 290
    expected, found = ratings_from(FANS).of_users(chosen), spread.of_users(chosen)
    assert found.shards().total(len) == len(expected)
    np.testing.assert_array_equal(found.collect(np.ones(10, dtype=bool)).items, expected.items)


def test_the_same_asked_ratings_count_as_chosen(dask_client):
    asked = {"classic0", "flop1"}
    loaders = [partial(builder_of, part, asked) for part in (FANS[:110], FANS[110:])]
    spread = ClusterCorpus.load(Cluster(dask_client, lambda: None), loaders, lambda _: (STARS, {}))
    there, here = (
        chosen_ratings(corpus).collect(np.ones(len(FANS), dtype=bool))
        for corpus in (spread, builder_of(FANS, asked).build(STARS))
    )
    assert 0 < here.asked.sum() < spread.asked_per_item.sum()
    for column in ("starts", "items", "asked"):
        np.testing.assert_array_equal(getattr(there, column), getattr(here, column))
