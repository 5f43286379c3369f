"""Each mixture's EM step against the full posterior, one observation at a time."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from models.compute.arrays import normalised
from models.data.history import History
from models.evaluation.baselines import em, gaussian, mixture, preference
from models.evaluation.systems import BASELINES
from tests.models.planted import STARS, World, random_ratings

RATINGS = random_ratings(0, users=8, items=6)
TRIPLES = list(zip(em.users_of(RATINGS), RATINGS.items, RATINGS.bins, strict=True))
GIVEN = History.volunteered(np.array([0, 2]), np.array([5, 2]))


@pytest.fixture
def last_step(monkeypatch):
    """Train, and return the model, its last tables and the counts that it expects under them."""

    def train(module, name):
        seen = []

        def watched(start, observations, expect, maximise, iterations):
            tables = em.run_em(start, observations, expect, maximise, 3)
            seen.extend([tables, expect(tables, slice(None))])
            return tables

        monkeypatch.setattr(module, "run_em", watched)
        return BASELINES[name](RATINGS, 0), *seen

    return train


def zeros(counts):
    return {name: np.zeros_like(table) for name, table in counts.items()}


def assert_same(found, expected):
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=1e-10, err_msg=name)


@pytest.mark.parametrize("name", ["am", "am-item"])
def test_aspect_models(last_step, name):
    _, tables, counts = last_step(mixture, name)
    expected = zeros(counts)
    for y, x, r in TRIPLES:
        posterior = normalised(tables["mixes"][y] * tables["joint"][x, r])
        expected["mixes"][y] += posterior
        expected["joint"][x, r] += posterior
    assert_same(counts, expected)
    np.testing.assert_allclose(tables["joint"].sum(axis=(0, 1)), 1)
    emission = normalised(tables["joint"], axis=1)
    assert np.allclose(emission[0], emission[1]) == (name == "am")


@pytest.mark.parametrize("name", ["dm-baseline", "fmm"])
def test_flexible_mixtures(last_step, name):
    _, tables, counts = last_step(mixture, name)
    expected = zeros(counts)
    for y, x, r in TRIPLES:
        posterior = np.outer(tables["mixes"][y], tables["classes"][x]) * tables["emission"][..., r]
        posterior /= posterior.sum()
        expected["mixes"][y] += posterior.sum(axis=1)
        expected["classes"][x] += posterior.sum(axis=0)
        expected["emission"][..., r] += posterior
    assert_same(counts, expected)


def test_clustering(last_step):
    model, tables, counts = last_step(mixture, "bc")
    expected, prior, joint = zeros(counts), tables["prior"], tables["joint"]
    for user in range(RATINGS.user_count):
        own = [(x, r) for y, x, r in TRIPLES if y == user]
        posterior = normalised(prior * np.prod([joint[cell] for cell in own], axis=0))
        expected["prior"] += posterior
        for cell in own:
            expected["joint"][cell] += posterior
    assert_same(counts, expected)
    predicted = joint[1] @ normalised(prior * joint[0, 4] * joint[2, 1])
    np.testing.assert_allclose(model.fold_in(GIVEN).estimate(np.array([1])).probabilities[0], predicted)


def test_gaussian_aspects(last_step):
    model, tables, counts = last_step(gaussian, "am-gaussian")
    expected, damping, everyone = zeros(counts), model.standardiser.damping, RATINGS.values.astype(float)
    for y, x, r in TRIPLES:
        own = RATINGS.of_user(y)[1].astype(float)
        mean = (own.sum() + damping * everyone.mean()) / (len(own) + damping)
        variance = (((own - mean) ** 2).sum() + damping * everyone.var()) / (len(own) + damping)
        seen = (STARS.values[r] - mean) / np.sqrt(variance)
        posterior = normalised(
            tables["mixes"][y] * norm.pdf(seen, tables["means"][x], tables["deviations"][x])
        )
        expected["mixes"][y] += posterior
        for power, name in enumerate(["weights", "sums", "squares"]):
            expected[name][x] += posterior * seen**power
    assert_same(counts, expected)


def test_preferences_follow_equation_20():
    random = np.random.default_rng(0)
    tables = {
        "mixes": em.noise(random, 2, 3),
        "classes": em.noise(random, 3, 4),
        "liking": em.noise(random, 4, 3, 2),
    }
    pairs, expected = [(0, 0, 1, 1), (0, 2, 1, 0), (1, 0, 2, -1)], zeros(tables)
    for y, a, b, sign in pairs:
        posterior = np.einsum(
            "z,c,d,czk,dzl->zcdkl", tables["mixes"][y], *tables["classes"][[a, b]], *[tables["liking"]] * 2
        )
        for left, right in product(range(2), repeat=2):
            posterior[..., left, right] *= right - left == sign
        posterior /= posterior.sum()
        expected["mixes"][y] += np.einsum("zcdkl->z", posterior)
        expected["classes"][a] += np.einsum("zcdkl->c", posterior)
        expected["classes"][b] += np.einsum("zcdkl->d", posterior)
        expected["liking"] += np.einsum("zcdkl->czk", posterior) + np.einsum("zcdkl->dzl", posterior)
    assert_same(preference.expected_counts(tables, *np.array(pairs).T), expected)


def test_fold_in_finds_the_most_probable_mix():
    likelihoods, grid = np.array([[0.5, 0.1], [0.3, 0.2], [0.1, 0.4]]), np.linspace(0.001, 0.999, 999)
    mixes = np.stack([grid, 1 - grid])
    best = grid[(np.log(likelihoods @ mixes).sum(axis=0) + np.log(mixes).sum(axis=0)).argmax()]
    assert normalised(em.fold_in_counts(likelihoods, np.ones(2)))[0] == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("name", ["dm-baseline", "mp", "bc", "am", "am-item", "am-gaussian"])
def test_blocks_do_not_change_the_result(monkeypatch, name):
    whole = BASELINES[name](RATINGS, 0).fold_in(GIVEN).estimate(np.arange(5))
    monkeypatch.setattr(em, "_BLOCK", 7)
    np.testing.assert_allclose(
        BASELINES[name](RATINGS, 0).fold_in(GIVEN).estimate(np.arange(5)).order, whole.order
    )


# There are four kinds of user here, one more than dm-baseline has classes; fmm is the same code with enough.
@pytest.mark.parametrize("name", ["mp", "bc", "am", "am-item", "am-gaussian", "fmm"])
def test_planted_tastes_are_found(name):
    world = World()
    model = BASELINES[name](world.ratings(), 0)
    for taste in (0, 1):
        rated = world.user(taste, World.HARSH, 30)
        history = History.volunteered(np.array([*map(world.ids.index, rated)]), np.array([*rated.values()]))
        order = model.fold_in(history).estimate(np.arange(60)).order
        assert np.corrcoef(order, world.truth(taste, World.HARSH) @ STARS.values)[0, 1] > 0.7
