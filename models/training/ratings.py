"""The rating model of a version: chosen and measured on folds of held-out users, and then fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import lsq_linear

from models.compute.arrays import Floats, Ints, Mask, Progress, part_of
from models.data.biases import DAMPING, Biases, fit_biases
from models.data.dataset import Dataset
from models.data.history import History
from models.data.matrix import RatingMatrix
from models.data.scale import Scale
from models.ratings.anchored import Anchored, AnchoredPosterior, Pull, tilted
from models.ratings.fitting import TRIAL_RESTARTS, fit_recipe
from models.ratings.model import Predictions, RatingModel
from models.version.record import Metrics, Record

_WANTED_USERS, _FEWEST_USERS = 400, 30
_MOST_SHARE = 5  # a fold takes at most one in this many of the users who qualify
_LEAST_RATINGS = 4
_GIVEN = (5, 10)  # but never more than half of a user's ratings
_MOST_HIDDEN = 1_000
_SPARE_SHARE = 0.01  # of the ratings; so few would not repay a second fit
_STANDARD_ERRORS = 2.0
_SHARES = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class HeldOutUser:
    """A held-out user treated as a new user: some ratings are given, and the others are hidden."""

    user: int  # their number among the held-out users
    given: History
    items: Ints
    values: Floats


def plan_folds(ratings: RatingMatrix, seed: int) -> list[Mask]:
    """Choose the users to hold out: one fold for large data, several for small, and none for tiny data."""
    users = np.random.default_rng(seed).permutation(np.flatnonzero(ratings.per_user >= _LEAST_RATINGS))
    if len(users) < _FEWEST_USERS:
        return []
    size = min(len(users) // _MOST_SHARE, _WANTED_USERS)
    count = min(round(_WANTED_USERS / size), _MOST_SHARE)
    everyone = np.arange(ratings.user_count)
    return [np.isin(everyone, users[fold * size : (fold + 1) * size]) for fold in range(count)]


def held_out_users(ratings: RatingMatrix, held_out: Mask, seed: int) -> Iterator[HeldOutUser]:
    random, users = np.random.default_rng(seed), ratings.collect(held_out)
    for user in range(users.user_count):
        items, values = users.of_user(user)
        asked = users.asked_of_user(user)
        for given in _GIVEN:
            shown, hidden = np.split(random.permutation(len(items)), [min(given, len(items) // 2)])
            hidden = hidden[:_MOST_HIDDEN]
            history = History.volunteered(items[shown], values[shown])._replace(asked=asked[shown])
            yield HeldOutUser(user, history, items[hidden].astype(np.int64), values[hidden])


class _Predicted(NamedTuple):
    """For each hidden rating: what was predicted of it before any pull."""

    users: Ints
    values: Floats
    probabilities: Floats
    gaps: Floats  # [rating, part]
    by_bias: Floats


def fit_rating_model(data: Dataset, ratings: RatingMatrix, progress: Progress) -> tuple[RatingModel, Record]:
    """The rating model, with its errors on held-out users. If those were few, a fold's fit serves."""
    folds, parts = plan_folds(ratings, data.seed), list[_Predicted]()
    held_out = np.any(folds, axis=0) if folds else np.zeros(ratings.user_count, dtype=np.bool_)
    is_spare = ratings.per_user[held_out].sum() <= _SPARE_SHARE * len(ratings)
    refit = not (folds and is_spare) or data.event_count > 0
    step = 1 / (len(folds) + 2 * refit)  # the full ensemble takes about twice as long as a fold's
    for number, fold in enumerate(folds):
        others, first = ratings.of_users(~fold), int(parts[-1].users[0]) + 1 if parts else 0
        span = part_of(progress, number * step, (number + 1) * step)
        fitted = fit_recipe(others, data.recipe, span, TRIAL_RESTARTS if refit else None)
        biases, own = fit_biases(others), held_out_users(ratings, fold, data.seed)
        parts += [_predicted(fitted.model, biases, each, first + each.user) for each in own]
    if refit:
        fitted = fit_recipe(ratings, data.recipe, part_of(progress, len(folds) * step, 1))
    model = fitted.model
    metrics = Metrics(training_log_loss=fitted.history[-1], held_out_users=int(held_out.sum()))
    if parts:
        found, pull = _Predicted(*map(np.concatenate, zip(*parts, strict=True))), Pull()
        if isinstance(model, Anchored) and found.gaps.any():
            errors = found.probabilities @ model.scale.values - found.values
            pull = choose_pull(errors, found.gaps.T, found.users)
            model = replace(model, pull=pull)
        metrics |= _errors(found, model.scale, pull)
    return model, Record(settings=fitted.settings, history=fitted.history, metrics=metrics)


def choose_pull(errors: Floats, gaps: Floats, users: Ints) -> Pull:
    """Return the least pull with which the model clearly beats the bias model, or else the most accurate.

    Each hidden rating has the model's error, its `gaps` as [part, rating], and its user. The most accurate
    pull cannot lose to the bias model, which is itself a pull of 1. But it is fitted on short histories, and
    would cost a good model some of what it learns from long ones.
    """
    best = lsq_linear(gaps.T, -errors, bounds=(0, 1), method="bvls").x.clip(0, 1)
    of_biases, shift = (errors + gaps.sum(axis=0)) ** 2, best @ gaps
    share = next((each for each in _SHARES if _is_clear(of_biases - (errors + each * shift) ** 2, users)), 1)
    return Pull(*(share * best).tolist())


def _is_clear(gains: Floats, users: Ints) -> bool:
    """A user's errors go together, so the standard error is over users."""
    return bool(gains.sum() > _STANDARD_ERRORS * np.linalg.norm(np.bincount(users, gains - gains.mean())))


def _predicted(model: RatingModel, biases: Biases, person: HeldOutUser, user: int) -> _Predicted:
    given, posterior = person.given, model.fold_in(person.given)
    found, count = posterior.probabilities(person.items), len(person.items)
    gaps: Floats = np.zeros((count, 2))
    if isinstance(posterior, AnchoredPosterior):
        gaps = posterior.gaps(person.items, found).T
    offset = (given.values - biases.mean - biases.items[given.items]).sum() / (len(given.items) + DAMPING)
    by_bias = np.clip(biases.mean + biases.items[person.items] + offset, model.scale.min, model.scale.max)
    return _Predicted(np.full(count, user), person.values, found, gaps, by_bias)


def _errors(found: _Predicted, scale: Scale, pull: Pull) -> Metrics:
    _, values, probabilities, gaps, by_bias = found
    probabilities = tilted(probabilities, scale.values, gaps @ pull) if any(pull) else probabilities
    predicted = Predictions.of(probabilities, scale.values, np.ones(len(values), np.bool_))
    chances = np.maximum(probabilities[np.arange(len(values)), scale.bins(values)], 1e-12)
    # With a full pull the two are one model, and must not differ by rounding.
    errors = (np.mean((each - values) ** 2) ** 0.5 for each in (predicted.mean, by_bias))
    rmse, bias_rmse = (float(f"{each:.7g}") for each in errors)
    mae, log_loss = float(np.abs(predicted.median - values).mean()), float(-np.log(chances).mean())
    return Metrics(rmse=rmse, bias_rmse=bias_rmse, mae=mae, log_loss=log_loss)
