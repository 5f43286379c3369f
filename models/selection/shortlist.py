"""Of a large catalogue, the items that are worth scoring. Filters come first, so they stay exact."""

import numpy as np

from models.arrays import Ints, Mask
from models.compute.jit import kernel
from models.familiarity.neighbours import Neighbours

MOST_RATED = 10_000


class Shortlister:
    """The most-rated eligible items, and the eligible neighbours of those that the user rated."""

    def __init__(self, raters: Ints, neighbours: Neighbours) -> None:
        self._neighbours = neighbours
        self._by_fame = np.argsort(-raters, kind="stable").astype(np.int32)

    def items(self, eligible: Mask, left_out: Ints, rated: Ints) -> Ints:
        """In ascending order."""
        if len(eligible) <= MOST_RATED:
            return _positions(eligible, left_out)
        near = self._neighbours.starts, self._neighbours.items, rated
        items = _famous_or_near(eligible, left_out, self._by_fame, MOST_RATED, *near)
        items.sort()
        return items

    def most_rated(self, eligible: Mask, left_out: Ints, n: int) -> Ints:
        """The most rated first."""
        near = self._neighbours.starts, self._neighbours.items, left_out[:0]
        return _famous_or_near(eligible, left_out, self._by_fame, n, *near)


@kernel
def _positions(eligible: Mask, left_out: Ints) -> Ints:
    left, positions, found = eligible.copy(), np.empty(len(eligible) + 1, np.int64), np.uint64(0)
    for item in left_out:
        left[item] = False
    for item in range(len(left)):
        positions[found] = item
        found += np.uint64(left[item])
    return positions[:found]


@kernel
def _famous_or_near(
    eligible: Mask, left_out: Ints, by_fame: Ints, count: int, starts: Ints, neighbours: Ints, rated: Ints
) -> Ints:
    left, room, found = eligible.copy(), min(count, len(eligible)), 0
    for item in left_out:
        left[item] = False
    for item in rated:
        room += starts[item + 1] - starts[item]
    items = np.empty(min(room, len(eligible)), np.int64)
    for item in by_fame:
        if found == count:
            break
        if left[item]:
            items[found], left[item] = item, False
            found += 1
    for source in rated:
        for item in neighbours[starts[source] : starts[source + 1]]:
            if left[item]:
                items[found], left[item] = item, False
                found += 1
    return items[:found]
