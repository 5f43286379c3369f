"""The models that need no EM, on cases small enough to work out."""

import numpy as np
import pytest

from models.data.history import History
from models.evaluation.baselines import BASELINE_NAMES
from models.evaluation.baselines.preference import Preferences
from models.evaluation.systems import BASELINES
from tests.models.planted import STARS, ratings_from

USERS = [{"a": 5, "b": 1, "c": 3}, {"a": 1, "b": 2, "c": 3}, {"a": 4, "d": 2}]  # means 3, 2 and 3
GIVEN = History.volunteered(np.array([0, 1]), np.array([4, 2]))


def estimate(name, item):
    return BASELINES[name](ratings_from(USERS), 0).fold_in(GIVEN).estimate(np.array([item]))


def test_every_name_has_a_model():
    assert tuple(BASELINES) == BASELINE_NAMES


def test_pearson():
    first, second = 4 / np.sqrt(2 * 8), -1 / np.sqrt(2 * 1)
    assert estimate("pcc", 2).ratings == pytest.approx(3 + (first * 0 + second * 1) / (first - second))


def test_cosine():
    first, second = 22 / np.sqrt(20 * 35), 8 / np.sqrt(20 * 14)
    assert estimate("vs", 2).ratings == pytest.approx(3 + (first * 0 + second * 1) / (first + second))


def test_neighbours_with_nothing_in_common_fall_back_on_the_users_mean():
    user_model = BASELINES["vs"](ratings_from(USERS), 0).fold_in(
        History.volunteered(np.array([3]), np.array([4]))
    )
    found = user_model.estimate(np.array([2]))
    assert (found.ratings[0], found.covered[0]) == (4, False)


def test_personality_diagnosis():
    def bell(true):
        return np.exp(-((STARS.values - true) ** 2) / 2)

    def chance(seen, true):
        return bell(true)[seen - 1] / bell(true).sum()

    weights = chance(4, 5) * chance(2, 1), chance(4, 1) * chance(2, 2), chance(4, 4) / 5
    expected = weights[0] * bell(5) + weights[1] * bell(1) + weights[2] * bell(4)
    found = estimate("pd", 0)
    np.testing.assert_allclose(found.probabilities[0], expected / expected.sum())
    assert found.ratings == STARS.values[expected.argmax()]


def test_bias():
    # The mean is 3, both users' offsets are 0, and the items' are ±4 / (2 + 5).
    model = BASELINES["bias"](ratings_from([{"a": 5, "b": 1}] * 2), 0)
    found = model.fold_in(History.volunteered(np.array([0]), np.array([5]))).estimate(np.array([1]))
    assert found.ratings == pytest.approx(3 - 4 / 7 + (2 - 4 / 7) / (1 + 5))


def test_preferences_place_an_item_among_the_given_ones():
    liked = np.array([[0.01], [0.99], [0.99], [0.01]])
    model = Preferences(STARS, liked, np.ones(1), 3.0, np.ones(4, bool))

    def predicted(items, values):
        return model.fold_in(History.volunteered(np.array(items), np.array(values))).estimate(
            np.array([2, 3])
        )

    assert predicted([0, 1], [2, 5]).ratings.tolist() == [5, 2]
    # Anything below 4 fits the disliked item equally well, and 3 is nearest to the given mean.
    assert predicted([1], [4]).ratings.tolist() == [4, 3]
