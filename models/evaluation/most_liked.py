"""The popularity baseline, which treats all users alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.data.history import History
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN
from models.ratings.model import Estimate

_DAMPING = 5  # pseudo-ratings at the overall mean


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
        means = (sums + _DAMPING * mean) / (ratings.per_item + _DAMPING)
        return cls(ratings.scale, np.append(ratings.likes_per_item, 0), np.append(means, mean))

    def fold_in(self, history: History) -> Self:
        return self

    def estimate(self, items: Ints) -> Estimate:
        return Estimate(self.means[items], self.likes[items], None, items != UNKNOWN)
