"""Against quadrature, for a user with an offset and one factor."""

import numpy as np
import pytest

from models.compute.arrays import normalised
from models.compute.lanes import padded, width_for
from models.data.history import History
from models.ratings.choices import Choices
from models.ratings.continuous.levels import cuts_for, initial_emission, level_chances
from models.ratings.continuous.model import ContinuousModel
from tests.models.planted import STARS

ITEMS, WIDTH = np.arange(8), width_for(3)
FACTORS = np.column_stack([np.linspace(-1, 1, 9), np.ones(9), np.resize([0.7, -0.6, 0.2, -0.9], 9)])
TASTES, VARIANCES = np.array([[1, -0.2, 0.1], [1, 0.3, -0.1]]), np.array([0, 0.2, 0.5])
EMISSION, SHARES = initial_emission(np.array([1.0, 2, 4, 5, 3]), styles=2, levels=9), np.array([0.6, 0.4])
MODEL = ContinuousModel(
    STARS,
    factors=padded(FACTORS, WIDTH),
    noise=np.ones(9),
    category_effects=np.zeros((0, 16)),
    moments=padded(FACTORS[:8], WIDTH).T @ padded(FACTORS[:8], WIDTH) / 8,
    shares=SHARES,
    tastes=padded(TASTES, WIDTH),
    covariance=np.diag(padded(VARIANCES, WIDTH)),
    emission=EMISSION,
    choices=Choices(np.zeros((9, 1)), np.ones(1), np.zeros((1, 16))),
)
GRID = np.array([[1, offset, taste] for offset in np.linspace(-3, 3, 61) for taste in np.linspace(-4, 4, 61)])
CHANCES = np.einsum("gxl,slr->sgxr", level_chances(GRID @ FACTORS[:8].T, 1, cuts_for(9)), EMISSION)


def exact_posterior(items, values):
    prior = (
        np.exp(-((GRID - TASTES[:, None])[..., 1:] ** 2 / VARIANCES[1:]).sum(axis=2) / 2) * SHARES[:, None]
    )
    joint = prior * CHANCES[:, :, items, STARS.bins(values)].prod(axis=2)
    return joint / joint.sum()


def case(seed, count):
    random = np.random.default_rng(seed)
    items = random.permutation(8)[:count]
    truth = CHANCES[seed % 2, 30 * 61 + random.integers(22, 38)]
    return items, np.array([random.choice(STARS.values, p=truth[item]) for item in items])


@pytest.mark.parametrize("count", [0, 1, 3, 8])
@pytest.mark.parametrize("seed", range(3))
def test_predictions_equal_quadrature(seed, count):
    items, values = case(seed, count)
    posterior = MODEL.fold_in(History.volunteered(items, values))
    exact = np.einsum("sg,sgxr->xr", exact_posterior(items, values), CHANCES)
    np.testing.assert_allclose(posterior.probabilities(ITEMS), exact, atol=0.01 if count else 1e-4)
    np.testing.assert_allclose(posterior.liking(ITEMS), exact[:, 3:].sum(axis=1), atol=0.04)
    backward = MODEL.fold_in(History.volunteered(items[::-1], values[::-1]))
    assert np.array_equal(backward.probabilities(ITEMS), posterior.probabilities(ITEMS))


def test_the_criteria_follow_the_exact_information_and_error():
    items, values = case(0, 3)
    posterior, exact = MODEL.fold_in(History.volunteered(items, values)), exact_posterior(items, values)
    joint = np.einsum("sg,sgxr->gxr", exact, CHANCES)
    after = normalised(joint, axis=0)
    information = (joint * np.log(after / exact.sum(axis=0)[:, None, None])).sum(axis=(0, 2))
    moves = np.einsum("gxr,gl->xrl", after, GRID) - exact.sum(axis=0) @ GRID
    error = (joint.sum(axis=0) * ((moves @ FACTORS[:8].T) ** 2).mean(axis=2)).sum(axis=1)
    # Only their proportions choose a question.
    np.testing.assert_allclose(
        normalised(posterior.information_gain(ITEMS)), normalised(information), rtol=0.15
    )
    np.testing.assert_allclose(normalised(posterior.error_reduction(ITEMS)), normalised(error), rtol=0.15)
