import numpy as np
import pytest

from models.compute.lanes import padded, width_for
from models.data.history import History
from models.ratings.continuous import kernel
from models.ratings.continuous.fold_in import likelihood
from models.ratings.continuous.levels import cuts_for, initial_emission, level_chances
from models.ratings.continuous.settings import Settings
from models.ratings.continuous.training import fit, log_chances_and_slopes
from models.ratings.features import ItemFeatures
from tests.models.planted import STARS, item_id, ratings_from

EMISSION = initial_emission(np.array([1.0, 2, 4, 5, 3]), styles=3, levels=9)


def test_the_training_gradient_is_the_numerical_one():
    means = np.linspace(-4, 4, 17)
    above, below = (log_chances_and_slopes(means + step, EMISSION)[0] for step in (1e-5, -1e-5))
    np.testing.assert_allclose(log_chances_and_slopes(means, EMISSION)[1], (above - below) / 2e-5, atol=1e-6)


@pytest.mark.parametrize(("mean", "variance"), [(0.3, 1.2), (-2.5, 2.0), (4.0, 1.0)])
def test_the_fold_in_derivatives_are_the_numerical_ones(mean, variance):
    near = level_chances(mean + np.array([-1e-3, 0, 1e-3]), variance**0.5, cuts_for(9))
    for rating in range(5):
        low, middle, high = np.log(near @ EMISSION[1, :, rating])
        expected = np.exp(middle), (high - low) / 2e-3, (2 * middle - low - high) / 1e-6
        found = likelihood(mean, variance, EMISSION[1, :, rating].copy(), cuts_for(9))
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("size", [5, 20])
def test_a_row_update_is_a_bayesian_linear_regression(size):
    random, width = np.random.default_rng(0), width_for(size)
    others, doubts = random.normal(size=(9, size)), random.uniform(0, 0.2, (9, size))
    priors, precisions = random.normal(size=(3, size)), np.array([0, *random.uniform(1, 5, size - 1)])
    starts, rated, targets = np.array([0, 5, 5, 9]), np.arange(9, dtype=np.int32), random.normal(size=9)
    means, variances = padded(priors, width), padded(0 * priors, width)
    own, other = (means, variances, padded(precisions, width)), (padded(others, width), padded(doubts, width))
    kernel.regress(starts, rated, targets.astype(np.float32), 0.7, *own, *other, width)
    for row, prior in enumerate(priors):
        seen = slice(*starts[row : row + 2])
        second = others[seen].T @ others[seen] + np.diag(doubts[seen].sum(axis=0))
        covariance = np.linalg.inv(np.diag(precisions[1:]) + 0.7 * second[1:, 1:])
        pull = precisions[1:] * prior[1:] + 0.7 * (targets[seen] @ others[seen] - second[0] * prior[0])[1:]
        np.testing.assert_allclose(means[row, :size], [prior[0], *covariance @ pull], atol=1e-4)
        np.testing.assert_allclose(variances[row, :size], [0, *covariance.diagonal()], atol=1e-5)


def test_planted_vectors_are_recovered_as_distributions():
    random = np.random.default_rng(0)
    items = np.column_stack([random.normal(0, 0.6, 80), np.ones(80), random.normal(0, 0.6, (80, 2))])

    def user():
        means = items @ [1, random.normal(0, 0.4), *random.normal(size=2)]
        truth = level_chances(means, 1, cuts_for(9)) @ EMISSION[random.choice([0, 2])]
        seen = random.choice(80, 40, replace=False)
        return truth, seen, np.array([random.choice(STARS.values, p=truth[item]) for item in seen])

    users = [user() for _ in range(420)]
    ratings = ratings_from(
        [dict(zip(map(item_id, seen), values, strict=True)) for _, seen, values in users[20:]]
    )
    model, history = fit(ratings, ItemFeatures(ratings, 0), Settings(levels=9), seed=0)
    assert history[-1] < history[0]

    def distance(given):
        posteriors = [
            model.fold_in(History.volunteered(seen[:given], values[:given])) for _, seen, values in users[:20]
        ]
        found = np.array([posterior.probabilities(np.arange(80)) for posterior in posteriors])
        return np.abs(found - [truth for truth, _, _ in users[:20]]).sum(axis=2).mean() / 2

    assert distance(40) < 0.11 < 0.2 < distance(0)
