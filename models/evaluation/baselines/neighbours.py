"""User-based collaborative filtering by Pearson correlation or cosine (Breese, Heckerman and Kadie 1998)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, normalised
from models.data.history import History
from models.data.ratings import Ratings
from models.evaluation.baselines.bias import rated_items
from models.evaluation.baselines.em import cells_of, users_of
from models.ratings.model import Estimate

_LEAST_LOG_WEIGHT = -600.0  # an item's only raters must not all underflow to zero
_NEGLIGIBLE = 1e-9  # a weight that is only rounding error


class Diagnosis:
    """Personality diagnosis (Pennock and others, 2000): a user is a training user, seen through noise."""

    def __init__(self, ratings: Ratings) -> None:
        self.scale, self.rated, self.per_bin = ratings.scale, rated_items(ratings), ratings.per_bin
        values = self.scale.values
        # σ is 1 on the papers' scales, 1 to 5 and 0 to 5, and in proportion on others.
        sigma = self.scale.span / (4 if len(values) <= 5 else 5)
        self.gaussian = np.exp(-(((values[:, None] - values) / sigma) ** 2) / 2)
        # P(observed | true), relative to the uniform probability used where a training user has no rating.
        self._log_odds = np.log(normalised(self.gaussian) * len(values))
        self._raters = sparse.csr_array(
            (np.ones(len(ratings)), (cells_of(ratings), users_of(ratings))),
            shape=(len(self.rated) * len(values), ratings.user_count),
        )

    def raters(self, items: Ints) -> "sparse.csr_array[np.float64]":
        """Who gave each rating to each of these items, as [item × value, user]."""
        values = len(self.gaussian)
        return self._raters[((items % len(self.rated))[:, None] * values + np.arange(values)).ravel()]

    def fold_in(self, history: History) -> "DiagnosisUserModel":
        odds = self._log_odds.T[self.scale.bins(history.values)]
        logs = self.raters(history.items).T @ odds.ravel()
        return DiagnosisUserModel(self, np.exp(np.maximum(logs - logs.max(), _LEAST_LOG_WEIGHT)))


@dataclass(frozen=True)
class DiagnosisUserModel:
    model: Diagnosis
    weights: Floats  # [training user]

    def estimate(self, items: Ints) -> Estimate:
        model, values, covered = self.model, self.model.scale.values, self.model.rated[items]
        votes = (model.raters(items) @ self.weights).reshape(len(items), len(values))
        probabilities = normalised(np.where(covered[:, None], votes, model.per_bin) @ model.gaussian)
        # Rounded, so that a tie goes to the lower rating and not to the order of a sum.
        likeliest = values[probabilities.round(12).argmax(axis=1)]
        return Estimate(likeliest, probabilities @ values, probabilities, covered)


class Neighbours:
    """A prediction is the user's mean plus the weighted mean of the item's raters' deviations from theirs."""

    def __init__(self, ratings: Ratings, *, cosine: bool) -> None:
        self.scale, self._cosine = ratings.scale, cosine
        users, values = users_of(ratings), ratings.values.astype(np.float64)
        self._mean = float(values.mean())
        self._means = np.bincount(users, values) / ratings.per_user
        # To a cosine, zero means "not rated", so the lowest rating must count as one step above it.
        self._origin = self.scale.min - self.scale.span / (len(self.scale.values) - 1)
        self._lengths = np.sqrt(np.bincount(users, (values - self._origin) ** 2))
        # Both are [item, user], with an empty last row for UNKNOWN.
        shape, places = (ratings.item_count + 1, ratings.user_count), (ratings.items, users)
        self.deviations = sparse.csr_array((values - self._means[users], places), shape=shape)
        self.raters = sparse.csr_array((np.ones(len(ratings)), places), shape=shape)

    def fold_in(self, history: History) -> "NeighbourUserModel":
        if not len(history.items):
            return NeighbourUserModel(self, self._mean, np.ones(len(self._means)))
        mean = float(history.values.mean())
        deviations, raters = self.deviations[history.items].T, self.raters[history.items].T
        if self._cosine:
            own = history.values - self._origin
            products = deviations @ own + (self._means - self._origin) * (raters @ own)
            weights = products / (self._lengths * np.linalg.norm(own))
        else:
            own = history.values - mean
            lengths = np.sqrt(np.asarray(raters @ own**2) * np.asarray(deviations.power(2).sum(axis=1)))
            varied = lengths > _NEGLIGIBLE * self.scale.span**2
            weights = np.divide(deviations @ own, lengths, out=np.zeros(len(lengths)), where=varied)
        return NeighbourUserModel(self, mean, weights)


@dataclass(frozen=True)
class NeighbourUserModel:
    model: Neighbours
    mean: float
    weights: Floats  # [training user]

    def estimate(self, items: Ints) -> Estimate:
        model = self.model
        totals = model.raters[items] @ np.abs(self.weights)
        covered = totals > _NEGLIGIBLE
        shifts = model.deviations[items] @ self.weights
        order = self.mean + np.divide(shifts, totals, out=np.zeros(len(items)), where=covered)
        return Estimate(order.clip(model.scale.min, model.scale.max), order, None, covered)
