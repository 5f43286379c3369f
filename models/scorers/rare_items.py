"""An item that few have seen has few neighbours of its own, so it borrows those nearest to it in text."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints
from models.compute.rows import sum_of_rows
from models.data.news import Placed
from models.scorers.base import Feature, Features, Scorer, UserState

_LEAST_WEIGHT = 0.01


@dataclass(frozen=True, eq=False)
class RareItemScorer(Scorer):
    """`borrowed` grows with the user's votes for a rare item's neighbours in text."""

    name = "rare_items"
    features = (Feature("borrowed", 1.0, (1.0, 1.0)),)

    slots: Ints  # each item's place in `rare`; one past the end for any other
    rare: Ints
    reliance: Floats  # on the texts, for each slot: less with each person who had the item
    starts: Ints  # with the next two: [item, slot] in compressed sparse rows
    columns: Ints
    weights: Floats

    @classmethod
    def of(cls, placed: Placed, people: Floats) -> Self:
        slots = np.full(len(people), len(placed.rows), np.int32)
        slots[placed.rows] = np.arange(len(placed.rows))
        near = sparse.csr_array(placed.near.T * placed.confidence)
        near.data[near.data < _LEAST_WEIGHT] = 0
        near.eliminate_zeros()
        reliance = np.append(6 / (people[placed.rows] + 2), 0).astype(np.float32)
        parts = near.indptr.astype(np.int32), near.indices.astype(np.int32), near.data.astype(np.float32)
        return cls(slots, placed.rows, reliance, *parts)

    def prepare(self, user: UserState) -> Floats:
        sums = sum_of_rows(
            self.starts, self.columns, self.weights, user.voters, user.votes, len(self.reliance)
        )
        found: Floats = self.reliance * np.log1p(5 * np.maximum(sums, 0))
        return found

    def score(self, user: UserState, items: Ints) -> Features:
        return {"borrowed": user.prepared(self).take(self.slots.take(items))}

    def propose(self, user: UserState) -> Ints:
        return self.rare[np.flatnonzero(user.prepared(self) > 1)]
