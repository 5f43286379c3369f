"""Top-n selection, where ties go to the earlier position."""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel, subroutine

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
    least, ties = highest[0], 0
    for score in highest:
        ties += score == least
    for position in range(len(scores)):
        if scores[position] >= least and (scores[position] > least or ties > 0):
            ties -= scores[position] == least
            positions[found] = position
            found = min(found + 1, n)
    return positions[:found]


@subroutine
def nth_highest(values: Floats, n: int) -> float:
    """Quickselect, without a branch on the values. NumPy's `partition` would take seconds to compile."""
    left, spare, count = values.copy(), np.empty_like(values), len(values)
    while True:
        first, middle, last = left[0], left[count // 2], left[count - 1]
        pivot, above, below = max(min(first, middle), min(max(first, middle), last)), 0, 0
        for place in range(count):
            left[np.uint64(above)] = spare[np.uint64(below)] = value = left[place]
            above += value > pivot
            below += value < pivot
        if n <= above:
            count = above
        elif n <= count - below:
            return float(pivot)
        else:
            left, spare, n, count = spare, left, n - (count - below), below


def best_eligible(items: Ints, scores: Floats, eligible: Mask, n: int) -> Ints:
    """The n best of the eligible items, filled up with -1."""
    kept, found = np.flatnonzero(eligible[items]), np.full(n, -1)
    found[: len(kept)] = items[kept[best(scores[kept], n)]]
    return found


@kernel
def first_eligible(order: Ints, eligible: Mask, n: int) -> Ints:
    found, count = np.empty(min(n, len(order)), np.int64), 0
    for item in order:
        if count == len(found):
            break
        found[count] = item
        count += eligible[item]
    return found[:count]
