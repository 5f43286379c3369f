"""Order and co-occurrence: item-to-item tables from the log, each read over three spans of the history."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.table import Table, product, row_size, strongest
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import SHORTLIST, Scorer, by_span
from models.scorers.sequence.pairs import find_pairs, near_items
from models.scorers.terms import title_neighbours

_FIRST_HOP = 30
_OF_TITLES = 0.1


@dataclass(frozen=True, eq=False)
class TableScorer(Scorer):
    """A feature is log(1 + 100 Σ weight × S[item of the history, candidate])."""

    table: Table

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        return cls(cls.build(data).rounded()) if len(data.log) else None

    @classmethod
    def build(cls, data: Dataset) -> Table:
        table: Table = getattr(data.shared(find_pairs), cls.name)
        return table

    def features(self, query: Query, items: Ints) -> Floats:
        return np.log1p(100 * self.sums(query.summary, items))

    def sums(self, summary: Summary, items: Ints) -> Floats:
        return self.table.sums_at(summary.sets(summary.by_span), items)


class FollowsScorer(TableScorer):
    name = "follows"
    provides = by_span(name, 0.3, 0.3, 0.1)


class PrecedesScorer(TableScorer):
    name = "precedes"
    provides = by_span(name, 0.1, 0.1, 0.0)


class TogetherScorer(TableScorer):
    name = "together"
    provides = by_span(name, 0.0, 0.1, 0.1)


class TwoHopsScorer(TableScorer):
    name = "two_hops"
    provides = by_span(name, 0.1, 0.2, 0.1)

    @classmethod
    def build(cls, data: Dataset) -> Table:
        return data.shared(_two_hops)


class RelatedScorer(TableScorer):
    """The sum of the other tables, and of similar titles as far as the log knows the item."""

    name = "related"
    provides = by_span(name, 0.1, 0.2, 0.1, for_carts=2.0)
    turns = 8

    @classmethod
    def build(cls, data: Dataset) -> Table:
        titles = sparse.diags_array(data.in_log) @ data.described.shared(title_neighbours).as_matrix()
        total = data.shared(near_items).as_matrix() + data.shared(_two_hops).as_matrix() + _OF_TITLES * titles
        return strongest(total, row_size(len(data.items)))

    def propose(self, query: Query, eligible: Mask) -> Ints:
        own = query.summary
        return self.table.best_sums(own.sets(own.by_span.sum(axis=1)), eligible, SHORTLIST)


def _two_hops(data: Dataset) -> Table:
    """Where a random walk over the nearest items is after two steps."""
    nearest = data.shared(near_items).cut(_FIRST_HOP).as_matrix()
    hop = Table.of(sparse.diags_array(data.in_log / (nearest.sum(axis=1) + 1e-9)) @ nearest)
    return product(hop, hop, row_size(hop.item_count))
