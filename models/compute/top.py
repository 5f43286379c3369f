"""Top-n selection, where ties go to the earlier position."""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel, subroutine

_FEW = 256  # up to this many scores, a full sort is faster than partitioning first


@kernel
def move_best_first(values: Floats, labels: Ints, count: int, n: int) -> int:
    """Of the first `count` entries, moves the n highest to the front, highest first. Returns how many.

    Ties go to the lowest label. The other entries are overwritten.
    """
    size = kept = min(n, count)
    root, other = size // 2, size
    while size:
        # The heap's root is its worst entry. The heap is built, offered the others, and then emptied.
        place = 0
        if root:
            root -= 1
            place, value, label = root, values[root], labels[root]
        elif other < count:
            value, label = values[other], labels[other]
            other += 1
            if _is_worse(value, label, values[0], labels[0]):
                continue
        else:
            size -= 1
            value, label = values[size], labels[size]
            values[size], labels[size] = values[0], labels[0]
        while 2 * place + 1 < size:
            child = 2 * place + 1
            if child + 1 < size:
                child += _is_worse(values[child + 1], labels[child + 1], values[child], labels[child])
            if not _is_worse(values[child], labels[child], value, label):
                break
            values[place], labels[place] = values[child], labels[child]
            place = child
        values[place], labels[place] = value, label
    return kept


@subroutine
def _is_worse(value: float, label: int, other_value: float, other_label: int) -> bool:
    return (value < other_value) | ((value == other_value) & (label > other_label))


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
    least = np.partition(scores, -n)[-n]
    is_kept = scores > least
    is_kept[np.flatnonzero(scores == least)[: n - np.count_nonzero(is_kept)]] = True
    return np.flatnonzero(is_kept)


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
