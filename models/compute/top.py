"""Top-n selection, where ties go to the earlier position."""

import numpy as np

from models.arrays import Floats, Ints
from models.compute.jit import kernel

_FEW = 256  # up to this many scores, a full sort is faster than partitioning first


def best(scores: Floats, n: int) -> Ints:
    """Return the positions of the n highest scores, highest first. Ties go to the earlier position."""
    if len(scores) <= max(n, _FEW):
        return (-scores).argsort(kind="stable")[:n]
    candidates = leading(scores, n)
    return candidates[(-scores[candidates]).argsort(kind="stable")]


def leading(scores: Floats, n: int) -> Ints:
    """Return the positions of the n highest scores, in ascending order of position."""
    if len(scores) <= n:
        return np.arange(len(scores))
    ordered = scores.copy()
    ordered.partition(-n)
    return _at_least(scores, ordered[-n:], n)


@kernel
def _at_least(scores: Floats, highest: Floats, n: int) -> Ints:
    positions, found = np.empty(n + 1, np.int64), 0
    least = highest[0]
    ties = np.count_nonzero(highest == least)
    for position in range(len(scores)):
        if scores[position] >= least and (scores[position] > least or ties > 0):
            ties -= scores[position] == least
            positions[found] = position
            found = min(found + 1, n)
    return positions[:found]
