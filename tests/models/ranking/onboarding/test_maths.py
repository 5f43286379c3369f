"""The groups, the design and the belief over categories, each against its definition."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from models.ranking.onboarding.variance import Design
from models.scorers.groups import posterior as group_model
from models.scorers.groups.fitting import _CLUSTERINGS, fit_groups
from models.scorers.groups.posterior import GroupPosterior, Responses
from models.scorers.loved_category import BONUS, PENALTY, Loves, Statistics
from tests.models.planted import genre_fans, ratings_from

NONE = Responses._make(np.empty(0, each) for each in (np.int32, np.float32, np.float32, np.bool_))


@pytest.fixture(scope="module")
def groups():
    return fit_groups(ratings_from(genre_fans()), 0)


def conditioned(covariance, rows, noise):
    return (
        covariance
        - covariance @ rows.T @ np.linalg.inv(rows @ covariance @ rows.T + noise) @ rows @ covariance
    )


@pytest.mark.parametrize("count", [3, 40])  # fewer rows than factors, and more
def test_the_posterior_is_the_conditional_gaussian(groups, count):
    random = np.random.default_rng(count)
    places, knows = random.choice(len(groups.head), count, replace=False), random.random(count) < 0.6
    likes = knows & (random.random(count) < 0.6)
    responses = Responses(
        places.astype(np.int32), np.float32(likes), np.float32(knows), np.zeros(count, np.bool_)
    )
    posterior, weights = GroupPosterior(groups, responses), groups.weights(responses)
    centre = weights @ groups.factor_means
    prior = (weights @ groups.factor_moments).reshape(len(centre), -1) - np.outer(centre, centre)
    means, loadings, noise = posterior.observe(places)
    rows, noise = loadings.swapaxes(0, 1).reshape(2 * count, -1), block_diag(*noise)
    surprises = (np.column_stack([likes, knows]) - means.T).ravel()
    shift = prior @ rows.T @ np.linalg.solve(rows @ prior @ rows.T + noise, surprises)
    np.testing.assert_allclose(posterior.shift, shift, atol=2e-3)
    np.testing.assert_allclose(posterior.covariance, conditioned(prior, rows, noise), atol=2e-3)


@pytest.mark.parametrize("as_covers", [True, False])
def test_a_gain_is_the_variance_that_a_response_removes_after_those_chosen_before(groups, as_covers):
    posterior, places = GroupPosterior(groups, NONE), np.arange(0, 40, 5)
    targets = groups.loadings[group_model.LIKES, :60]
    design = Design(posterior, targets.T @ targets, groups.head[places], as_covers=as_covers)
    _, loadings, noise = posterior.observe(places)
    loadings = loadings.swapaxes(0, 1)
    seen = slice(1 if as_covers else 2)
    covariance = conditioned(posterior.covariance, loadings[2, seen], noise[2, seen, seen])
    design.condition_on(2)
    removed = [
        np.trace(targets @ (covariance - conditioned(covariance, own[seen], its[seen, seen])) @ targets.T)
        for own, its in zip(loadings, noise, strict=True)
    ]
    np.testing.assert_allclose(design.gains(), removed, rtol=1e-2, atol=1e-5)


def test_groups_are_weighed_by_their_tempered_likelihood_and_likes_follow(groups):
    places, liked, known = np.arange(0, 90, 15, dtype=np.int32), [1, 0, 0, 1, 0, 0.5], [1, 1, 0, 1, 0, 1]
    is_cover = np.array([0, 0, 0, 1, 1, 0], bool)
    responses = Responses(places, np.float32(liked), np.float32(known), is_cover)
    likes, knows = groups.means[:, :, places].astype(np.float64)
    otherwise = np.where(
        is_cover, 1 - 0.9 * likes, np.where(known, np.maximum(knows - likes, 1e-3), 1 - knows)
    )
    chances = (responses.likes * likes + (1 - responses.likes) * otherwise).prod(axis=1)
    own = next(
        own
        for own in (chances / chances.max()) ** 0.75 ** np.arange(14)[:, None]
        if (own @ groups.shares) ** 2 >= 0.4 * (own**2 @ groups.shares)
    )
    weights = groups.shares * own * (own >= group_model._NEGLIGIBLE * (own @ groups.shares))
    np.testing.assert_allclose(groups.weights(responses), weights / weights.sum(), atol=1e-5)
    posterior, pooled = GroupPosterior(groups, responses), weights @ groups.means[0] / weights.sum()
    linear = pooled + groups.loadings[0] @ posterior.shift
    np.testing.assert_allclose(posterior.likes, (linear + np.hypot(linear, 0.3 * pooled)) / 2, atol=1e-5)


def test_no_group_is_small_enough_to_show_one_user(groups):
    assert (groups.shares * _CLUSTERINGS * groups.user_count).min() > 9.99


def test_a_hypothesis_is_weighed_by_the_ratings_with_the_users_offset_integrated_out():
    random, variance = np.random.default_rng(0), 0.6
    residuals, inside = random.normal(size=7), (random.random((7, 3)) < 0.4) * 1.0
    unused = dict.fromkeys(["item_means", "item_shares", "like_shares", "members", "prior", "like_margin"])
    model = Loves(**unused, rating_shares=np.full(3, 0.2), noise=1.0, offset_variance=variance)
    count, total, none = np.array([[7], [residuals.sum()], [0]])
    found = model.log_ratios(
        Statistics(count, total, inside.sum(axis=0), residuals @ inside, none, np.zeros(3))
    )
    density = multivariate_normal(cov=np.eye(7) + variance, mean=np.zeros(7)).logpdf
    for category, strength in np.ndindex(found.shape):
        shifts = np.where(inside[:, category], BONUS[strength], -PENALTY[strength])
        assert found[category, strength] == pytest.approx(density(residuals - shifts) - density(residuals))
