"""Metrics for one user: predictions and lists, scored against the hidden ratings."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import kendalltau

from models.compute.arrays import Floats
from models.data.scale import Scale
from models.evaluation.intervals import Scores
from models.evaluation.splitting import Rater
from models.ratings.model import Estimate, Predictions
from models.training.ndcg import ndcg

_LEAST_PROBABILITY = 1e-12  # or one rating that a model rules out would make its loss infinite


def rating_scores(estimate: Estimate, truth: Floats, scale: Scale) -> Scores:
    errors = estimate.ratings - truth
    cases = {"mae": np.abs(errors), "rmse": errors**2, "coverage": estimate.covered}
    if estimate.probabilities is None:
        # Without a distribution there is no median. Rounding gives the same chance of an exact hit.
        median = scale.values[scale.bins(estimate.ratings)]
    else:
        median = Predictions.of(estimate.probabilities, scale.values, estimate.covered).median
        chances = estimate.probabilities[np.arange(len(truth)), scale.bins(truth)]
        cases["log_loss"] = -np.log(np.maximum(chances, _LEAST_PROBABILITY))
    cases["mae_median"] = np.abs(median - truth)
    return {metric: (float(values.sum()), len(truth)) for metric, values in cases.items()}


def pair_scores(order: Floats, truth: Floats) -> Scores:
    """Pairwise accuracy: the share of differently rated pairs in the right order. A tie counts half."""
    rated, ordered = _unequal_pairs(truth), _unequal_pairs(order)
    if not rated:
        return {}
    # Kendall's tau-b is (right - wrong) / √(rated × ordered), and needs no table of all pairs.
    lead = kendalltau(truth, order, method="auto").statistic * (ordered / rated) ** 0.5 if ordered else 0
    return {"pair_accuracy": (float(1 + lead) / 2, 1)}


def list_scores(listed: Sequence[str], hidden: Rater, scale: Scale) -> Scores:
    """Return the list's nDCG@10, or no score if the user likes none of the hidden items."""
    liked = set(hidden.at(np.flatnonzero(scale.liked(hidden.values))).items)
    if not liked:
        return {}
    return {"ndcg": (ndcg(np.array([item in liked for item in listed], dtype=np.bool_), len(liked)), 1)}


def _unequal_pairs(values: Floats) -> int:
    _, sizes = np.unique(values, return_counts=True)
    return int(len(values) ** 2 - sizes @ sizes) // 2
