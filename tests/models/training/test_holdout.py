import numpy as np
import pytest
from scipy.special import softmax

from models.ranking.learning import Example, fit_weights
from models.scorers.base import Feature
from models.training.ratings import plan_folds, trials
from models.training.measuring import ndcg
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
    for trial in trials(ratings, plan_folds(ratings, 0)[0], 0):
        assert 2 <= len(trial.given.items) <= len(trial.items)
        assert not set(trial.given.items) & set(trial.items)


def test_planted_weights_are_recovered():
    random, planted, examples = np.random.default_rng(0), np.array([0.4, 1.5, 0.2, 1.0, 0.6, -0.5]), []
    for _ in range(5000):
        table = random.normal(size=(6, 30))
        liked = np.arange(30) == random.choice(30, p=softmax(planted @ table))
        examples.append(Example(dict(zip("abcdef", table, strict=True)), liked, 1))
    found = fit_weights(examples, [Feature(name) for name in "abcdef"])
    np.testing.assert_allclose([found[name] for name in "abcdef"], planted, atol=0.1)
