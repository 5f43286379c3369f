"""Top-n selection, where ties go to the earlier position."""

from typing import Any

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel
from models.compute.lanes import LANES, ONE_VECTOR, highest_lane, load, where_below

_FEW = 256  # up to this many scores, a full sort is faster than partitioning first
_BUCKETS, _INSERTED = 1_024, 24


@kernel
def move_best_first(values: Floats, labels: Ints, count: Any, n: Any) -> int:
    """Of the first `count` entries, moves the n highest to the front, highest first. Returns how many.

    The values are float32, and ties go to the lowest label. The other entries are overwritten. It is a bucket
    sort that leaves out the buckets beyond the nth entry. A heap takes several times as long, since its
    branches cannot be foreseen.
    """
    kept, size = min(n, count), min(count, _BUCKETS)
    lowest, highest = np.float32(np.inf), np.float32(-np.inf)
    if count >= LANES:
        low = high = load(values, 0, ONE_VECTOR)
        for part in range(count // LANES):
            own = load(values, part, ONE_VECTOR)
            low, high = where_below(own, low, own, low), where_below(high, own, own, high)
        lowest, highest = -highest_lane(0.0 - low), highest_lane(high)
    for at in range(count - count % LANES, count):
        lowest, highest = min(lowest, values[at]), max(highest, values[at])
    buckets, ends = np.zeros(count, np.uint32), np.zeros(size + 1, np.uint32)
    scale, last = np.float32(1) / (highest - lowest), np.float32(size - 1)
    for at in range(count if 0 < scale < np.inf else 0):
        # The root spreads out the many low values of a long tail.
        bucket = last - last * np.sqrt((values[at] - lowest) * scale)
        buckets[at] = np.int32(bucket if bucket > 0 else np.float32(0))
    for bucket in buckets:
        ends[bucket] += 1
    used = total = crowd = 0
    while total < kept:
        ends[used], total, crowd, used = total, total + ends[used], max(crowd, ends[used]), used + 1
    own_values, own_labels = np.empty(total, values.dtype), np.empty(total, labels.dtype)
    for at in range(count):
        bucket = buckets[at]
        if bucket < used:
            own_values[ends[bucket]], own_labels[ends[bucket]] = values[at], labels[at]
            ends[bucket] += 1
    gap = int(np.int64(crowd))
    while gap > 1:  # Shell's sort, which where no bucket is crowded is one pass of insertion
        gap = gap // 3 + 1 if gap > _INSERTED else 1
        for at in range(gap, total):
            value, label, place = own_values[at], own_labels[at], at
            while place >= gap:
                above, its = own_values[np.uint64(place - gap)], own_labels[np.uint64(place - gap)]
                if (above > value) | ((above == value) & (its < label)):
                    break
                own_values[np.uint64(place)], own_labels[np.uint64(place)] = above, its
                place -= gap
            own_values[np.uint64(place)], own_labels[np.uint64(place)] = value, label
    for at in range(kept):
        values[at], labels[at] = own_values[at], own_labels[at]
    return int(kept)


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
    """The n best of the eligible items, filled up with -1. Ties go to the lowest."""
    return _best_eligible(items.astype(np.int32), scores.astype(np.float32), eligible, n)


@kernel
def _best_eligible(items: Ints, scores: Floats, eligible: Mask, n: int) -> Ints:
    found, count = np.full(n, -1, np.int32), np.int64(0)
    for at, item in enumerate(items):
        items[count], scores[count] = item, scores[at]
        count += eligible[item]
    for at in range(move_best_first(scores, items, count, n)):
        found[at] = items[at]
    return found


@kernel
def first_eligible(order: Ints, eligible: Mask, n: int) -> Ints:
    """The first n eligible items of this order."""
    found, count = np.empty(min(n, len(order)), np.int64), 0
    for item in order:
        if count == len(found):
            break
        found[count] = item
        count += eligible[item]
    return found[:count]
