from itertools import combinations

import numpy as np
import pytest

from models.evaluation.intervals import UserScores, compare
from models.evaluation.scoring import list_scores, pair_scores, rating_scores
from models.evaluation.splitting import Rater
from models.ratings.model import Estimate
from tests.models.planted import STARS


def user_scores(metric, scores):
    found = UserScores(len(scores))
    for user, score in enumerate(scores):
        found.add(user, {metric: score})
    return found


def test_rating_scores_by_hand():
    chances = np.array([[0.6, 0, 0, 0, 0.4], [0, 0, 0.25, 0.5, 0.25]])  # means 2.6 and 4; medians 1 and 4
    scores = rating_scores(Estimate.of(chances, STARS, np.array([True, False])), np.array([1.0, 5.0]), STARS)
    sums = {"mae": 2.6, "rmse": 3.56, "mae_median": 1, "coverage": 1, "log_loss": -np.log(0.15)}
    assert scores == {name: (pytest.approx(total), 2) for name, total in sums.items()}


@pytest.mark.parametrize("levels", [1, 3, 1000])
def test_pairs_match_a_count_of_all_pairs(levels):
    random = np.random.default_rng(levels)
    truth, order = random.integers(1, 6, 40) * 1.0, random.integers(0, levels, 40) * 1.0
    signs = [
        np.sign((truth[a] - truth[b]) * (order[a] - order[b]))
        for a, b in combinations(range(40), 2)
        if truth[a] != truth[b]
    ]
    assert pair_scores(order, truth)["pair_accuracy"] == (pytest.approx((1 + np.mean(signs)) / 2), 1)
    assert pair_scores(order, np.ones(40)) == {}


def test_a_list_is_scored_on_liked_items():
    hidden = Rater("u", ["a", "b", "c"], np.array([5.0, 3.0, 4.0]))
    second = 1 / np.log2(3)
    assert list_scores(["b", "a"], hidden, STARS)["ndcg"] == (pytest.approx(second / (1 + second)), 1)
    assert list_scores(["b"], hidden.at(np.array([1])), STARS) == {}


def test_intervals_match_the_normal_one_and_differences_are_paired():
    errors = np.random.default_rng(0).normal(5, 1, 400)
    systems = {
        name: user_scores("mae", [(e + shift, 1) for e in errors]) for name, shift in (("a", 0), ("b", 0.01))
    }
    b = compare(systems, ("mae",), seed=0)["b"]
    assert b["mae_high"] - b["mae_low"] == pytest.approx(2 * 1.96 * errors.std() / 20, rel=0.1)
    assert [b["mae_diff"], b["mae_diff_low"], b["mae_diff_high"]] == pytest.approx([0.01] * 3)


def test_errors_are_pooled_and_what_was_not_measured_is_none():
    figures = compare({"a": user_scores("rmse", [(9, 1), (7, 3)])}, ("rmse", "ndcg"), seed=0)["a"]
    assert figures["rmse"] == 2
    assert {value for name, value in figures.items() if name.startswith("ndcg")} == {None}
