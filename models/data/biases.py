"""The bias model: the mean rating, plus a damped offset for each item and each user."""

from dataclasses import dataclass

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.data.history import History
from models.data.matrix import RatingMatrix, shards_for_item_sums
from models.data.ratings import Ratings

DAMPING = 5.0  # pseudo-ratings at an offset of zero
_ROUNDS = 3


@dataclass(frozen=True)
class Biases:
    """rating ≈ mean + items[x] + of_users(…)[y]"""

    mean: float
    items: Floats

    def of_users(self, ratings: Ratings) -> Floats:
        return _user_offsets(ratings.starts, ratings.items, ratings.values, self.mean, self.items)

    @property
    def typical(self) -> Floats:
        """Each item's rating from a user of no offset, and then the mean, which UNKNOWN (-1) selects."""
        typical: Floats = self.mean + np.append(self.items, 0)
        return typical


def user_offset(typical: Floats, history: History) -> float:
    """That of a new user."""
    return float((history.values - typical[history.items]).sum() / (len(history.items) + DAMPING))


def fit_biases(matrix: RatingMatrix) -> Biases:
    """Fit the offsets by alternating least squares."""
    shards, biases = shards_for_item_sums(matrix), None
    mean = shards.total(_sum) / len(matrix)
    for _ in range(_ROUNDS):
        biases = Biases(mean, shards.total(_item_residual_sums, mean, biases) / (matrix.per_item + DAMPING))
    assert biases is not None
    return biases


def _sum(ratings: Ratings) -> float:
    return float(ratings.values.sum(dtype=np.float64))


def _item_residual_sums(ratings: Ratings, mean: float, biases: Biases | None) -> Floats:
    of_user = np.zeros(ratings.user_count) if biases is None else biases.of_users(ratings)
    return _item_sums(ratings.starts, ratings.items, ratings.values, mean + of_user, ratings.item_count)


@kernel
def _item_sums(starts: Ints, items: Ints, values: Floats, of_user: Floats, item_count: int) -> Floats:
    sums = np.zeros(item_count)
    for user in range(len(of_user)):
        for n in range(starts[user], starts[user + 1]):
            sums[items[n]] += values[n] - of_user[user]
    return sums


@kernel
def _user_offsets(starts: Ints, items: Ints, values: Floats, mean: float, of_item: Floats) -> Floats:
    offsets = np.empty(len(starts) - 1)
    for user in range(len(offsets)):
        residual = 0.0
        for n in range(starts[user], starts[user + 1]):
            residual += values[n] - mean - of_item[items[n]]
        offsets[user] = residual / (starts[user + 1] - starts[user] + DAMPING)
    return offsets
