"""The sparse table of item-to-item similarities S, which `pairs` computes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Item i's neighbours are at `starts[i]:starts[i + 1]`, in the order of their positions."""

    starts: Ints
    items: Ints
    strengths: Floats
    correlations: Floats  # the phi coefficient of having rated the two items, at least 0

    def scores(self, rated: Ints, weights: Floats) -> Floats:
        """Σ_i weights[i] S[i,j] for every item j but the rated ones, scaled to lie within ±1."""
        return _scores(self.starts, self.items, self.strengths, rated, weights, self._for_each_item())

    def of_items(self, items: Ints) -> Ints:
        """Return all the neighbours of these items. An item may appear several times."""
        return _joined(self.starts, self.items, items)

    def strongest(self, rated: Ints, others: Ints, most: int) -> tuple[Ints, Floats]:
        """The rated items with the highest S to each of the distinct `others`, and that S.

        Both are [other, place], strongest first. A place that is not filled has strength 0, as do all
        those of an item beyond the table.
        """
        rows = self._for_each_item(np.int32)
        return _strongest(self.starts, self.items, self.strengths, rated, others, most, rows)

    def overlap(self, asked: Ints, others: Ints) -> Floats:
        """For each of `others`, its largest correlation with any of `asked`."""
        return _largest(self.starts, self.items, self.correlations, asked, self._for_each_item())[others]

    def correlations_among(self, rows: Ints) -> Floats:
        """[row, row], for distinct rows."""
        return _among(self.starts, self.items, self.correlations, rows, self._for_each_item(np.int32))

    def _for_each_item(self, dtype: DTypeLike = np.float32) -> Any:
        # NumPy's zeros, unlike a kernel's, cost nothing where they are not touched.
        return np.zeros(len(self.starts) - 1, dtype)


@kernel
def _among(starts: Ints, items: Ints, values: Floats, rows: Ints, places: Ints) -> Floats:
    found = np.zeros((len(rows), len(rows) + 1), np.float32)  # the first column takes all other items
    for place, row in enumerate(rows):
        places[row] = place + 1
    for place, row in enumerate(rows):
        for n in range(starts[row], starts[row + 1]):
            found[place, places[items[n]]] = values[n]
    return found[:, 1:]


@kernel
def _scores(
    starts: Ints, items: Ints, strengths: Floats, rated: Ints, weights: Floats, scores: Floats
) -> Floats:
    for position, item in enumerate(rated):
        weight = np.float32(weights[position])
        for n in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
            scores[np.uint32(items[n])] += weight * strengths[n]
    for item in rated:
        scores[item] = 0
    bits, largest = scores.view(np.int32), np.int32(0)
    for item in range(len(bits)):  # as integers, because a maximum of floats is not vectorised
        largest = max(largest, np.int32(bits[item] & 0x7FFFFFFF))
    if largest > 0:
        scores *= np.float32(1) / np.int32(largest).view(np.float32)
    return scores


@kernel
def _joined(starts: Ints, items: Ints, rows: Ints) -> Ints:
    joined, end = np.empty((starts[rows + 1] - starts[rows]).sum(), np.int64), 0
    for row in rows:
        for item in items[starts[row] : starts[row + 1]]:
            joined[end] = item
            end += 1
    return joined


@kernel
def _largest(starts: Ints, items: Ints, entries: Floats, rows: Ints, largest: Floats) -> Floats:
    for row in rows:
        for n in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            item = np.uint32(items[n])  # unsigned: no check for negative indices
            largest[item] = max(largest[item], entries[n])
    return largest


@kernel
def _strongest(
    starts: Ints, items: Ints, strengths: Floats, rated: Ints, others: Ints, most: int, rows: Ints
) -> tuple[Ints, Floats]:
    for row, item in enumerate(others):
        if item < len(rows):
            rows[item] = row + 1
    sources, found = np.zeros((len(others), most), np.int64), np.zeros((len(others), most), np.float32)
    for source in rated:
        for n in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
            row, place = rows[np.uint32(items[n])] - 1, most - 1
            if row >= 0 and strengths[n] > found[row, place]:
                while place > 0 and strengths[n] > found[row, place - 1]:
                    sources[row, place], found[row, place] = sources[row, place - 1], found[row, place - 1]
                    place -= 1
                sources[row, place], found[row, place] = source, strengths[n]
    return sources, found
