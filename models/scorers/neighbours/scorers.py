"""Item-based collaborative filtering: how near an item is to the history's, and how much they lift it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress, between
from models.data.catalog import Catalog
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.neighbours.pairs import Neighbours, find_neighbours

_BESTSELLERS, _CROWDED = 50, 0.05  # where such a share of people has each, focus has half its strength
_PROPOSED = SHORTLIST // 2
_FOCUS_ITEMS = 1.3  # so many further items halve it
_FULL_LIFT = 3.0  # more would only put the obscure before the well-loved of the same kind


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


@dataclass(frozen=True, eq=False)
class LiftScorer(Scorer):
    """`correlation` is Σ weight × phi coefficient / √items, and `lift` the log of the mean P(j | i) / P(j).

    Whoever has read a lot has read the bestsellers, so examples always speak for those. Someone who opens a
    cookbook wants cookbooks. So `focus` adds lift that no fit can take back, and fades as the history grows.
    """

    name = "lift"
    provides = (
        Feature("correlation", 0.5, for_responses=0),
        Feature("lift", 0.2, for_responses=0),
        Feature("focus", 0.5, for_events=0.6, for_responses=0.3, is_fixed=True),
    )
    turns = 2

    table: Neighbours
    people_shares: Floats

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(data.shared(neighbours_of), data.people_shares)

    def features(self, query: Query, items: Ints) -> list[Floats]:
        own, sizes = query.summary, np.maximum(query.sizes, 1)
        correlation, excess = self.sums(own, items)
        strength = own.totals(self._strengths[own.items] * (own.weights != 0)) / sizes
        lift = np.log1p(np.maximum(excess * self._odds[items] / sizes, 0))
        focus = strength * np.minimum(lift, _FULL_LIFT) / (1 + ((sizes - 1) / _FOCUS_ITEMS) ** 2)
        return [correlation / np.sqrt(sizes), lift, focus]

    def sums(self, summary: Summary, items: Ints) -> Floats:
        weights = np.column_stack([summary.weights, summary.weights * self._odds[summary.items]])
        return self.table.by_correlation.sums_at(summary.sets(weights), items)

    def propose(self, query: Query, eligible: Mask) -> Ints:
        own = query.summary
        return self.table.by_correlation.best_sums(own.sets(own.weights), eligible, _PROPOSED, cubed=True)

    @cached_property
    def _odds(self) -> Floats:
        """P(j | i) / P(j) − 1 is the phi coefficient times this for both items."""
        odds: Floats = np.sqrt((1 - self.people_shares) / (self.people_shares + np.float32(1e-6)))
        return odds

    @cached_property
    def _strengths(self) -> Floats:
        """Of focus, from 0 to 1: most after a rare item, and where bestsellers could crowd out the rest."""
        usual = float(np.sort(self.people_shares)[-_BESTSELLERS:].mean())
        rarity: Floats = (1 + 3 * self.people_shares / (usual + 1e-9)) ** -0.5  # half for a bestseller
        return rarity * usual**2 / (usual**2 + _CROWDED**2)
