"""Order and co-occurrence: item-to-item tables, each read under the three weightings of the history."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints
from models.compute.jit import kernel
from models.compute.table import Table, row_size, strongest
from models.data.scale import Scale
from models.scorers.base import UserState
from models.scorers.events.base import EventScorer, by_weighting, visit_of
from models.sequence.data import EventData
from models.sequence.visits import MOST_READ, Visits

_PROPOSING = 5
_OF_TWO_HOPS, _OF_TITLES = 1.0, 0.1


@dataclass(frozen=True, eq=False)
class TableScorer(EventScorer):
    """A feature is log(1 + 100 Σ weight × S[item of the history, candidate])."""

    starts: Ints
    columns: Ints
    values: Floats

    @cached_property
    def table(self) -> Table:
        return Table(self.starts, self.columns, self.values)

    @property
    def item_count(self) -> int:
        return self.table.row_count

    def to_arrays(self) -> Arrays:
        """At half the size. Three digits are as many as the values deserve."""
        columns = self.columns.astype(np.min_scalar_type(self.columns.max(initial=0)))
        return {"starts": self.starts, "columns": columns, "values": self.values.astype(np.float16)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        return cls(arrays["starts"], arrays["columns"].astype(np.int32), arrays["values"].astype(np.float32))

    def describe(self, visits: Visits, candidates: Ints) -> Floats:
        return np.log1p(100 * self.read(visits, candidates))

    def read(self, visits: Visits, candidates: Ints) -> Floats:
        """The sums, as [visit, candidate, weighting]."""
        slots = np.zeros(self.item_count + 1, np.int32)
        return _read(*self.table, visits.starts, visits.items, visits.weights, candidates, slots)


class FollowsScorer(TableScorer):
    name = "follows"
    features = by_weighting(name, 0.3, 0.3, 0.1)

    @classmethod
    def fit(cls, data: EventData) -> Self:
        return cls(*data.pairs.follows)


class PrecedesScorer(TableScorer):
    name = "precedes"
    features = by_weighting(name, 0.1, 0.1, 0.0)

    @classmethod
    def fit(cls, data: EventData) -> Self:
        return cls(*data.pairs.precedes)


class TogetherScorer(TableScorer):
    name = "together"
    features = by_weighting(name, 0.0, 0.2, 0.3)

    @classmethod
    def fit(cls, data: EventData) -> Self:
        return cls(*data.pairs.together)


class RelatedScorer(TableScorer):
    """The sum of follows, precedes, together, two hops and similar titles. It proposes the shortlist."""

    name = "related"
    features = by_weighting(name, 0.1, 0.2, 0.1)

    @classmethod
    def fit(cls, data: EventData) -> Self:
        total = data.near.as_matrix() + _OF_TWO_HOPS * data.two_hops.as_matrix()
        total += _OF_TITLES * data.content.neighbours.as_matrix()
        return cls(*strongest(total, row_size(data.near.row_count)))

    def propose(self, user: UserState) -> Ints:
        newest = visit_of(user).items[:_PROPOSING] if len(user.history.events.items) else ()
        rows = [self.columns[self.starts[item] : self.starts[item + 1]] for item in newest]
        return np.concatenate([super().propose(user), *rows])


class TwoHopsScorer(TableScorer):
    name = "two_hops"
    features = by_weighting(name, 0.1, 0.2, 0.1)

    @classmethod
    def fit(cls, data: EventData) -> Self:
        return cls(*data.two_hops)


@kernel
def _read(
    starts: Ints,
    columns: Ints,
    values: Floats,
    visit_starts: Ints,
    items: Ints,
    weights: Floats,
    candidates: Ints,
    slots: Ints,  # zeros, and one more for the candidate -1
) -> Floats:
    sums = np.zeros((len(candidates), candidates.shape[1], 3), np.float32)
    for visit in range(len(candidates)):
        for slot in range(candidates.shape[1]):
            slots[candidates[visit, slot]] = slot + 1
        for row in range(visit_starts[visit], min(visit_starts[visit + 1], visit_starts[visit] + MOST_READ)):
            for n in range(starts[items[row]], starts[items[row] + 1]):
                slot = slots[np.uint32(columns[n])]
                if slot:
                    for weighting in range(3):
                        sums[visit, slot - 1, weighting] += weights[row, weighting] * values[n]
        for item in candidates[visit]:
            slots[item] = 0
    return sums
