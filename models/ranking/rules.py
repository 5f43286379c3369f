"""An owner's rules. A place depends only on those above it, so pages neither overlap nor skip."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask, between
from models.data.catalog import Catalog
from models.ranking.candidates import without
from models.ranking.order import NOTHING, Order, Ranked, joined
from models.ranking.ranker import Ranker

RUN = 10
DEPTH = 1_000  # further down, the list goes on by score alone

_POOL, _PLACES_PER_POOL = 100, 40
_SINGLE_SEARCHES, _RESERVE = 3, 10_000
_OF_KIND = 0.5  # two items that are only of one kind are so much alike
_FULL_MARKDOWN = 6.0  # the log of the factor for an exact likeness, at a variety of 1

Likeness = Callable[[Ints], Floats]  # of each two of these rows, from 0 to 1


class Limits(Protocol):
    """How many entries of a run may have each value of some attributes."""

    def values_of(self, row: int) -> frozenset[Hashable]: ...

    def limit(self, value: Hashable) -> int: ...

    def having(self, values: Collection[Hashable]) -> Mask: ...


@dataclass(frozen=True)
class Rules:
    boosts: Sequence[tuple[Mask, float]] = ()
    pins: Mapping[int, int] = field(default_factory=dict)  # rows, by their places from 0
    limits: Limits | None = None
    variety: float = 0.0
    taken: Ints = field(default_factory=lambda: NO_ROWS)  # by the other lists of a page
    markdowns: Ranked = NOTHING  # by rotation

    def applied_to(self, order: Order) -> Order:
        """With the rules that go by an item alone."""
        if not (self.boosts or len(self.taken) or len(self.markdowns.items)):
            return order
        left = without(order.left, self.taken) if len(self.taken) else order.left
        return replace(order, left=left, boosts=self.boosts, markdowns=self.markdowns)


NO_RULES = Rules()


def ruled_page(order: Order, rules: Rules, likeness: Likeness, n: int, offset: int) -> Ranked:
    order = rules.applied_to(order)
    if not (rules.pins or rules.limits or rules.variety):
        return order.page(n, offset)
    arranged = _Arrangement(order, rules, likeness)
    placed = arranged.first(min(offset + n, DEPTH))
    shown = placed.part(slice(offset, None))
    if len(placed.items) < DEPTH or offset + n <= DEPTH:
        return shown
    return joined(shown, order.page(n - len(shown.items), max(offset - DEPTH, 0), arranged.left))


class _Arrangement:
    """Greedy: the best item that keeps the limits, after a markdown as in maximal marginal relevance."""

    def __init__(self, order: Order, rules: Rules, likeness: Likeness) -> None:
        self._order, self._rules, self._likeness = order, rules, likeness
        self.left = order.left.copy()
        self._pins: dict[int, int] = {}
        for place, row in sorted(rules.pins.items()):
            if self.left[row]:
                self._pins[place], self.left[order.with_siblings([row])] = row, False
        self._pin_scores: dict[int, float] = {}
        if self._pins:
            only = np.zeros_like(self.left)
            only[list(self._pins.values())] = True
            pinned = order.page(len(self._pins), 0, only)
            self._pin_scores = dict(zip(pinned.items.tolist(), pinned.scores.tolist(), strict=True))
        self._items: list[int] = []
        self._scores: list[float] = []
        self._pool, self._pooled_at = joined(), -_PLACES_PER_POOL
        self._alike: Floats = np.zeros((0, 0))
        self._exhausted: list[set[Hashable]] = []  # no item that is left is free of all these values
        self._searches, self._reserve = 0, joined()

    def first(self, count: int) -> Ranked:
        while (place := len(self._items)) < count:
            if place - self._pooled_at >= _PLACES_PER_POOL:
                self._pooled_at = place
                self._fill_pool(self._order.page(_POOL, 0, self.left))
            if place in self._pins or (chosen := self._choose()) is None:
                if not self._pins:
                    break
                row = self._pins.pop(min(self._pins))  # where the others run out, pins move up
                chosen = row, self._pin_scores.get(row, -np.inf)
            self._items.append(chosen[0])
            self._scores.append(chosen[1])
            self.left[self._order.with_siblings(chosen[:1])] = False
        return Ranked(np.array(self._items, np.int64), np.array(self._scores))

    def _fill_pool(self, pool: Ranked) -> None:
        self._pool = pool
        if self._rules.variety:
            rows = np.unique(np.array([*pool.items, *self._items[-RUN:], *self._pins.values()], np.int64))
            self._alike_rows, self._alike = rows, self._likeness(rows)

    def _choose(self) -> tuple[int, float] | None:
        limits, full = self._rules.limits, self._full_values()
        items, scores = self._marked_down()
        if not len(items):
            return None
        if limits is None or not full:
            return items[0], scores[0]
        for item, score in zip(items, scores, strict=True):
            if full.isdisjoint(limits.values_of(item)):
                return item, score
        if not any(each <= full for each in self._exhausted):
            if len((more := self._best_of(self.left & ~limits.having(full))).items):
                self._fill_pool(joined(self._pool, more))
                items, scores = self._marked_down()
                item = int(more.items[0])
                self._pool = self._pool.part(slice(-1))  # it must stay the head of the order
                return item, scores[items.index(item)]
            self._exhausted.append(full)
        return items[0], scores[0]

    def _best_of(self, allowed: Mask) -> Ranked:
        """Where the pool often falls short, a long list is scored once and then searched."""
        self._searches += 1
        if self._searches == _SINGLE_SEARCHES + 1:
            self._reserve = self._order.page(_RESERVE, 0, self.left)
        found = self._reserve.part(np.flatnonzero(allowed[self._reserve.items])[:1])
        return found if len(found.items) or not allowed.any() else self._order.page(1, 0, allowed)

    def _marked_down(self) -> tuple[list[int], list[float]]:
        """What is left of the pool, the best first."""
        items, scores = self._pool.part(np.flatnonzero(self.left[self._pool.items]))
        if self._rules.variety and self._items and len(items):
            own, above = (self._alike_rows.searchsorted(each) for each in (items, self._items[-RUN:]))
            logs = -_FULL_MARKDOWN * self._rules.variety * self._alike[above][:, own].max(axis=0)
            scores = scores + logs
            order = np.argsort(-scores, kind="stable")
            items, scores = items[order], scores[order]
        return items.tolist(), scores.tolist()

    def _full_values(self) -> set[Hashable]:
        """The values that have reached their limit in a run through the next place, coming pins included."""
        if (limits := self._rules.limits) is None:
            return set()
        place, full = len(self._items), set()
        for end in [place, *(each for each in self._pins if each < place + RUN)]:
            rows = self._items[max(end + 1 - RUN, 0) :] + [row for at, row in self._pins.items() if at <= end]
            counts = Counter(value for row in rows for value in limits.values_of(row))
            full |= {value for value, count in counts.items() if count >= limits.limit(value)}
        return full


def item_likeness(ranker: Ranker, catalog: Catalog, rows: Ints) -> Floats:
    """For variety: how alike each two rows are, from 0 to 1 for two of one series or product."""
    if catalog.products is None:
        return _likeness(ranker, catalog, rows)
    sources, inverse = np.unique(catalog.products.sources[rows], return_inverse=True)
    alike: Floats = _likeness(ranker, catalog, sources)[inverse][:, inverse]
    alike[inverse[:, None] == inverse] = 1
    return alike


def _likeness(ranker: Ranker, catalog: Catalog, rows: Ints) -> Floats:
    """Without a model, it goes by their categories."""
    if (embeddings := ranker.embeddings) is None:
        kinds = [frozenset(catalog.categories_of(item)) for item in catalog.ids_at(rows)]
        return np.array([[_OF_KIND * (bool(own) and own == other) for other in kinds] for own in kinds])
    is_trained = rows < len(embeddings.vectors)
    vectors = embeddings.directions(rows * is_trained) * is_trained[:, None]
    if (new_items := catalog.live.new_items) is not None:
        new, places = catalog.live.find_new_items(rows)
        vectors[new] = new_items.vectors[places]
    alike = _OF_KIND * between(vectors @ vectors.T, 0.7, 1.0)
    for some, found in filter(None, (each.likeness(catalog, rows) for each in ranker.scorers.values())):
        alike[some[:, None], some] = np.maximum(alike[some[:, None], some], found)
    return alike
