"""Ways to score candidate questions. The highest score is asked."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import entr

from models.arrays import Floats, Ints
from models.data.evidence import Evidence
from models.data.ratings import Ratings
from models.decoupled.model import DecoupledModel
from models.interface import Predictor

Criterion: TypeAlias = Callable[[Evidence, Ints], Floats]


def criterion_for(name: str, model: Predictor, trained_on: Ratings) -> Criterion | None:
    """None where this model cannot run the strategy."""
    if name in ("popular", "helf"):
        scores = np.append(_helf(trained_on) if name == "helf" else trained_on.per_item, 0.0)
        return lambda _evidence, candidates: scores[candidates]
    if name == "bayesian-plain" and isinstance(model, DecoupledModel):
        return lambda evidence, candidates: model.fold_in(evidence).information_gain(candidates)
    return None


def _helf(ratings: Ratings) -> Floats:
    """The harmonic mean of an item's rating entropy and its log frequency, each as a share of its most."""
    counts = np.zeros((ratings.item_count, len(ratings.scale.values)))
    np.add.at(counts, (ratings.items, ratings.bins), 1)
    entropy = entr(counts / np.maximum(ratings.per_item, 1)[:, None]).sum(axis=1) / np.log(counts.shape[1])
    frequency = np.log1p(ratings.per_item) / np.log(max(ratings.user_count, 2))
    scores: Floats = 2 * entropy * frequency / np.maximum(entropy + frequency, 1e-12)
    return scores
