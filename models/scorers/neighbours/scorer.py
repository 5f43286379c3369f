"""Item-based collaborative filtering: how near an item is to the history's, and how much they lift it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress, between, workspace
from models.compute.jit import kernel
from models.compute.lanes import fetch
from models.compute.table import MOST_SOURCES, Sets, read_until
from models.compute.top import move_best_first
from models.data.catalog import Catalog
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import SHORTLIST, Feature, Links, Scorer
from models.scorers.neighbours.pairs import Neighbours, find_neighbours

# A sum reads about so many entries: all of a few rows, and of many rows only the strongest of each.
MOST_READ = 5_000
_BESTSELLERS, _CROWDED = 50, 0.05  # where such a share of people has each, focus has half its strength
_FOCUS_ITEMS = 1.3  # so many further items halve it
_FULL_LIFT = 3.0  # more would only put the obscure before the well-loved of the same kind
_BY_NEARNESS, _BY_CORRELATION = 3, 2  # their turns among the proposals

# Σ weight × these, over the history. The first two bring proposals.
_NEAR, _CUBED, _CORRELATION, _EXCESS = range(4)
_Rows = tuple[Ints, Ints, Floats, Floats]  # the fields of `Neighbours`
_Sums = tuple[Ints, Ints, Floats]  # where each history's start, the items that it touches, and [item, sum]


@dataclass(frozen=True, eq=False)
class NeighbourScorer(Scorer):
    """`closeness` and `aversion` come from Σ weight × similarity over the history, scaled to lie within ±1.

    The first is its positive part. The second is its negative part times the cube of the share of dislikes.
    That weight is fixed, so that no fit can answer five dislikes with more of the same.

    `correlation` is Σ weight × phi coefficient / √items, and `lift` the log of the mean P(j | i) / P(j).
    Whoever has read a lot has read the bestsellers, so examples always speak for those. Someone who opens a
    cookbook wants cookbooks. So `focus` adds lift that no fit can take back, and fades as the history grows.
    """

    name = "neighbours"
    provides = (
        Feature("closeness", 1.2, (0.5, 6.0), for_responses=0.25, for_carts=4.0),
        Feature("correlation", 0.5, for_responses=0, for_complements=4.0),
        Feature("lift", 0.2, for_responses=0),
        Feature("focus", 0.5, for_events=0.6, for_responses=0.3, is_fixed=True),
        Feature("aversion", 3.0, is_fixed=True, for_strangers=3.0),
    )
    turns = _BY_NEARNESS + _BY_CORRELATION
    is_personal = True

    table: Neighbours
    people_shares: Floats

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(data.shared(neighbours_of), data.people_shares)

    def sums(self, query: Query) -> _Sums:
        own = query.summary
        return _sums(
            self._rows, own.sets(own.weights), self._of_items, workspace(len(self.people_shares)).slots
        )

    def features(self, query: Query, items: Ints) -> Floats:
        own, slots = query.summary, workspace(len(self.table.starts)).slots
        return _features(
            query.shared(self.sums), own.sets(own.weights), own.sizes, items, self._of_items, slots
        )

    def links(self, summary: Summary, items: Ints) -> Links:
        weights, slots = summary.weights, workspace(len(self.people_shares)).slots
        return _links(self._rows, summary.items, weights, items, self._of_items, slots), weights[:, None]

    def propose(self, query: Query, eligible: Mask) -> Ints:
        return _proposals(query.shared(self.sums), eligible, query.is_cart, workspace(len(eligible)).slots)

    def likeness(self, catalog: Catalog, rows: Ints) -> tuple[Ints, Floats]:
        places = np.flatnonzero(rows < self.item_count)
        return places, between(self.table.correlations_between(rows[places], rows[places]), 0.35, 0.65)

    @cached_property
    def _rows(self) -> _Rows:
        return self.table.starts, self.table.items, self.table.strengths, self.table.correlations

    @cached_property
    def _of_items(self) -> Floats:
        """[item, its odds or its strength of focus]

        P(j | i) / P(j) − 1 is the phi coefficient times the odds of both items. The strength, from 0 to 1, is
        most after a rare item, and where bestsellers could crowd out the rest.
        """
        odds = np.sqrt((1 - self.people_shares) / (self.people_shares + np.float32(1e-6)))
        usual = float(np.sort(self.people_shares)[-_BESTSELLERS:].mean())
        rarity = (1 + 3 * self.people_shares / (usual + 1e-9)) ** -0.5  # half for a bestseller
        return np.column_stack([odds, rarity * usual**2 / (usual**2 + _CROWDED**2)]).astype(np.float32)


def neighbours_of(data: Dataset) -> Neighbours:
    return find_neighbours(data.feedback)


@kernel
def _sums(table: _Rows, sets: Sets, of_items: Floats, slots: Ints) -> _Sums:
    """`slots` take each item's place among those touched, plus one."""
    (starts, columns, strengths, correlations), (set_starts, rows, weights) = table, sets
    ends, firsts, room = np.empty(len(rows), np.int64), np.zeros(len(set_starts), np.int64), 1
    for own in range(len(set_starts) - 1):
        first, last, read = set_starts[own], set_starts[own + 1], 0
        for at, end in enumerate(
            read_until(starts, columns, rows[first:last], weights[first:last], MOST_READ)
        ):
            ends[first + at], read = end, read + end - starts[rows[first + at]]
        room += min(read, len(of_items))
    touched, sums, count = np.empty(room, np.int32), np.zeros((room, 4), np.float32), np.uint64(0)
    for own in range(len(set_starts) - 1):
        for at in range(set_starts[own], set_starts[own + 1]):
            fetch(strengths, starts[rows[at]], ends[at])
            fetch(correlations, starts[rows[at]], ends[at])
        for at in range(set_starts[own], set_starts[own + 1]):
            weight, odds = weights[at], of_items[rows[at], 0]
            for n in range(np.uint64(starts[rows[at]]), np.uint64(ends[at])):  # without a branch
                column, phi = np.uint32(columns[n]), correlations[n]
                slot = np.uint64(slots[column])
                touched[count] = column
                count += np.uint64(slot == 0)
                slot = slot or count
                slots[column], slot = slot, slot - np.uint64(1)
                sums[slot, _NEAR] += weight * strengths[n]
                sums[slot, _CUBED] += weight * (phi * phi * phi)
                sums[slot, _CORRELATION] += weight * phi
                sums[slot, _EXCESS] += weight * (phi * odds)
        for n in range(np.uint64(firsts[own]), count):
            slots[np.uint32(touched[n])] = 0
        firsts[own + 1] = count
    return firsts, touched, sums


@kernel
def _proposals(found: _Sums, eligible: Mask, is_cart: bool, is_taken: Ints) -> Ints:
    """The nearest items take turns with those that correlate most. A cart goes by nearness alone."""
    firsts, touched, sums = found
    chosen = np.full((len(firsts) - 1, SHORTLIST), -1, np.int32)
    for own in range(len(chosen)):
        size = firsts[own + 1] - firsts[own]
        items = np.empty((2, size), np.int32)
        scores = np.empty((2, size), np.float32)
        counts = np.zeros(2, np.int64)
        for kind in range(1 if is_cart else 2):
            kept = np.uint64(0)
            for n in range(np.uint64(firsts[own]), np.uint64(firsts[own + 1])):
                items[kind, kept], scores[kind, kept] = touched[n], sums[n, kind]
                kept += np.uint64(eligible[np.uint32(touched[n])] & (sums[n, kind] > 0))
            counts[kind] = move_best_first(scores[kind], items[kind], np.int64(kept), SHORTLIST // (kind + 1))
        places, count = np.zeros(2, np.int64), 0
        while count < SHORTLIST and (places[0] < counts[0] or places[1] < counts[1]):
            kind = 1 if count % (_BY_NEARNESS + _BY_CORRELATION) >= _BY_NEARNESS else 0
            kind = kind if places[kind] < counts[kind] else 1 - kind
            item = items[kind, places[kind]]
            chosen[own, count] = -1 if is_taken[item] else item
            places[kind], count, is_taken[item] = places[kind] + 1, count + 1 - is_taken[item], 1
        for n in range(count):
            is_taken[chosen[own, n]] = 0
    return chosen


@kernel
def _features(found: _Sums, sets: Sets, sizes: Floats, places: Ints, of_items: Floats, slots: Ints) -> Floats:
    (firsts, touched, sums), (starts, items, weights), one = found, sets, np.float32(1)
    features = np.zeros((5, len(places), places.shape[1]), np.float32)
    for own in range(len(places)):
        size, focus, dislikes, largest = max(sizes[own, 0], one), 0.0, 0, np.float32(1e-30)
        for n in range(np.uint64(firsts[own]), np.uint64(firsts[own + 1])):
            slots[np.uint32(touched[n])] = n + np.uint64(1)
        for at in range(starts[own], starts[own + 1]):  # the history's own items are not near to it
            focus += of_items[items[at], 1] * (weights[at] != 0)
            dislikes += weights[at] < 0
            slots[items[at]] *= -1
        for n in range(np.uint64(firsts[own]), np.uint64(firsts[own + 1])):
            nearness = abs(sums[n, _NEAR])
            if nearness > largest and slots[touched[n]] > 0:
                largest = nearness
        focus /= size * (1 + ((size - 1) / _FOCUS_ITEMS) ** 2)
        for n in range(places.shape[1]):
            slot = slots[places[own, n]]
            if slot:
                near, slot = sums[abs(slot) - 1, _NEAR] / largest * (slot > 0), abs(slot) - 1
                lift = np.log(one + max(sums[slot, _EXCESS] * of_items[places[own, n], 0] / size, one - one))
                features[0, own, n] = max(near, 0)
                features[1, own, n] = sums[slot, _CORRELATION] / np.sqrt(size)
                features[2, own, n], features[3, own, n] = lift, focus * min(lift, _FULL_LIFT)
                features[4, own, n] = min(near, 0) * (dislikes / size) ** 3
        for n in range(np.uint64(firsts[own]), np.uint64(firsts[own + 1])):
            slots[np.uint32(touched[n])] = 0
    return features


@kernel
def _links(table: _Rows, rows: Ints, weights: Floats, places: Ints, of_items: Floats, slots: Ints) -> Floats:
    starts, columns, strengths, correlations = table
    found = np.zeros((3, len(places), min(len(rows), MOST_SOURCES)), np.float32)
    ends = read_until(starts, columns, rows, weights, MOST_READ)
    for slot, place in enumerate(places):
        slots[place] = slot + 1
    for at in range(found.shape[2]):
        for n in range(np.uint64(starts[rows[at]]), np.uint64(ends[at])):
            slot = slots[np.uint32(columns[n])] - 1
            if slot >= 0:
                found[0, slot, at], found[1, slot, at] = strengths[n], correlations[n]
                found[2, slot, at] = correlations[n] * of_items[rows[at], 0]
    for place in places:
        slots[place] = 0
    return found
