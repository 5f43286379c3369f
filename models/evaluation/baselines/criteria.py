"""Baseline active-learning criteria. Each scores the candidate questions, and the highest is asked.

Those of entropy are equations 11 and 18 of Jin and Si (2004), which use the maximum-likelihood mix. Their
arrays start with an axis of ensemble members m, and an answer a is one rating of one candidate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias, cast, runtime_checkable

import numpy as np
from scipy.special import entr

from models.compute.arrays import Floats, Ints, normalised
from models.compute.errors import ModelError
from models.data.history import History
from models.data.ratings import Ratings
from models.evaluation.baselines.em import fold_in_counts, item_histograms
from models.evaluation.baselines.gaussian import GaussianAspects
from models.ratings.anchored import Anchored
from models.ratings.decoupled.model import DecoupledModel
from models.ratings.model import Predictor

_NO_PRIOR = 1e-4  # scales the usual prior down to just enough to keep every class above zero
_REFIT_STEPS = 5
_CANDIDATES_AT_A_TIME = 256
Criterion: TypeAlias = Callable[[History, Ints], Floats]
CRITERION_NAMES = ("bayesian-plain", "model-entropy", "prediction-entropy", "helf", "popular")
_PROBES = 64  # the most rated items stand in for the catalogue in prediction entropy


@dataclass(frozen=True)
class BestFit:
    """A user's maximum-likelihood mixes: one for the aspect model, tastes and styles for the decoupled."""

    counts: list[Floats]  # each [m, class]
    by_class: Callable[[Ints], list[Floats]]  # of candidates: P(r | x, class), each [m, class, x, r]
    predict: Callable[[list[Floats], Ints], Floats]  # of mixes [m, class, a] and items: [a, r, item]


Fitter: TypeAlias = Callable[[History], BestFit]


def model_entropy(fit: BestFit, candidates: Ints) -> Floats:
    """Minus the expected entropy of the user's mixes after the answer."""
    return _expected(
        fit, candidates, lambda mixes: np.sum([_neg_entropy(mix).mean(axis=0) for mix in mixes], axis=0)
    )


def prediction_entropy(fit: BestFit, candidates: Ints, probes: Ints) -> Floats:
    """Minus the expected mean entropy of the ratings of `probes` after the answer."""
    return _expected(fit, candidates, lambda mixes: _neg_entropy(fit.predict(mixes, probes)).mean(axis=1))


def refitted(counts: Floats, likelihoods: Floats) -> Floats:
    """Equation 16: the mix after each answer, as [m, class, a], with earlier ratings' shares held fixed."""
    fixed = counts[..., None]
    after = fixed + np.float32(1 / counts.shape[1])
    for _ in range(_REFIT_STEPS):
        after = fixed + normalised(after * likelihoods, axis=1)
    return normalised(after, axis=1)


def _expected(fit: BestFit, candidates: Ints, score: Callable[[list[Floats]], Floats]) -> Floats:
    scores = np.empty(len(candidates))
    for first in range(0, len(candidates), _CANDIDATES_AT_A_TIME):
        some = slice(first, first + _CANDIDATES_AT_A_TIME)
        tables = fit.by_class(candidates[some])
        chances = normalised(
            np.einsum("mk,mkxr->xr", normalised(fit.counts[0]), tables[0]).astype(np.float64)
        )
        mixes = [
            refitted(counts, table.reshape(*counts.shape, -1))
            for counts, table in zip(fit.counts, tables, strict=True)
        ]
        scores[some] = (chances * score(mixes).reshape(chances.shape)).sum(axis=1)
    return scores


def _neg_entropy(shares: Floats) -> Floats:
    totals: Floats = (shares * np.log(shares + 1e-30)).sum(axis=1)
    return totals


def gaussian_fitter(model: GaussianAspects) -> Fitter:
    def fit(history: History) -> BestFit:
        user_model = model.fold_in(history)
        counts = fold_in_counts(user_model.likelihoods, np.full(len(user_model.counts), _NO_PRIOR))
        return BestFit(
            [counts[None]],
            lambda items: [user_model.by_class(items).transpose(2, 0, 1)[None]],
            lambda mixes, items: np.tensordot(mixes[0][0].T, user_model.by_class(items).T, axes=1),
        )

    return fit


def decoupled_fitter(model: DecoupledModel) -> Fitter:
    arrays = model.to_arrays()
    unsmoothed = DecoupledModel.from_arrays(
        arrays
        | {name: arrays[name] * _NO_PRIOR for name in ("taste_prior", "style_prior", "choices/links")}
        | {"leave_one_out": np.array(False), "fold_in_steps": np.array(30)},
        model.scale,
    )
    classes = arrays["classes"]
    liking, emission = np.ascontiguousarray(arrays["liking"]), np.ascontiguousarray(arrays["emission"])
    members, taste_count, class_count, levels = liking.shape
    style_count, values = emission.shape[1], emission.shape[3]

    def predict(mixes: list[Floats], items: Ints) -> Floats:
        tastes, styles = (mix.swapaxes(1, 2) for mix in mixes)
        liked = (tastes @ liking.reshape(members, taste_count, -1)).reshape(members, -1, class_count, levels)
        voiced = (styles @ emission.reshape(members, style_count, -1)).reshape(members, -1, levels, values)
        by_class = (liked @ voiced).transpose(1, 3, 0, 2).reshape(-1, members * class_count)
        weights = classes[items].reshape(len(items), -1) / members
        probabilities: Floats = (by_class @ weights.T).reshape(-1, values, len(items))
        return probabilities

    def fit(history: History) -> BestFit:
        counts = unsmoothed.fold_in(history).counts
        tastes, styles = counts[:, 0, :taste_count], counts[:, 1, :style_count]
        by_taste = liking @ np.einsum("ms,mslr->mlr", normalised(styles), emission)[:, None]
        by_style = np.einsum("mp,mpcl->mcl", normalised(tastes), liking)[:, None] @ emission
        return BestFit(
            [tastes, styles],
            lambda items: [classes[items].swapaxes(0, 1)[:, None] @ table for table in (by_taste, by_style)],
            predict,
        )

    return fit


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
        fit = gaussian_fitter(model)
    elif isinstance(model, DecoupledModel):
        fit = decoupled_fitter(model)
    else:
        return None
    if name == "model-entropy":
        return lambda history, candidates: model_entropy(fit(history), candidates)
    probes = np.argsort(-trained_on.per_item, kind="stable")[:_PROBES]
    return lambda history, candidates: prediction_entropy(fit(history), candidates, probes)


def _helf(histograms: Floats, user_count: int) -> Floats:
    """HELF: the harmonic mean of an item's rating entropy and log frequency, each divided by its maximum."""
    raters = histograms.sum(axis=1)
    spread = entr(histograms / np.maximum(raters, 1)[:, None]).sum(axis=1) / np.log(histograms.shape[1])
    frequency = np.log1p(raters) / np.log(max(user_count, 2))
    scores: Floats = 2 * spread * frequency / np.maximum(spread + frequency, 1e-12)
    return scores
