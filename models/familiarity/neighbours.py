"""For each item, those that the same people rate and like. `pairs` finds them."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.compute.jit import kernel


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Item i's neighbours are at `starts[i]:starts[i + 1]`, in the order of their positions."""

    starts: Ints
    items: Ints
    strengths: Floats
    correlations: Floats  # of having rated the two, at least 0

    def scores(self, rated: Ints, weights: Floats) -> Floats:
        """Σ_i weights[i] S[i,j] for every item j but the rated ones, scaled to lie within ±1."""
        return _scores(self.starts, self.items, self.strengths, rated, weights.astype(np.float32))

    def strongest(self, rated: Ints, others: Ints, most: int) -> tuple[Ints, Floats]:
        """The rated items with the highest S to each of the distinct `others`, and that S.

        Both are [other, place], strongest first. A place that is not filled has strength 0.
        """
        return _strongest(self.starts, self.items, self.strengths, rated, others, most)

    def overlap(self, asked: Ints, others: Ints) -> Floats:
        """For each of `others`, its largest correlation with any of `asked`."""
        largest: Floats = _look_up(self.starts, self.items, self.correlations, asked, others).max(
            0, initial=0
        )
        return largest


@kernel
def _scores(starts: Ints, items: Ints, strengths: Floats, rated: Ints, weights: Floats) -> Floats:
    scores = np.zeros(len(starts) - 1, np.float32)
    for position, item in enumerate(rated):
        for n in range(starts[item], starts[item + 1]):
            scores[items[n]] += weights[position] * strengths[n]
    scores[rated] = 0
    largest = np.float32(0)
    for score in scores:
        largest = max(largest, abs(score))
    if largest > 0:
        scores /= largest
    return scores


@kernel
def _look_up(starts: Ints, items: Ints, entries: Floats, rows: Ints, columns: Ints) -> Floats:
    table = np.zeros((len(rows), len(columns)), np.float32)
    for r, row in enumerate(rows):
        own = items[starts[row] : starts[row + 1]]
        for c, column in enumerate(columns):
            place = np.searchsorted(own, column)
            if place < len(own) and own[place] == column:
                table[r, c] = entries[starts[row] + place]
    return table


@kernel
def _strongest(
    starts: Ints, items: Ints, strengths: Floats, rated: Ints, others: Ints, most: int
) -> tuple[Ints, Floats]:
    rows = np.full(len(starts) - 1, -1, np.int32)
    rows[others] = np.arange(len(others))
    sources, found = np.zeros((len(others), most), np.int64), np.zeros((len(others), most), np.float32)
    for source in rated:
        for n in range(starts[source], starts[source + 1]):
            row, place = rows[items[n]], most - 1
            if row >= 0 and strengths[n] > found[row, place]:
                while place > 0 and strengths[n] > found[row, place - 1]:
                    sources[row, place], found[row, place] = sources[row, place - 1], found[row, place - 1]
                    place -= 1
                sources[row, place], found[row, place] = source, strengths[n]
    return sources, found
