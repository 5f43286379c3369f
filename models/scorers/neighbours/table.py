"""The sparse table of item-to-item similarities S, which `pairs` computes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.table import Table


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Item i's neighbours are at `starts[i]:starts[i + 1]`, in the order of their positions."""

    starts: Ints
    items: Ints
    strengths: Floats
    correlations: Floats  # the phi coefficient of having chosen the two items, at least 0

    @property
    def item_count(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def by_strength(self) -> Table:
        return Table(self.starts, self.items, self.strengths)

    @cached_property
    def by_correlation(self) -> Table:
        return Table(self.starts, self.items, self.correlations)

    def scores(self, own: Ints, weights: Floats) -> Floats:
        """Σ_i weights[i] S[i,j] for every item j but the own ones, scaled to lie within ±1."""
        sums = self.by_strength.sum_of_rows(own, weights, self.item_count)
        sums[own] = 0
        sums /= max(sums.max(), -sums.min()) or 1
        return sums

    def overlap(self, asked: Ints, others: Ints) -> Floats:
        """For each of `others`, its largest correlation with any of `asked`."""
        return _largest(*self.by_correlation, asked, np.zeros(self.item_count, np.float32))[others]


@kernel
def _largest(starts: Ints, items: Ints, entries: Floats, rows: Ints, largest: Floats) -> Floats:
    for row in rows:
        for n in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            item = np.uint32(items[n])  # unsigned: no check for negative indices
            largest[item] = max(largest[item], entries[n])
    return largest
