"""Metrics for one user: predictions and lists, scored against the hidden ratings."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import kendalltau

from models.compute.arrays import Floats, Mask
from models.data.scale import Scale
from models.evaluation.intervals import Figures, Scores
from models.evaluation.splitting import Rater
from models.ratings.model import Estimate, Predictions
from models.training.measuring import ndcg

BINS = 10
LEVELS = (50, 80, 95)  # of central intervals, in percent
ERRORS = ("ece", "ece_top", "ece_liked")
_SLACK = 1e-6  # rounding must not widen an interval whose tail is met exactly
_LEAST_PROBABILITY = 1e-12  # or one rating that a model rules out would make its loss infinite


class Calibration:
    """Accumulates one model's calibration over hidden ratings. With nothing added, every figure is None."""

    def __init__(self, scale: Scale) -> None:
        self._scale = scale
        self._bins = {name: np.zeros((3, BINS)) for name in ERRORS}  # count, predicted, observed
        self._intervals = {level: np.zeros(2) for level in LEVELS}  # predicted mass, observed hits
        self._ratings = 0

    def add(self, probabilities: Floats, truth: Floats) -> None:
        scale, rows = self._scale, np.arange(len(truth))
        chances = probabilities.astype(np.float64)
        happened = scale.bins(truth)[:, None] == np.arange(len(scale.values))
        top, liked = chances.argmax(axis=1), scale.liked(scale.values)
        self._count("ece", chances.ravel(), happened.ravel())
        self._count("ece_top", chances[rows, top], happened[rows, top])
        self._count("ece_liked", chances[:, liked].sum(axis=1), happened[:, liked].sum(axis=1) > 0)
        at_most = chances.cumsum(axis=1)
        for level, sums in self._intervals.items():
            tail = (1 - level / 100) / 2 + _SLACK
            inside = (at_most > tail) & (at_most - chances < 1 - tail)
            sums += chances[inside].sum(), happened[inside].sum()
        self._ratings += len(truth)

    def figures(self) -> Figures:
        figures: Figures = {}
        for name, (cases, predicted, observed) in self._bins.items():
            figures[name] = _share(np.abs(predicted - observed).sum(), cases.sum())
        for level, (mass, hits) in self._intervals.items():
            figures[f"interval_{level}_coverage"] = _share(hits, self._ratings)
            figures[f"interval_{level}_mass"] = _share(mass, self._ratings)
        cases, predicted, observed = self._bins["ece"]
        for place in range(BINS):
            figures[f"bin_{place}_share"] = _share(cases[place], cases.sum())
            figures[f"bin_{place}_predicted"] = _share(predicted[place], cases[place])
            figures[f"bin_{place}_observed"] = _share(observed[place], cases[place])
        return figures

    def _count(self, name: str, chances: Floats, happened: Mask) -> None:
        places = np.clip((chances * BINS).astype(np.int64), 0, BINS - 1)
        self._bins[name] += [np.bincount(places, weights, BINS) for weights in (None, chances, happened)]


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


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
