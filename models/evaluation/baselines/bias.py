"""The bias baseline: the mean, plus a damped offset for the item, plus a damped offset for the user."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.biases import DAMPING, fit_biases, user_offset
from models.data.history import History
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN
from models.ratings.model import Estimate


@dataclass(frozen=True, eq=False)
class MostLiked:
    """Lists items by how many users liked them, and predicts each item's mean rating."""

    scale: Scale
    likes: Floats  # both have one more entry, at the end, for UNKNOWN
    means: Floats

    @classmethod
    def fit(cls, ratings: Ratings) -> Self:
        mean = ratings.values.mean(dtype=np.float64)
        sums = np.bincount(ratings.items, ratings.values, ratings.item_count)
        means = (sums + DAMPING * mean) / (ratings.per_item + DAMPING)
        return cls(ratings.scale, np.append(ratings.likes_per_item, 0), np.append(means, mean))

    def fold_in(self, history: History) -> Self:
        return self

    def estimate(self, items: Ints) -> Estimate:
        return Estimate(self.means[items], self.likes[items], None, items != UNKNOWN)


def rated_items(ratings: Ratings) -> Mask:
    """Which items have a rating, with a last entry that UNKNOWN (-1) selects."""
    return np.append(ratings.per_item > 0, False)


@dataclass(frozen=True)
class Bias:
    scale: Scale
    typical: Floats  # [item], and a last entry for UNKNOWN
    rated: Mask

    @classmethod
    def fit(cls, ratings: Ratings) -> Self:
        return cls(ratings.scale, fit_biases(ratings).typical, rated_items(ratings))

    def fold_in(self, history: History) -> "BiasUserModel":
        return BiasUserModel(self, user_offset(self.typical, history.with_untrained()))


@dataclass(frozen=True)
class BiasUserModel:
    model: Bias
    offset: float

    def estimate(self, items: Ints) -> Estimate:
        model = self.model
        order = model.typical[items] + self.offset
        return Estimate(order.clip(model.scale.min, model.scale.max), order, None, model.rated[items])
