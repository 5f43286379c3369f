"""How alike an item and the history are in their titles, and in their categories."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.scorers.events.base import by_weighting
from models.scorers.events.tables import TableScorer
from models.sequence.data import EventData
from models.sequence.visits import MOST_READ, Visits


@dataclass(frozen=True, eq=False)
class TermScorer(TableScorer):
    """The cosine between an item's TF-IDF vector and the weighted sum of the history's."""

    def describe(self, visits: Visits, candidates: Ints) -> Floats:
        sums = np.zeros((self._term_count, 3), np.float32)
        return _cosines(*self.table, visits.starts, visits.items, visits.weights, candidates, sums)

    @cached_property
    def _term_count(self) -> int:
        return int(self.columns.max(initial=0)) + 1


class TitleScorer(TermScorer):
    name = "title_terms"
    features = by_weighting("title", 0.5, 1.0, 0.5)

    @classmethod
    def fit(cls, data: EventData) -> Self:
        return cls(*data.content.titles)


class CategoryTermScorer(TermScorer):
    name = "category_terms"
    features = by_weighting("category", 0.3, 0.5, 0.5)

    @classmethod
    def fit(cls, data: EventData) -> Self:
        return cls(*data.content.categories)


@kernel
def _cosines(
    starts: Ints,
    terms: Ints,
    values: Floats,
    visit_starts: Ints,
    items: Ints,
    weights: Floats,
    candidates: Ints,
    sums: Floats,  # zeros, as [term, weighting]
) -> Floats:
    cosines = np.zeros((len(candidates), candidates.shape[1], 3), np.float32)
    for visit in range(len(candidates) if len(terms) else 0):
        rows = range(visit_starts[visit], min(visit_starts[visit + 1], visit_starts[visit] + MOST_READ))
        for weighting in range(3):
            squares = 1e-12
            for row in rows:
                for n in range(starts[items[row]], starts[items[row] + 1]):
                    term = weights[row, weighting] * values[n]
                    squares += term * (2 * sums[terms[n], weighting] + term)
                    sums[terms[n], weighting] += term
            for slot in range(candidates.shape[1]):
                item, product = max(candidates[visit, slot], 0), np.float32(0)
                for n in range(starts[item], starts[item + 1]):
                    product += sums[terms[n], weighting] * values[n]
                cosines[visit, slot, weighting] = product / math.sqrt(squares)
        for row in rows:
            for n in range(starts[items[row]], starts[items[row] + 1]):
                sums[terms[n], 0] = sums[terms[n], 1] = sums[terms[n], 2] = 0
    return cosines
