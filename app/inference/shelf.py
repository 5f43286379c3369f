"""The catalogue in memory, indexed so that no request has to scan it."""

import gc
import json
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Text, cast, select

from app.catalog.tables import items
from app.inference.categories import CategoryIndex
from app.inference.lookup import Lookup
from models.data.vocabulary import UNKNOWN, Vocabulary

_CARDS_AT_ONCE = 2_000
_MANY_IDS = 100
_MANY_ITEMS = 100_000  # with far fewer, the vocabulary stays in the cache and is quicker than a `Lookup`


class Card(NamedTuple):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: tuple[str, ...]
    listed: bool  # neither hidden nor deleted


class Filters(NamedTuple):
    """None is no restriction, whereas an empty set lets nothing through."""

    candidates: frozenset[str] | None = None
    categories: frozenset[str] | None = None
    exclude: frozenset[str] = frozenset()

    def without(self, ids: Iterable[str]) -> "Filters":
        return Filters(self.candidates, self.categories, self.exclude.union(ids))

    def allow(self, card: Card) -> bool:
        return (
            card.listed
            and card.item not in self.exclude
            and (self.candidates is None or card.item in self.candidates)
            and (self.categories is None or not self.categories.isdisjoint(card.categories))
        )


_NO_FILTERS = Filters()


def read_cards(connection: Connection, after_revision: int) -> list[Card]:
    row = items.c
    as_text = cast(row.categories, Text)
    query = select(row.id, row.title, row.subtitle, row.url, row.image_url, row.hidden, row.deleted, as_text)
    query = query.where(row.revision > after_revision)
    parse = cache(lambda text: tuple(json.loads(text)))  # items with the same categories share them
    cards: list[Card] = []
    for rows in connection.execute(query.execution_options(yield_per=_CARDS_AT_ONCE)).partitions():
        cards += [
            Card(item, title, subtitle, url, image_url, parse(categories), not (hidden or deleted))
            for item, title, subtitle, url, image_url, hidden, deleted, categories in rows
        ]
        if len(rows) == _CARDS_AT_ONCE:
            # Or each full collection of garbage would visit every card, while all requests wait.
            gc.collect(generation=1)
            gc.freeze()
    return cards


@dataclass(frozen=True)
class Shelf:
    """Every item has a row: first those of the model, by position, then the newcomers as they came.

    No array is changed in place. `cards` and the newcomers' rows are shared with the shelves made from this
    one, since copying them would cost more than the change. They only grow, so a request that holds an
    older shelf still finds its items.
    """

    vocabulary: Vocabulary | None = None
    cards: dict[str, Card] = field(default_factory=dict)
    _listed: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, dtype=bool))
    _categories: CategoryIndex = field(default_factory=CategoryIndex)  # of listed rows
    _new_ids: list[str] = field(default_factory=list)
    _new_rows: dict[str, int] = field(default_factory=dict)
    _new_by_id: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    _lookup: Lookup | None = None

    @classmethod
    def of(cls, vocabulary: Vocabulary | None, cards: Sequence[Card]) -> "Shelf":
        return cls(cards={card.item: card for card in cards}).indexed_for(vocabulary)

    def indexed_for(self, vocabulary: Vocabulary | None) -> "Shelf":
        """The same cards, with every index built anew."""
        lookup = Lookup(vocabulary) if vocabulary and len(vocabulary) >= _MANY_ITEMS else None
        empty = Shelf(vocabulary, self.cards, np.zeros(len(vocabulary or ()), dtype=bool), _lookup=lookup)
        return empty._indexed(list(self.cards.values()), [True] * len(self.cards))

    def updated(self, changed: Sequence[Card]) -> "Shelf":
        """A shelf with these cards added or replaced."""
        moved = [_filed_under(card) != _filed_under(self.cards.get(card.item)) for card in changed]
        shelf = self._indexed(changed, moved)
        self.cards.update((card.item, card) for card in changed)
        return shelf

    def eligible(self, filters: Filters) -> NDArray[np.bool_]:
        """Which of the model's items are listed and pass the filters. Callers must not change it."""
        return self._mask(filters)[: self._known]

    def newcomers(self, filters: Filters) -> Iterator[str]:
        """The listed items that pass the filters but are unknown to the model, lazily and by id."""
        return map(self._new_id, self._newcomer_rows(filters))

    def shuffled_newcomers(self, filters: Filters, random: np.random.Generator) -> Iterator[str]:
        """The same items as `newcomers`, lazily and in random order."""
        rows = self._newcomer_rows(filters)
        return (self._new_id(rows[place]) for place in _shuffled(len(rows), random))

    def categories_of(self, item: str) -> tuple[str, ...]:
        card = self.cards.get(item)
        return () if card is None else card.categories

    def unknown_categories(self, names: Collection[str]) -> list[str]:
        """Those that no listed item has, sorted."""
        ordered = sorted(names)
        found = self._categories.has_rows(ordered)
        return [name for name, is_known in zip(ordered, found, strict=True) if not is_known]

    @property
    def _known(self) -> int:
        return len(self.vocabulary or ())

    def _new_id(self, row: int) -> str:
        return self._new_ids[row - self._known]

    def _indexed(self, cards: Sequence[Card], moved: Sequence[bool]) -> "Shelf":
        rows = self._places([card.item for card in cards])
        for place in np.flatnonzero(rows == UNKNOWN).tolist():
            item = cards[place].item
            if item not in self._new_rows:
                self._new_rows[item] = self._known + len(self._new_ids)
                self._new_ids.append(item)
            rows[place] = self._new_rows[item]
        size = self._known + len(self._new_ids)
        listed = np.pad(self._listed, (0, size - len(self._listed)))
        listed[rows] = [card.listed for card in cards]
        arrived = sorted(range(len(self._listed), size), key=self._new_id)
        places = [bisect_left(self._new_by_id, self._new_id(row), key=self._new_id) for row in arrived]
        filed = [_filed_under(card) for card, has_moved in zip(cards, moved, strict=True) if has_moved]
        return replace(
            self,
            _listed=listed,
            _categories=self._categories.with_rows(rows[np.flatnonzero(moved)].tolist(), filed),
            _new_by_id=np.insert(self._new_by_id, places, arrived) if arrived else self._new_by_id,
        )

    def _mask(self, filters: Filters) -> NDArray[np.bool_]:
        if filters == _NO_FILTERS:
            return self._listed
        if filters.categories is None:
            mask = self._listed.copy()
        else:
            mask = np.zeros_like(self._listed)
            mask[self._categories.rows(filters.categories)] = True
        if filters.candidates is not None:
            chosen = np.zeros_like(mask)
            chosen[self._rows(filters.candidates)] = True
            mask &= chosen
        if filters.exclude:
            mask[self._rows(filters.exclude)] = False
        return mask

    def _newcomer_rows(self, filters: Filters) -> NDArray[np.intp]:
        rows = self._new_by_id
        return rows[self._mask(filters)[rows]] if len(rows) else rows

    def _places(self, ids: Collection[str]) -> NDArray[np.integer]:
        return np.full(len(ids), UNKNOWN) if self.vocabulary is None else self.vocabulary.positions(ids)

    def _rows(self, ids: Collection[str]) -> NDArray[np.integer]:
        """Of those that have one, in no order."""
        is_many = self._lookup is not None and len(ids) > _MANY_IDS
        rows = self._lookup.places(ids) if self._lookup and is_many else self._places(ids)
        if len(self._new_by_id):
            new = np.array([self._new_rows[item] for item in ids if item in self._new_rows], dtype=np.intp)
            rows = np.concatenate([rows, new[new < len(self._listed)]])
        return rows.compress(rows != UNKNOWN)


def _filed_under(card: Card | None) -> tuple[str, ...]:
    return card.categories if card and card.listed else ()


def _shuffled(count: int, random: np.random.Generator) -> Iterator[int]:
    """A Fisher-Yates shuffle of range(count) that costs only as much as is taken from it."""
    moved: dict[int, int] = {}
    for last in reversed(range(count)):
        place = int(random.integers(last + 1))
        yield moved.get(place, place)
        moved[place] = moved.get(last, last)
