from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import entropy

from models.compute.arrays import normalised, round_to_bfloat16
from models.data.interactions import ANSWER, DONT_KNOW, NO_PICK, RATING
from models.scorers.exposure import Audiences, Settings, expect, fit_audiences
from tests.models.planted import genre_fans, random_ratings, ratings_from


def history(items, kinds):
    """As much of a summary as the audiences read."""
    sets = np.array([0, len(items)]), np.array(items, np.int32), np.ones(len(items), np.float32)
    return SimpleNamespace(sets=lambda _weights: sets, weights=sets[2], kinds=np.array(kinds, np.int8))


@pytest.mark.parametrize("repeats", [1, 7])  # fewer factors than are multiplied at once, and more
def test_inference_equals_enumeration(repeats):
    random = np.random.default_rng(0)
    rates = round_to_bfloat16(random.uniform(0.2, 0.8, (2, 16, 6)))
    shares, activity = normalised(random.uniform(1, 2, (2, 16)).astype(np.float32)), rates.sum(axis=2) / 3
    popularity, items = np.full(6, 0.5, np.float32), np.arange(6, dtype=np.int32)
    audiences = Audiences(popularity, items, rates, shares, activity)
    (memberships,) = audiences.memberships(
        history([0, 1, 2, 3] * repeats, [RATING, ANSWER, DONT_KNOW, NO_PICK] * repeats)
    )
    expected = normalised(
        shares * (normalised(rates)[..., 0] * rates[..., 1] * (1 - rates[..., 2])) ** repeats
    )
    np.testing.assert_allclose(memberships, expected, rtol=1e-5)
    known = expected[..., None] * rates
    (knows,) = audiences.knows(memberships[None], items[None])
    np.testing.assert_allclose(knows, known.sum(axis=1).mean(axis=0), rtol=1e-5)
    joint = np.stack([known, expected[..., None] - known])  # [answer, member, audience, item]
    apart = joint.sum(axis=0, keepdims=True) * joint.sum(axis=2, keepdims=True)
    information = entropy(joint, apart, axis=(0, 2)).mean(axis=0)
    np.testing.assert_allclose(audiences.information(memberships, items), information, atol=1e-5)


def test_the_e_step_equals_its_dense_form():
    ratings, random = random_ratings(0), np.random.default_rng(0)
    logits, base = random.normal(size=(20, 16)).astype(np.float32), random.normal(size=16).astype(np.float32)
    counts = expect(ratings, np.arange(20, dtype=np.int32), logits, base)
    rated = ratings.as_matrix(np.ones(len(ratings))).toarray()
    memberships = softmax(rated @ logits + base, axis=1)
    np.testing.assert_allclose(counts.raters, rated.T @ memberships, atol=1e-4)
    np.testing.assert_allclose(counts.users, memberships.sum(axis=0), atol=1e-4)


def test_planted_audiences_are_found_and_the_tail_follows_popularity():
    ratings = ratings_from(genre_fans())
    audiences, at = fit_audiences(ratings, Settings(head=102), seed=0), ratings.vocabulary.positions
    items, given = at(["space06", "crime06", "gem0"], np.int32), at(["space00", "space04", "space05"])
    fan, no_fan = (
        audiences.knows(audiences.memberships(history(given, [kind] * 3)), items[None])[0]
        for kind in (RATING, DONT_KNOW)
    )
    assert fan[0] > 0.4 > 0.05 > fan[1]
    assert 0.5 < fan[2] / audiences.popularity[items[2]] < 2
    assert no_fan[1] > 3 * no_fan[0]
