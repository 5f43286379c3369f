"""The preference model of Jin, Si and Zhai (2003), equations 18 to 21: only the order of two ratings counts.

Equation 20 says that each item of a pair is liked or not, independently; equal outcomes are a tie.
"""

from dataclasses import dataclass

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, normalised
from models.data.history import History
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.evaluation.baselines.bias import rated_items
from models.evaluation.baselines.em import (
    Tables,
    fold_in_counts,
    noise,
    overall,
    run_em,
    smoothed,
    sums,
    users_of,
)
from models.ratings.model import Estimate

_PARTNERS = 5  # sampled for each training rating, as far as _PAIRS allows; always at least one
_PAIRS = 500_000
_FOLD_IN_PARTNERS = 20  # so that all pairs of up to 21 ratings count
_GIVEN_AT_A_TIME = 32
_TIE = 1e-9


def _outcomes(other: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """Return P(the observed order) if an item is liked, and if it is not.

    `other` is P(the other is liked).
    """
    above, tied, below = (signs[:, None] == sign for sign in (1, 0, -1))
    return tied * other + above * (1 - other), tied * (1 - other) + below * other


@dataclass(frozen=True)
class Preferences:
    scale: Scale
    liked: Floats  # P(liked) as [item, user class], with a last row for UNKNOWN
    prior: Floats
    mean: float
    rated: Mask

    def fold_in(self, history: History) -> "PreferenceUserModel":
        order, size = history.items.argsort(), len(history.items)
        liked, bins = self.liked[history.items[order]], self.scale.bins(history.values[order])
        first, step = np.indices((size, min(max(size - 1, 0), _FOLD_IN_PARTNERS))).reshape(2, -1)
        second = (first + step + 1) % max(size, 1)
        if_liked, if_not = _outcomes(liked[second], np.sign(bins[first] - bins[second]))
        likelihoods = liked[first] * if_liked + (1 - liked[first]) * if_not
        mix = normalised(fold_in_counts(likelihoods, self.prior, weight=0.5))  # pairs come in both orders
        mean = float(history.values[order].mean()) if size else self.mean
        return PreferenceUserModel(self, mix, liked, bins, mean)


@dataclass(frozen=True)
class PreferenceUserModel:
    model: Preferences
    mix: Floats
    given_liked: Floats
    given_bins: Ints
    mean: float

    def estimate(self, items: Ints) -> Estimate:
        """Predict the rating whose order against the given ones is likeliest.

        Ties go to the nearest to their mean.
        """
        model, values = self.model, self.model.scale.values
        liked = model.liked[items]
        scores = np.zeros((len(items), len(values)))
        for first in range(0, len(self.given_bins), _GIVEN_AT_A_TIME):
            given = slice(first, first + _GIVEN_AT_A_TIME)
            above = (liked * self.mix) @ (1 - self.given_liked[given]).T
            below = ((1 - liked) * self.mix) @ self.given_liked[given].T
            signs = np.sign(np.arange(len(values)) - self.given_bins[given, None])
            for sign, probability in ((1, above), (0, 1 - above - below), (-1, below)):
                scores += np.log(probability) @ (signs == sign)
        best = scores >= scores.max(axis=1, keepdims=True) - _TIE
        ratings = values[np.where(best, np.abs(values - self.mean), np.inf).argmin(axis=1)]
        return Estimate(ratings, liked @ self.mix, None, model.rated[items])


def fit_preferences(
    ratings: Ratings,
    seed: int,
    *,
    user_classes: int,
    item_classes: int,
    smoothing: float,
    user_prior: float,
    iterations: int = 50,
) -> Preferences:
    random = np.random.default_rng(seed)
    users, first, second = _sample_pairs(ratings, random)
    signs = np.sign(ratings.bins[first].astype(np.float32) - ratings.bins[second])
    left, right = ratings.items[first], ratings.items[second]
    # A rating appears in this many pairs. Counts are divided by it, so that they do not swamp the priors.
    repeats = max(2 * len(users) / len(ratings), 1)

    def expect(tables: Tables, rows: slice) -> Tables:
        return expected_counts(tables, users[rows], left[rows], right[rows], signs[rows])

    def maximise(counts: Tables) -> Tables:
        return {
            "mixes": smoothed(counts["mixes"] / repeats, 1.0),
            "classes": smoothed(counts["classes"] / repeats, smoothing),
            "liking": smoothed(counts["liking"], 1.0),
        }

    appeal = np.linspace(0.1, 0.9, item_classes)[:, None, None]
    initial_liking = np.concatenate([appeal, 1 - appeal], axis=2)
    start = {
        "mixes": noise(random, ratings.user_count, user_classes),
        "classes": noise(random, ratings.item_count + 1, item_classes),
        "liking": normalised(initial_liking * noise(random, item_classes, user_classes, 2)),
    }
    tables = run_em(start, len(users), expect, maximise, iterations)
    return Preferences(
        ratings.scale,
        tables["classes"] @ tables["liking"][..., 0],
        user_prior * overall(tables["mixes"]),
        float(ratings.values.mean(dtype=np.float64)),
        rated_items(ratings),
    )


def expected_counts(tables: Tables, users: Ints, left: Ints, right: Ints, signs: Floats) -> Tables:
    """The E-step.

    `liking` is [item class, user class, liked or not]; `signs` is 1 where left was rated higher.
    """
    classes, liking, mixes = tables["classes"], tables["liking"], tables["mixes"][users]
    liked = classes @ liking[..., 0]
    of_left, of_right = liked[left], liked[right]
    for_left, for_right = _outcomes(of_right, signs), _outcomes(of_left, -signs)
    likelihoods = of_left * for_left[0] + (1 - of_left) * for_left[1]
    mixes /= np.einsum("nz,nz->n", mixes, likelihoods)[:, None]
    gradient = np.stack(
        [
            sums(left, mixes * one, len(classes)) + sums(right, mixes * other, len(classes))
            for one, other in zip(for_left, for_right, strict=True)
        ],
        axis=2,
    )
    return {
        "mixes": sums(users, mixes * likelihoods, len(tables["mixes"])),
        "classes": classes * np.einsum("xzk,czk->xc", gradient, liking),
        "liking": liking * np.einsum("xzk,xc->czk", gradient, classes),
    }


def _sample_pairs(ratings: Ratings, random: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """Sample pairs of ratings by the same user. Return each pair's user and its two ratings' positions."""
    users = users_of(ratings)
    partners = min(max(_PAIRS // len(ratings), 1), _PARTNERS)
    first = np.repeat(np.flatnonzero(ratings.per_user[users] > 1), partners)
    users = users[first]
    starts, sizes = ratings.starts[users], ratings.per_user[users]
    steps = random.integers(1, sizes, size=len(sizes))
    return users, first, (starts + (first - starts + steps) % sizes).astype(np.int64)
