"""Item-based collaborative filtering: how near an item is to those of the history."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress, between
from models.data.catalog import Catalog
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.neighbours.pairs import Neighbours, find_neighbours


@dataclass(frozen=True, eq=False)
class NeighbourScorer(Scorer):
    """Both features come from Σ weight × similarity over the history, scaled to lie within ±1.

    `closeness` is its positive part. `aversion` is its negative part times the cube of the share of
    dislikes. That weight is fixed, so that no fit can answer five dislikes with more of the same.
    """

    name = "neighbours"
    provides = (
        Feature("closeness", 1.2, (0.5, 6.0), for_responses=0.25, for_carts=4.0),
        Feature("aversion", 3.0, is_fixed=True, for_strangers=3.0),
    )
    turns = 3

    table: Neighbours

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(data.shared(neighbours_of))

    def features(self, query: Query, items: Ints) -> list[Floats]:
        own = query.summary
        near = self.table.by_strength.scaled_sums_at(own.sets(own.weights), items)
        dislikes = own.totals(own.weights < 0) / np.maximum(query.sizes, 1)
        return [np.maximum(near, 0), np.minimum(near, 0) * dislikes**3]

    def sums(self, summary: Summary, items: Ints) -> Floats:
        return self.table.by_strength.sums_at(summary.sets(summary.weights[:, None]), items)

    def propose(self, query: Query, eligible: Mask) -> Ints:
        own = query.summary
        return self.table.by_strength.best_sums(own.sets(own.weights), eligible, SHORTLIST)

    def likeness(self, catalog: Catalog, rows: Ints) -> tuple[Ints, Floats]:
        places = np.flatnonzero(rows < self.item_count)
        return places, between(self.table.correlations_between(rows[places], rows[places]), 0.35, 0.65)


def neighbours_of(data: Dataset) -> Neighbours:
    return find_neighbours(data.feedback)
