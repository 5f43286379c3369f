import numpy as np
import pytest
from scipy.special import digamma

from models.compute.arrays import normalised
from models.data.history import History
from models.ratings.choices import Choices
from models.ratings.decoupled.model import MOST_LEFT_OUT, DecoupledModel
from tests.models.planted import STARS

ITEMS = np.arange(8)


def random_model(seed, members=1, leave_one_out=True):
    random = np.random.default_rng(seed)

    def table(*shape):
        return normalised(random.gamma(0.4, size=shape) + 1e-3)

    priors = 0.3 + table(members, 3), 0.3 + table(members, 2)
    tables = table(len(ITEMS) + 1, members, 4), table(members, 3, 4, 3), table(members, 2, 3, 5)
    moments = np.einsum("xmc,xmd->mcd", tables[0][:-1], tables[0][:-1]) / len(ITEMS)
    choices = Choices(*(np.zeros(shape, np.float32) for shape in ((len(ITEMS) + 1, 1), 1, (1, members * 5))))
    side = np.zeros((0, members * 4)), choices
    return DecoupledModel(
        STARS, *tables, *priors, moments, *side, fold_in_steps=15, leave_one_out=leave_one_out
    )


def by_taste_and_style(model, member=0):
    """P(rating | item, taste, style), as [item, rating, taste, style]."""
    arrays = model.to_arrays()
    tables = arrays["classes"][:, member], arrays["liking"][member], arrays["emission"][member]
    return np.einsum("xc,pcl,slr->xrps", *tables, dtype=np.float64)


def dirichlets(posterior, member=0):
    return posterior.counts[member, 0, :3].astype(float), posterior.counts[member, 1, :2].astype(float)


@pytest.mark.parametrize(("leave_one_out", "count"), [(False, 4), (True, 4), (True, MOST_LEFT_OUT + 3)])
def test_fold_in_equals_em_on_the_full_table(leave_one_out, count):
    model = random_model(0, members=2, leave_one_out=leave_one_out)
    items, values = np.resize([0, 3, 4, -1], count), np.resize([5.0, 1, 4, 4, 4], count)
    expected, leave_one_out = 0, leave_one_out and count <= MOST_LEFT_OUT
    for member in range(2):
        table, arrays = by_taste_and_style(model, member), model.to_arrays()
        priors = arrays["taste_prior"][member], arrays["style_prior"][member]
        shares = np.zeros((count, 3)), np.zeros((count, 2))
        for _ in range(15):
            tastes, styles = (
                a + own.sum(0) - leave_one_out * own for a, own in zip(priors, shares, strict=True)
            )
            joint = table[items, values.astype(int) - 1] * tastes[:, :, None] * styles[:, None, :]
            shares = normalised(joint.sum(2)), normalised(joint.sum(1))
        means = [normalised(a + own.sum(0)) for a, own in zip(priors, shares, strict=True)]
        expected += np.einsum("xrps,p,s->xr", table, *means) / 2
    predicted = model.fold_in(History.volunteered(items, values)).probabilities(np.array([*ITEMS, -1]))
    np.testing.assert_allclose(predicted, expected, rtol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_criterion_equals_a_monte_carlo_average_of_its_definition(seed):
    """Equation 13 of the second paper: E over θ, and r given θ, of KL(θ ‖ the estimate after r)."""
    model, random = random_model(seed), np.random.default_rng(seed)
    posterior = model.fold_in(History.volunteered(np.array([1]), np.array([4.0])))
    alphas = dirichlets(posterior)
    draws = [random.dirichlet(alpha, 200_000) for alpha in alphas]
    constant = sum(
        normalised(a) @ (digamma(a + 1) - digamma(a.sum() + 1) - np.log(normalised(a))) for a in alphas
    )
    gains = posterior.information_gain(ITEMS)
    for table, gain in zip(by_taste_and_style(model), gains, strict=False):
        likelihood = np.einsum("rps,np,ns->nr", table, *draws, optimize=True)
        losses = 0
        for theta in draws:
            after = (
                likelihood.T @ theta / likelihood.sum(0)[:, None]
            )  # the posterior mean, from the draws alone
            losses += (theta * np.log(theta)).sum(1) - (likelihood * (theta @ np.log(after).T)).sum(1)
        assert constant - gain == pytest.approx(losses.mean(), abs=4 * losses.std() / np.sqrt(len(losses)))
        # Against the same draws' loss without an answer most noise cancels, which checks the gain itself.
        unasked = sum((theta * np.log(theta / theta.mean(0))).sum(1).mean() for theta in draws)
        assert gain == pytest.approx(unasked - losses.mean(), rel=0.02)


def test_the_criterion_keeps_its_precision_for_a_heavy_rater():
    model = random_model(5)
    posterior = model.fold_in(
        History.volunteered(np.tile(ITEMS, 300), np.random.default_rng(0).choice(STARS.values, 2400))
    )
    alphas = dirichlets(posterior)
    joint = by_taste_and_style(model)[:-1] * np.outer(*map(normalised, alphas))
    expected = 0
    for alpha, shares in zip(alphas, (joint.sum(3), joint.sum(2)), strict=True):
        after = (alpha + normalised(shares)) / (alpha.sum() + 1)
        expected += (shares.sum(2) * (after * np.log(after / normalised(alpha))).sum(2)).sum(1)
    np.testing.assert_allclose(posterior.information_gain(ITEMS), expected, rtol=1e-3)


def test_liking_is_the_mass_on_the_top_quarter():
    posterior = random_model(1, members=2).fold_in(History.volunteered(ITEMS[:3], np.array([5.0, 1, 3])))
    np.testing.assert_allclose(
        posterior.liking(ITEMS), posterior.probabilities(ITEMS)[:, 3:].sum(axis=1), rtol=1e-5
    )


def test_error_reduction_equals_the_change_from_enumerating_every_answer():
    model = random_model(2)
    posterior, arrays = (
        model.fold_in(History.volunteered(ITEMS[:3], np.array([5.0, 1, 3]))),
        model.to_arrays(),
    )
    table = np.einsum(
        "xc,pcl,slr->xpsr", arrays["classes"][:-1, 0], arrays["liking"][0], arrays["emission"][0]
    )
    alpha, beta = posterior.counts[0, 0, :3].astype(float), posterior.counts[0, 1, :2].astype(float)
    tastes, styles, means = normalised(alpha), normalised(beta), table @ STARS.values
    expected = np.zeros(len(ITEMS))
    for item, rating in np.ndindex(len(ITEMS), 5):
        joint = table[item, :, :, rating] * np.outer(tastes, styles)
        new_tastes = normalised(alpha + normalised(joint.sum(axis=1)))
        new_styles = normalised(beta + normalised(joint.sum(axis=0)))
        change = means @ styles @ (new_tastes - tastes) + tastes @ means @ (new_styles - styles)
        expected[item] += joint.sum() * np.mean(change**2)
    np.testing.assert_allclose(posterior.error_reduction(ITEMS), expected, rtol=2e-3)
