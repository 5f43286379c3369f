"""What every model promises, served or baseline."""

from functools import cache

import numpy as np
import pytest

from models.data.history import History
from models.data.options import MODEL_NAMES, TrainingOptions
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN
from models.evaluation.baselines import BASELINE_NAMES
from models.evaluation.systems import BASELINES
from tests.models.planted import STARS, random_ratings, ratings_from
from tests.models.support import rating_version

pytestmark = [
    pytest.mark.parametrize("name", [*MODEL_NAMES, *BASELINE_NAMES]),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
ITEMS = np.append(np.arange(20), UNKNOWN)


def fit(name, ratings, seed=0):
    if name in MODEL_NAMES:
        return rating_version(ratings, TrainingOptions(model=name, seed=seed)).rating_model
    return BASELINES[name](ratings, seed)


@cache
def fitted(name):
    return fit(name, random_ratings(0))


def given(items=(), values=()):
    return History.volunteered(np.array(items), np.array(values))


def sound_estimate(model, history, items):
    estimate, scale = model.fold_in(history).estimate(items), model.scale
    assert estimate.ratings.shape == estimate.order.shape == estimate.covered.shape == items.shape
    assert estimate.covered.dtype == np.bool_
    assert not estimate.covered[items == UNKNOWN].any()
    assert np.isfinite(estimate.order).all()
    assert (np.abs(estimate.ratings - (scale.min + scale.max) / 2) <= scale.span * (0.5 + 1e-9)).all()
    if estimate.probabilities is not None:
        assert estimate.probabilities.shape == (len(items), len(scale.values))
        assert (estimate.probabilities > 0).all()
        np.testing.assert_allclose(estimate.probabilities.sum(axis=1), 1, rtol=1e-5)
    return estimate


@pytest.mark.parametrize("scale", ["1:5:1", "0:1:1", "-1:1:2", "0.5:5:0.5", "-10:10", "0:1000000:1"])
def test_any_scale(name, scale):
    scale = Scale.parse(scale)
    model = fit(name, random_ratings(1, scale=scale))
    assert model.scale == scale
    sound_estimate(model, given([0, 3, 7], [scale.min, scale.max, scale.max]), ITEMS)


@pytest.mark.parametrize("history", [given(), given([2], [5]), given(range(20), [1] * 20)])
def test_no_ratings_one_rating_or_all_alike(name, history):
    sound_estimate(fitted(name), history, ITEMS)


def test_an_estimate_does_not_depend_on_the_other_items_asked_for(name):
    history, some = given([1, 4, 9], [5, 1, 3]), np.array([7, UNKNOWN, 2, 7])
    whole, part = (sound_estimate(fitted(name), history, items) for items in (ITEMS, some))
    np.testing.assert_allclose(part.ratings, whole.ratings[some], rtol=1e-5)
    assert whole.covered.any()
    sound_estimate(fitted(name), history, ITEMS[:0])


def test_an_item_without_training_ratings(name):
    users = [{"a": 1, "b": 4}, {"a": 2, "b": 5, "c": 3}, {"unrated": 5}]
    model = fit(name, ratings_from(users).of_users(np.array([True, True, False])))
    for history in (given([3], [4]), given([0, 1], [1, 5])):
        sound_estimate(model, history, np.arange(4))


def test_the_order_of_ratings_is_immaterial(name):
    random = np.random.default_rng(0)
    model, values = fit(name, random_ratings(0, items=40)), random.choice(STARS.values, 30)
    order = random.permutation(30)
    one, other = (model.fold_in(given(x, values[x])).estimate(ITEMS) for x in (np.arange(30), order))
    np.testing.assert_allclose(one.ratings, other.ratings, rtol=1e-4)
    np.testing.assert_allclose(one.order, other.order, rtol=1e-4)


def test_the_same_seed_gives_the_same_model(name):
    models, history = (fitted(name), fit(name, random_ratings(0))), given([1, 4], [5, 2])
    np.testing.assert_array_equal(*(model.fold_in(history).estimate(ITEMS).order for model in models))


@pytest.mark.parametrize("users", [[{"a": 3}], [{"a": 5}, {"b": 5}], [{"a": 1, "b": 1}] * 2])
def test_tiny_data(name, users):
    model = fit(name, ratings_from(users))
    for history in (given(), given([0], [2])):
        sound_estimate(model, history, np.array([0, UNKNOWN]))


def test_what_everybody_likes_comes_first(name):
    random = np.random.default_rng(0)
    users = [{f"{x:02}": random.integers(1, 3) + 3 * (x % 2) for x in range(12)} for _ in range(60)]
    order = (
        fit(name, ratings_from(users))
        .fold_in(given([0, 1, 2, 3], [1, 5, 2, 4]))
        .estimate(np.arange(12))
        .order
    )
    assert order[1::2].min() > order[::2].max()
