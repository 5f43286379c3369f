"""Ratings from 0 to 10, where most items have one to three."""

from dataclasses import replace

import numpy as np
import pytest

from models.compute.arrays import no_progress, normalised
from models.data.profile import Profile
from models.data.scale import Scale
from models.evaluation.systems import System
from models.ratings.anchored import Pull, tilted
from models.training.ratings import choose_pull
from models.version import storage
from tests.models.planted import item_id, ratings_from

TEN = Scale(0, 10, 1)


def sparse_users(count, seed):
    """A rating is the item's offset plus the user's plus noise, so the bias model is hard to beat."""
    random, offsets = np.random.default_rng(seed), np.random.default_rng(0).normal(0, 1, 2500)
    chances = normalised(1 / (np.arange(len(offsets)) + 200))
    users = []
    for _ in range(count):
        items = random.choice(len(offsets), random.integers(8, 30), replace=False, p=chances)
        values = 6 + offsets[items] + random.normal(0, 0.8) + random.normal(0, 1.5, len(items))
        users.append(dict(zip(map(item_id, items), values.round().clip(0, 10).tolist(), strict=True)))
    return users


@pytest.fixture(scope="module")
def systems():
    ratings = ratings_from(sparse_users(200, seed=1), TEN)
    assert (ratings.per_item <= 3).mean() > 0.7
    return {name: System.fit(name, ratings, 0, no_progress) for name in ("dm", "bias")}


def test_the_versions_metrics_are_no_worse_than_the_bias_models(systems):
    metrics = systems["dm"].served.record["metrics"]
    assert metrics["rmse"] <= metrics["bias_rmse"]


def test_new_users_are_predicted_as_well_as_by_the_bias_model(systems):
    errors = {name: [] for name in systems}
    for user in sparse_users(600, seed=2):
        items, values = list(user), list(user.values())
        given = Profile({item: user[item] for item in items[:7]})
        for name, system in systems.items():
            errors[name].extend(system.estimate(given, items[7:]).ratings - values[7:])
    assert np.linalg.norm(errors["dm"]) <= 1.001 * np.linalg.norm(errors["bias"])


@pytest.mark.parametrize("name", ["dm", "bias"])
def test_ratings_of_untrained_items_show_how_the_user_rates(systems, name):
    harsh, generous = (
        systems[name].estimate(Profile({f"new{n}": rating for n in range(8)}), [item_id(0)]).ratings[0]
        for rating in (3, 9)
    )
    assert generous > harsh + 2


def test_the_pull_is_stored_and_a_version_without_one_ignores_untrained_items(systems):
    model, wanted = systems["dm"].served, [item_id(0), "other"]
    known, both = Profile({item_id(1): 9}), Profile({item_id(1): 9, "new": 2})
    assert any(model.rating_model.pull)
    loaded = storage.from_bytes(storage.to_bytes(model))
    np.testing.assert_array_equal(loaded.predict(both, wanted).mean, model.predict(both, wanted).mean)

    plain = replace(model.ranker.scorers["rating"], model=model.rating_model.inner)
    ranker = replace(model.ranker, scorers={**model.ranker.scorers, "rating": plain})
    older = storage.from_bytes(storage.to_bytes(replace(model, ranker=ranker)))
    np.testing.assert_array_equal(older.predict(both, wanted).mean, older.predict(known, wanted).mean)


def test_only_a_model_that_is_not_clearly_ahead_is_pulled_and_only_in_its_weak_part():
    random, users = np.random.default_rng(0), np.arange(4000) // 10
    noise, gaps = random.normal(size=4000), random.normal(0, 0.4, (2, 4000))
    assert choose_pull(noise - 0.2 * gaps[0], gaps, users) == Pull(0, 0)
    weak_in_users = choose_pull(noise - gaps[1], gaps * [[0.5], [1]], users)
    assert weak_in_users.item < 0.2
    assert weak_in_users.user > 0.5


def test_tilting_moves_the_mean_and_rules_out_no_rating():
    random = np.random.default_rng(0)
    table = normalised(random.gamma(0.3, size=(500, 11)) + 1e-4)
    means = table @ TEN.values
    shifts = random.uniform(-0.7 * means, 0.7 * (10 - means))
    np.testing.assert_allclose(tilted(table, TEN.values, shifts) @ TEN.values, means + shifts, atol=1e-6)
    beyond = tilted(table, TEN.values, np.full(500, 50.0))
    assert (beyond > 0).all()
    assert (beyond @ TEN.values > means).all()
    assert (beyond @ TEN.values < 10 - 0.19 * (10 - means)).all()


def test_tilting_gives_the_same_digits_wherever_its_arrays_lie():
    random, kept = np.random.default_rng(0), []
    for _ in range(10):
        table, shifts = random.dirichlet(np.ones(5), 3), random.normal(0, 0.1, 3)
        found = set()
        for size in random.integers(1, 30, 200):
            kept += [np.empty(size), table.copy()]
            found.add(tilted(kept[-1], np.arange(1.0, 6), shifts).tobytes())
        assert len(found) == 1
