"""Baseline active-learning criteria. Each scores the candidate questions, and the highest is asked."""

from collections.abc import Callable
from typing import Protocol, TypeAlias, cast, runtime_checkable

import numpy as np
from scipy.special import entr

from models.compute.arrays import Floats, Ints
from models.compute.errors import ModelError
from models.data.history import History
from models.data.ratings import Ratings
from models.evaluation.baselines import entropy
from models.evaluation.baselines.em import item_histograms
from models.evaluation.baselines.gaussian import GaussianAspects
from models.ratings.anchored import Anchored
from models.ratings.decoupled.model import DecoupledModel
from models.ratings.model import Predictor

Criterion: TypeAlias = Callable[[History, Ints], Floats]
CRITERION_NAMES = ("bayesian-plain", "model-entropy", "prediction-entropy", "helf", "popular")
_PROBES = 64  # the most rated items stand in for the catalogue in prediction entropy


@runtime_checkable
class _Bayesian(Protocol):
    def information_gain(self, items: Ints) -> Floats: ...


def criterion_for(name: str, model: Predictor, trained_on: Ratings) -> Criterion | None:
    """Return the named criterion, or None if this model does not support it."""
    if name not in CRITERION_NAMES:
        raise ModelError(f"There is no criterion {name!r}. Choose one of {', '.join(CRITERION_NAMES)}.")
    if name in ("popular", "helf"):
        histograms = item_histograms(trained_on)
        scores = _helf(histograms, trained_on.user_count) if name == "helf" else histograms.sum(axis=1)
        return lambda _history, candidates: scores[candidates]
    if name == "bayesian-plain":
        if not isinstance(model.fold_in(History.empty()), _Bayesian):
            return None
        return lambda history, items: cast(_Bayesian, model.fold_in(history)).information_gain(items)
    if isinstance(model, Anchored):
        model = model.inner
    if isinstance(model, GaussianAspects):
        fit = entropy.gaussian_fitter(model)
    elif isinstance(model, DecoupledModel):
        fit = entropy.decoupled_fitter(model)
    else:
        return None
    if name == "model-entropy":
        return lambda history, candidates: entropy.model_entropy(fit(history), candidates)
    probes = np.argsort(-trained_on.per_item, kind="stable")[:_PROBES]
    return lambda history, candidates: entropy.prediction_entropy(fit(history), candidates, probes)


def _helf(histograms: Floats, user_count: int) -> Floats:
    """HELF: the harmonic mean of an item's rating entropy and log frequency, each divided by its maximum."""
    raters = histograms.sum(axis=1)
    spread = entr(histograms / np.maximum(raters, 1)[:, None]).sum(axis=1) / np.log(histograms.shape[1])
    frequency = np.log1p(raters) / np.log(max(user_count, 2))
    scores: Floats = 2 * spread * frequency / np.maximum(spread + frequency, 1e-12)
    return scores
