from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from models.compute.arrays import no_progress
from models.data.interactions import person_keys
from models.ranking.ranker import EVENTS, RATINGS, SOURCES, Ranker, prior
from models.scorers.base import Feature
from models.scorers.popularity import PopularityScorer
from models.training import measuring, trainer
from models.training.cases import Case, held_out_cases
from models.training.examples import Examples, softmax
from models.training.learning import ExampleSets, fit_weights, learn
from models.training.split import Split
from models.version.record import Record
from tests.models import shops
from tests.models.shops import BOOKS, Store, as_events, as_ratings, people, site

FEATURES = [Feature("first", 1.0), Feature("second", 0.5, (0.2, 3.0)), Feature("third")]
PRIOR = [each.weight for each in FEATURES]
PLANTED = [2.0, 1.2, -0.8]
UNBOUNDED = np.array([[-np.inf] * 3, [np.inf] * 3])


def chosen_by(weights, count, seed=0, offsets=0.0):
    """Each example wants one of twenty candidates, drawn by the softmax of these weights."""
    random = np.random.default_rng(seed)
    inputs = (random.normal(size=(count, 20, 3)) * [0.5, 1, 2]).astype(np.float32)
    offsets = (offsets * inputs[:, :, 0]).astype(np.float32)
    places = (softmax(inputs @ weights + offsets).cumsum(axis=1)[:, :-1] < random.random((count, 1))).sum(
        axis=1
    )
    return Examples(inputs, offsets, np.eye(20, dtype=np.float32)[places], np.ones(count))


def example_sets(weights, count=1_200, held_out=300, seed=0, held_out_by=None):
    own = chosen_by(held_out_by or weights, held_out, seed + 1_000)
    return ExampleSets([chosen_by(weights, count, seed)], [own])


def learned(by_source):
    """[source, feature]"""
    ranker = learn(Ranker({}), FEATURES, by_source, 0, no_progress)
    return np.transpose([ranker.weights[each.name] for each in FEATURES])


@pytest.mark.parametrize("count", [1_200, 3_000], ids=["weights alone", "enough for a network"])
def test_planted_weights_are_recovered(count):
    table = learned({RATINGS: example_sets(PLANTED, count)})
    assert table[RATINGS] == pytest.approx(PLANTED, abs=0.2)
    for source in set(SOURCES) - {RATINGS, EVENTS}:
        assert table[source] == pytest.approx([prior(each)[source] for each in FEATURES])


def test_a_candidate_that_stands_for_many_is_not_taken_for_a_better_one():
    found = fit_weights(np.float32(PRIOR), UNBOUNDED, chosen_by(PLANTED, 3_000, offsets=1.5))
    assert found == pytest.approx(PLANTED, abs=0.15)


def test_an_example_counts_by_its_weight():
    others = chosen_by([-1.0, 0.0, 1.0], 2_000, 1)._replace(weights=np.full(2_000, 1e-4))
    found = fit_weights(np.float32(PRIOR), UNBOUNDED, Examples.taken([others, chosen_by(PLANTED, 2_000)]))
    assert found == pytest.approx(PLANTED, abs=0.25)


def test_bounds_hold_for_ratings_and_not_for_events():
    table = learned({source: example_sets([2.0, -1.0, 0.0], seed=source) for source in (RATINGS, EVENTS)})
    assert table[RATINGS, 1] == pytest.approx(0.2)
    assert table[EVENTS, 1] == pytest.approx(-1.0, abs=0.15)


@pytest.mark.parametrize(("rich", "thin", "share"), [(RATINGS, EVENTS, 1), (EVENTS, RATINGS, 0.5)])
def test_a_thin_source_follows_the_rich_one(rich, thin, share):
    table = learned({thin: example_sets([-2.0, 3.0, 2.0], 40, 10), rich: example_sets(PLANTED)})
    assert table[rich] == pytest.approx(PLANTED, abs=0.2)
    assert table[thin] == pytest.approx(PRIOR + share * (table[rich] - PRIOR))


@pytest.mark.parametrize(
    "sizes", [(0, 0), (99, 300), (1_200, 19)], ids=["none", "few to learn from", "few to check by"]
)
def test_thin_examples_leave_the_prior_alone(sizes):
    assert learned({RATINGS: example_sets(PLANTED, *sizes)})[RATINGS].tolist() == PRIOR


def test_noise_seldom_moves_a_prior_that_is_right():
    tables = [learned({RATINGS: example_sets(PRIOR, 120, 40, seed)}) for seed in range(40)]
    assert sum(each[RATINGS].tolist() != PRIOR for each in tables) <= 2


def test_what_held_out_examples_do_not_bear_out_is_not_learned():
    """Not by the network either, for which these would be enough."""
    ranker = learn(
        Ranker({}), FEATURES, {RATINGS: example_sets(PLANTED, 1_600, held_out_by=PRIOR)}, 0, no_progress
    )
    assert [ranker.weights[each.name][RATINGS] for each in FEATURES] == PRIOR
    assert ranker.network is None


def keys_of(data):
    return {*data.rater_keys.tolist(), *data.log.sample.keys.tolist()}


def one_rating_each(count):
    return Store(ratings=tuple((f"once{n}", BOOKS[n % len(BOOKS)], 4.0, None) for n in range(count)))


STORES = {
    "ratings": lambda: as_ratings(people(300, 1)),
    "events": lambda: as_events(people(1_500, 1)),
    "both": lambda: as_ratings(people(300, 1), timed=True) + as_events(people(300, 1) + people(300, 2)),
    "mostly single ratings": lambda: as_ratings(people(300, 1)) + one_rating_each(6_000),
}


@pytest.mark.parametrize("name", STORES)
def test_the_people_who_measure_a_trial_are_neither_fitted_on_nor_learned_from(name, monkeypatch):
    """Each batch of examples is replaced by the keys of its people, and of those whom its trial saw."""
    seen, given, fit_scorers = {}, defaultdict(list), trainer.fit_scorers

    def fit(data, progress, kinds):
        trial = fit_scorers(data, progress, [PopularityScorer])
        seen[trial] = keys_of(data)
        return trial

    def examples(trial, data, rows, targets, names):
        return [(set(rows.keys[targets.users].tolist()), seen[trial])]

    def note(ranker, features, by_source, seed, progress):
        given.update(by_source)
        return ranker

    for attribute, replacement in {"fit_scorers": fit, "examples": examples, "learn": note}.items():
        monkeypatch.setattr(trainer, attribute, replacement)
    data = STORES[name]().dataset(described=False)
    trials = trainer._run_trials(data, split := Split.of(data), no_progress)
    (trial, _), cases = trainer._learn_and_measure(trials, split, 0, no_progress), trials.cases

    measured, share = {each.key for each in cases}, trial.record["held_out_share"]
    assert len(measured) > 15
    assert max(measured) < share <= min(next(iter(seen.values())))
    for own in given.values():
        learned_from, held_out = (set().union(*(keys for keys, _ in batches)) for batches in own[:2])
        assert learned_from
        assert held_out
        assert not learned_from & (measured | held_out)
    if RATINGS in given:  # their other ratings are what is wanted, so the scorers must not know them
        assert not any(keys & saw for batches in given[RATINGS][:2] for keys, saw in batches)


@pytest.mark.parametrize("stored", [as_ratings, as_events])
def test_the_same_people_are_held_out_as_the_store_grows(stored):
    persons = people(1_200, 1)
    keys = dict(zip(person_keys(each.name for each in persons).tolist(), persons, strict=True))

    def held_out(store):
        data = store.dataset(described=False)
        split = Split.of(data)
        assert {each.key for each in held_out_cases(data, split)}.isdisjoint(keys_of(split.shown(data, 0)))
        return {key for key in keys_of(data) if key < split.share}, keys_of(split.shown(data, 0))

    (before, seen_before), (after, seen_after) = held_out(stored(persons[600:])), held_out(stored(persons))
    assert len(before) > 80
    assert before < after <= keys.keys()
    assert not before & seen_after
    assert not after & seen_before


def test_a_few_visitors_beside_many_ratings_change_neither_the_share_nor_the_trials():
    rated = as_ratings(people(3_000, 1))
    before, after = (
        Split.of(each.dataset(described=False)) for each in (rated, rated + as_events(people(400, 2)))
    )
    assert after.has_cut
    assert (after.share, after.trials) == (before.share, before.trials)


def test_a_persons_key_never_changes():
    """Stored trials rely on it."""
    assert person_keys(["alice", "42"]).tolist() == pytest.approx([0.538487720781, 0.478155502802], abs=1e-12)


@pytest.mark.parametrize("shares", [(0.1, 0.2), (0.2, 0.1)])
def test_two_trials_are_compared_on_the_people_whom_neither_saw(shares):
    first, second = (
        replace(site(name), record=Record(held_out_share=share))
        for name, share in zip(("ratings", "events"), shares, strict=True)
    )
    cases = [
        Case("one_view", n / 100, shops.viewing(each.liked[0]), frozenset(each.liked[1:]))
        for n, each in enumerate(people(30, 9))
    ]
    found = measuring.compare(first, second, [*cases, cases[15]._replace(kind="similar")])

    def ndcg(model, case):
        return measuring.ndcg(np.isin(measuring.served(model, case), [*case.wanted]), len(case.wanted))

    own, other = (np.array([ndcg(model, case) for case in cases[:10]]) for model in (first, second))
    error = np.std(own - other, ddof=1) / 10**0.5
    assert found == {"one_view": pytest.approx((10, own.mean(), other.mean(), error))}
    assert error > 0
