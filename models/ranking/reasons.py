"""Which of a user's items speak for each entry of a list."""

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.compute.jit import kernel
from models.scorers.base import UserState
from models.scorers.neighbours import NeighbourScorer

_MOST_REASONS = 3
_LEAST_SHARE = 0.5  # of the strongest reason


def reasons(user: UserState, items: Ints, allowed: Mask) -> list[list[int]]:
    """For each item, its nearest neighbours among the allowed ones of the history, nearest first."""
    if NeighbourScorer.name not in user.scorers:
        return [[] for _ in items]
    table = user.scorer(NeighbourScorer).table
    nearest, strengths = table.strongest(user.history.items[allowed], items, _MOST_REASONS)
    counts = _strong_enough(strengths).tolist()
    return [row[:count] for row, count in zip(nearest.tolist(), counts, strict=True)]


@kernel
def _strong_enough(strengths: Floats) -> Ints:
    counts = np.zeros(len(strengths), np.int64)
    for row in range(len(counts)):
        for strength in strengths[row]:
            counts[row] += strength > _LEAST_SHARE * strengths[row, 0]
    return counts
