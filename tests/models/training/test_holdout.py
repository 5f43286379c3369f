import numpy as np
import pytest
from scipy.special import softmax

from models.training.examples import Examples
from models.training.learning import fit_weights
from models.training.measuring import ndcg
from models.training.ratings import held_out_users, plan_folds
from tests.models.planted import random_ratings


def test_ndcg_by_hand():
    assert ndcg(np.array([False, True, False]), 2) == pytest.approx((1 / np.log2(3)) / (1 + 1 / np.log2(3)))
    assert ndcg(np.ones(30, dtype=bool), 30) == pytest.approx(1)


@pytest.mark.parametrize(("users", "folds"), [(20, 0), (200, 5), (5000, 1)])
def test_folds_are_apart_and_capped(users, folds):
    planned = plan_folds(random_ratings(0, users=users), seed=0)
    assert len(planned) == folds
    assert np.max(np.sum(planned, axis=0), initial=0) <= 1
    assert np.sum(planned) <= 400


def test_a_trial_hides_what_it_does_not_give():
    ratings = random_ratings(0, users=200)
    for person in held_out_users(ratings, plan_folds(ratings, 0)[0], 0):
        assert 2 <= len(person.given.items) <= len(person.items)
        assert not set(person.given.items) & set(person.items)


def test_planted_weights_are_recovered():
    random, planted = np.random.default_rng(0), np.array([0.4, 1.5, 0.2, 1.0, 0.6, -0.5])
    inputs = random.normal(size=(5000, 30, 6)).astype(np.float32)
    wanted = random.multinomial(1, softmax(inputs @ planted, axis=1)).astype(np.float32)
    examples = Examples(inputs, np.zeros_like(wanted), wanted, np.ones(len(inputs)))
    found = fit_weights(np.zeros(6, np.float32), np.full((2, 6), np.inf) * [[-1], [1]], examples)
    np.testing.assert_allclose(found, planted, atol=0.1)
