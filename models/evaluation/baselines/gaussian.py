"""The aspect model of Jin and Si (2004), equation 1: Gaussians over ratings standardised per user."""

from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr, softmax

from models.compute.arrays import Floats, Ints, Mask, normalised
from models.data.history import History
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.evaluation.baselines.bias import rated_items
from models.evaluation.baselines.em import Tables, fold_in_counts, noise, run_em, smoothed, sums, users_of
from models.ratings.model import Estimate

_LEAST_DEVIATION = 0.3  # in standard units
_LEAST_PROBABILITY = 1e-9
_ITEM_DAMPING = 5.0  # pseudo-ratings at zero, for an item's mean over all classes


@dataclass(frozen=True)
class Standardiser:
    """Per-user z-scores.

    Mean and deviation are shrunk toward everyone's, as equal ratings have no deviation.
    """

    mean: float
    variance: float
    damping: float

    def of(self, users: Ints, values: Floats, user_count: int) -> tuple[Floats, Floats]:
        weights = np.bincount(users, minlength=user_count) + self.damping
        means = self.mean + np.bincount(users, values - self.mean, user_count) / weights
        squares = np.bincount(users, (values - means[users]) ** 2, user_count)
        return means, np.sqrt((squares + self.damping * self.variance) / weights)


@dataclass(frozen=True)
class GaussianAspects:
    scale: Scale
    means: Floats  # [item, class], with a last row for UNKNOWN
    deviations: Floats
    standardiser: Standardiser
    rated: Mask

    def fold_in(self, history: History) -> "GaussianUserModel":
        (mean,), (deviation,) = self.standardiser.of(np.zeros_like(history.items), history.values, 1)
        given = self.by_class(history.items, mean, deviation)
        likelihoods = given[np.arange(len(given)), self.scale.bins(history.values)]
        counts = fold_in_counts(likelihoods, np.ones(self.means.shape[1]))  # the paper's uniform prior
        return GaussianUserModel(self, mean, deviation, likelihoods, counts)

    def by_class(self, items: Ints, mean: float, deviation: float) -> Floats:
        """P(r | x, class) as [item, value, class], for a user with this mean and deviation."""
        standard = ((self.scale.values - mean) / deviation)[:, None]
        distances = (standard - self.means[items, None]) / self.deviations[items, None]
        return normalised(softmax(-(distances**2) / 2, axis=1) + _LEAST_PROBABILITY, axis=1)


@dataclass(frozen=True)
class GaussianUserModel:
    model: GaussianAspects
    mean: float
    deviation: float
    likelihoods: Floats  # [given rating, class]
    counts: Floats  # the Dirichlet posterior over the user's mix

    def by_class(self, items: Ints) -> Floats:
        return self.model.by_class(items, self.mean, self.deviation)

    def estimate(self, items: Ints) -> Estimate:
        model, mix = self.model, normalised(self.counts)
        order = self.mean + self.deviation * (model.means[items] @ mix)
        ratings = order.clip(model.scale.min, model.scale.max)
        return Estimate(ratings, order, self.by_class(items) @ mix, model.rated[items])

    def information_gain(self, items: Ints) -> Floats:
        """Σ_r P(r) KL(mean after r ‖ mean now): the part of equation 13 that depends on the item."""
        mix = normalised(self.counts)
        joint = self.by_class(items) * mix
        after = normalised(self.counts + normalised(joint))
        gains: Floats = (joint.sum(axis=2) * rel_entr(after, mix).sum(axis=2)).sum(axis=1)
        return gains


def fit_gaussian(
    ratings: Ratings, seed: int, *, classes: int, smoothing: float, damping: float, iterations: int = 60
) -> GaussianAspects:
    random, users, item_count = np.random.default_rng(seed), users_of(ratings), ratings.item_count + 1
    values = ratings.values.astype(np.float64)
    variance = max(float(values.var()), (ratings.scale.span / 20) ** 2)
    standardiser = Standardiser(float(values.mean()), variance, damping)
    user_means, user_deviations = standardiser.of(users, values, ratings.user_count)
    standard = (values - user_means[users]) / user_deviations[users]
    typical = np.bincount(ratings.items, standard, item_count) / (
        np.append(ratings.per_item, 0) + _ITEM_DAMPING
    )
    spread = np.mean((standard - typical[ratings.items]) ** 2)
    centres = typical[:, None]

    def expect(tables: Tables, rows: slice) -> Tables:
        items, seen = ratings.items[rows], standard[rows, None]
        deviations = tables["deviations"][items]
        densities = softmax(-(((seen - tables["means"][items]) / deviations) ** 2) / 2, axis=1) / deviations
        shares = normalised(tables["mixes"][users[rows]] * densities)
        return {
            "mixes": sums(users[rows], shares, ratings.user_count),
            "weights": sums(items, shares, item_count),
            "sums": sums(items, shares * seen, item_count),
            "squares": sums(items, shares * seen**2, item_count),
        }

    def maximise(counts: Tables) -> Tables:
        # Every class also sees `smoothing` ratings that are typical of the item.
        weights = counts["weights"] + smoothing
        means = (counts["sums"] + smoothing * centres) / weights
        variances = (counts["squares"] + smoothing * (centres**2 + spread)) / weights - means**2
        deviations = np.sqrt(np.maximum(variances, _LEAST_DEVIATION**2))
        return {"mixes": smoothed(counts["mixes"], 1.0), "means": means, "deviations": deviations}

    start = {
        "mixes": noise(random, ratings.user_count, classes),
        "means": np.tile(centres, classes),
        "deviations": np.ones((item_count, classes)),
    }
    tables = run_em(start, len(ratings), expect, maximise, iterations)
    return GaussianAspects(
        ratings.scale, tables["means"], tables["deviations"], standardiser, rated_items(ratings)
    )
