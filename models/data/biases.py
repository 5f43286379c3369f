"""How far each item and each user sits from the mean rating."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.compute.jit import kernel
from models.data.ratings import Ratings

DAMPING = 5.0  # pseudo-ratings at an offset of zero


@dataclass(frozen=True)
class Biases:
    """rating ≈ mean + items[x] + users[y]"""

    mean: float
    items: Floats
    users: Floats


def fit_biases(ratings: Ratings, rounds: int = 3) -> Biases:
    mean = float(ratings.values.mean(dtype=np.float64))
    items, users = np.zeros(ratings.item_count), np.zeros(ratings.user_count)
    for _ in range(rounds):
        _alternate(ratings.starts, ratings.items, ratings.values, ratings.per_item, mean, items, users)
    return Biases(mean, items, users)


@kernel
def _alternate(
    starts: Ints, items: Ints, values: Floats, per_item: Ints, mean: float, of_item: Floats, of_user: Floats
) -> None:
    for item in range(len(of_item)):
        of_item[item] = 0.0
    for user in range(len(of_user)):
        for n in range(starts[user], starts[user + 1]):
            of_item[items[n]] += (values[n] - mean - of_user[user]) / (per_item[items[n]] + DAMPING)
    for user in range(len(of_user)):
        residual = 0.0
        for n in range(starts[user], starts[user + 1]):
            residual += values[n] - mean - of_item[items[n]]
        of_user[user] = residual / (starts[user + 1] - starts[user] + DAMPING)
