"""One request's order of the whole catalogue, from which pages and rules take what they need."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, find_sorted, lazy
from models.compute.top import best, first_eligible
from models.data.products import Products
from models.ranking.candidates import most_popular, without

_BOOSTED = 2_000  # the most popular of each boost are scored, however large the catalogue is
_SORTED, _LEAST_SORTED = 8, 256  # rows for each product that is wanted, and in all
_STEP_DOWN = 1e-6
_LARGEST_LOG = 80


class Ranked(NamedTuple):
    """Rows of the catalogue, best first. The scores of lists are logarithms."""

    items: Ints
    scores: Floats

    def part(self, places: slice | Ints | Mask) -> "Ranked":
        return Ranked(self.items[places], self.scores[places])

    def best(self, n: int | None = None) -> "Ranked":
        """The n best, by default all. Ties stay in their order."""
        return self.part(best(self.scores, len(self.items) if n is None else n))

    def factors(self) -> list[float]:
        """The scores as the API gives them: no longer logarithms."""
        return [math.exp(min(_LARGEST_LOG, each)) for each in self.scores.tolist()]

    def as_factors(self) -> "Ranked":
        return Ranked(self.items, np.array(self.factors()))

    def as_counts(self) -> "Ranked":
        """For scores that were counts, which come back without an error in their last digit."""
        return Ranked(self.items, self.as_factors().scores.astype(np.float32))


NOTHING = Ranked(np.empty(0, np.int64), np.empty(0))


def joined(*parts: Ranked) -> Ranked:
    return Ranked(*map(np.concatenate, zip(NOTHING, *parts, strict=True)))


class Tail(NamedTuple):
    """The items outside an order's head, which are scored only when a page needs them."""

    orders: Sequence[Ints] = ()  # those of trained and of new items, the most popular first
    scores: Callable[[Ints], Floats] = np.zeros_like  # of rows from one of them
    ceiling: float = -math.inf


@dataclass(eq=False)
class Order:
    """A sorted head, and a tail that is scored on demand.

    Of a large tail, the most popular are scored. The others follow in the order of their popularity.
    """

    left: Mask  # what the list may hold
    head: Ranked
    tail: Tail = field(default_factory=Tail)
    boosts: Sequence[tuple[Mask, float]] = ()
    products: Products | None = None  # if given, only the best row of each is listed
    markdowns: Ranked = NOTHING  # ascending rows, and what is added to each one's score
    is_sorted: bool = True  # whether the head is. One of a search may be too long to sort
    _kept: Ranked = NOTHING

    def page(self, n: int, offset: int = 0, among: Mask | None = None) -> Ranked:
        """n entries from `offset` on. `among` narrows what is left, and changes no score."""
        allowed, stop = self.left if among is None else among, offset + n
        if self.is_sorted and not (self.boosts or self.products or len(self.markdowns.items)):
            places = allowed.take(self.head.items).nonzero()[0]
            if 0 < stop <= len(places) and self.head.scores[places[stop - 1]] >= self.tail.ceiling:
                return self.head.part(places[offset:stop])
        is_allowed = allowed[self._head.items]
        found = self._best(self._head if is_allowed.all() else self._head.part(is_allowed), stop)
        least = found.scores[-1] if len(found.items) == stop else -math.inf
        if least >= self.tail.ceiling + sum(math.log(max(factor, 1)) for _, factor in self.boosts):
            return found.part(slice(offset, stop))
        rest = without(allowed, self.head.items)
        for order in self.tail.orders:
            favoured = (most_popular(order, rest & each, _BOOSTED) for each in self._favoured)
            rows = reduce(np.union1d, favoured, most_popular(order, rest))
            rest[rows] = False
            if least >= self.tail.ceiling:
                rows = rows[self._logs(rows) > 0]
            elif order is not self.tail.orders[0]:  # new items tie in the catalogue's order, which is by id
                rows = order[np.isin(order, rows)]
            if len(rows):
                found = self._best(
                    joined(found, Ranked(rows, self._tail_scores(rows) + self._logs(rows))), stop
                )
        if (missing := stop - len(found.items)) and rest.any():
            most = missing if self.products is None else len(rest)
            rows = np.concatenate([first_eligible(each, rest, most) for each in self.tail.orders])
            if self.products is not None:
                rows = np.append(found.items, rows)
                rows = rows[self.products.distinct(rows)[len(found.items) : stop]]
            scores = found.scores.min(initial=0) - _STEP_DOWN * np.arange(1, len(rows) + 1)
            found = joined(found, Ranked(rows, scores))
        return found.part(slice(offset, stop))

    def with_siblings(self, rows: Sequence[int]) -> Ints:
        """The rows that cannot be listed once these are."""
        own = np.array(rows, np.int64)
        return own if self.products is None else self.products.with_siblings(own)

    def _best(self, ranked: Ranked, n: int) -> Ranked:
        if self.products is None:
            return ranked.best(n)
        depth = max(_SORTED * n, _LEAST_SORTED)
        while len(places := self.products.distinct((top := ranked.best(depth)).items)) < n:
            if depth >= len(ranked.items):
                break
            depth *= _SORTED
        return top.part(places[:n])

    @lazy
    def _head(self) -> Ranked:
        if not (self.boosts or len(self.markdowns.items)):
            return self.head
        return Ranked(self.head.items, self.head.scores + self._logs(self.head.items))

    @lazy
    def _favoured(self) -> list[Mask]:
        """Where the best items may be that popularity would not bring: the boosted, and the not buried."""
        buried = [mask for mask, factor in self.boosts if factor < 1]
        boosted = [mask for mask, factor in self.boosts if factor > 1]
        return [*boosted, ~reduce(np.logical_or, buried)] if buried else boosted

    def _tail_scores(self, rows: Ints) -> Floats:
        """Rules ask for page after page, so the scores of the first rows that were needed are kept."""
        kept, scores = self._kept, np.full(len(rows), np.nan)
        own, places = find_sorted(rows, kept.items)
        scores[own] = kept.scores[places]
        if (is_missing := np.isnan(scores)).any():
            scores[is_missing] = self.tail.scores(rows[is_missing])
            self._kept = Ranked(np.sort(rows), scores[rows.argsort()]) if kept is NOTHING else kept
        return scores

    def _logs(self, rows: Ints) -> Floats:
        logs = np.zeros(len(rows))
        for mask, factor in self.boosts:
            logs += mask[rows] * math.log(factor)
        own, places = find_sorted(rows, self.markdowns.items)
        logs[own] += self.markdowns.scores[places]
        return logs
