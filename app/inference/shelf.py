"""The catalogue in memory, indexed so that no request has to scan it."""

import gc
import heapq
import json
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import accumulate, groupby
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Text, cast, select

from app.catalog.tables import items
from app.inference.lookup import Lookup
from models.data.vocabulary import Vocabulary

_NOWHERE = np.empty(0, dtype=np.intp)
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
    """The listed items: those that the model knows by position, and the newcomers by id.

    Both go by category, and every newcomer is also under None. No index is changed in place.
    `cards` is shared with the shelves made from this one, since copying it would cost more than the
    change; it never loses a key, so a request that holds an older shelf still finds its items.
    """

    vocabulary: Vocabulary | None = None
    cards: dict[str, Card] = field(default_factory=dict)
    _listed: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, dtype=bool))
    _positions: Mapping[str, NDArray[np.intp]] = field(default_factory=dict)
    _newcomers: Mapping[str | None, list[str]] = field(default_factory=dict)
    _lookup: Lookup | None = None

    @classmethod
    def of(cls, vocabulary: Vocabulary | None, cards: Sequence[Card]) -> "Shelf":
        return cls(cards={card.item: card for card in cards}).indexed_for(vocabulary)

    def indexed_for(self, vocabulary: Vocabulary | None) -> Self:
        """The same cards, with every index built anew."""
        listed = np.zeros(len(vocabulary or ()), dtype=bool)
        known: dict[str, array[int]] = defaultdict(partial(array, "q"))
        new: dict[str | None, list[str]] = defaultdict(list)
        for item, card in self.cards.items():
            if not card.listed:
                continue
            if vocabulary is not None and (place := vocabulary.find(item)) is not None:
                listed[place] = True
                for category in card.categories:
                    known[category].append(place)
            else:
                for key in {None, *card.categories}:
                    new[key].append(item)
        positions = {category: np.asarray(places, dtype=np.intp) for category, places in known.items()}
        newcomers = {key: sorted(ids) for key, ids in new.items()}
        lookup = Lookup(vocabulary) if vocabulary and len(vocabulary) >= _MANY_ITEMS else None
        return type(self)(vocabulary, self.cards, listed, positions, newcomers, lookup)

    def updated(self, changed: Sequence[Card]) -> "Shelf":
        """A shelf with these cards added or replaced. Only the categories they touch are rebuilt."""
        if not self.cards:
            return Shelf.of(self.vocabulary, changed)
        listed = self._listed.copy()
        known: dict[str, dict[int, bool]] = defaultdict(dict)
        new: dict[str | None, dict[str, bool]] = defaultdict(dict)
        places = self._places([card.item for card in changed]).tolist()
        for card, place in zip(changed, places, strict=True):
            old = self.cards.get(card.item)
            membership = dict.fromkeys(old.categories if old else (), False)
            membership.update(dict.fromkeys(card.categories, card.listed))
            if place >= 0:
                listed[place] = card.listed
                for category, is_member in membership.items():
                    known[category][place] = is_member
            else:
                new[None][card.item] = card.listed
                for category, is_member in membership.items():
                    new[category][card.item] = is_member

        positions, newcomers = dict(self._positions), dict(self._newcomers)
        for category, moves in known.items():
            before = positions.get(category, _NOWHERE)
            joined = np.array([place for place, is_member in moves.items() if is_member], dtype=np.intp)
            positions[category] = np.concatenate([before[~np.isin(before, list(moves))], joined])
        for key, edits in new.items():
            newcomers[key] = _edited(newcomers.get(key, []), edits)
        self.cards.update((card.item, card) for card in changed)
        return type(self)(self.vocabulary, self.cards, listed, positions, newcomers, self._lookup)

    def eligible(self, filters: Filters) -> NDArray[np.bool_]:
        """Which of the model's items are listed and pass the filters. Callers must not change it."""
        if filters == _NO_FILTERS:
            return self._listed
        if filters.categories is None:
            mask = self._listed.copy()
        else:
            mask = np.zeros_like(self._listed)
            for category in filters.categories:
                mask[self._positions.get(category, _NOWHERE)] = True
        if filters.candidates is not None:
            chosen = np.zeros_like(mask)
            chosen[self._known_places(filters.candidates)] = True
            mask &= chosen
        if filters.exclude:
            mask[self._known_places(filters.exclude)] = False
        return mask

    def newcomers(self, filters: Filters) -> Iterator[str]:
        """The listed items that pass the filters but are unknown to the model, lazily and by id."""
        pool: Iterable[str]
        if filters.candidates is not None:
            pool = self._newcomers_among(filters.candidates)
        elif filters.categories is not None:
            merged = heapq.merge(*(self._newcomers.get(category, ()) for category in filters.categories))
            pool = (item for item, _ in groupby(merged))
        else:
            pool = self._newcomers.get(None, ())
        return (item for item in pool if filters.allow(self.cards[item]))

    def shuffled_newcomers(self, filters: Filters, random: np.random.Generator) -> Iterator[str]:
        """The same items as `newcomers`, lazily and in random order."""
        pools: list[list[str]]
        if filters.candidates is not None:
            pools = [list(self.newcomers(filters))]
        elif filters.categories is not None:
            pools = [self._newcomers.get(category, []) for category in filters.categories]
        else:
            pools = [self._newcomers.get(None, [])]
        starts, seen = [0, *accumulate(map(len, pools))], set()
        for place in _shuffled(starts[-1], random):
            pool = bisect_right(starts, place) - 1
            item = pools[pool][place - starts[pool]]
            if item not in seen and filters.allow(self.cards[item]):
                seen.add(item)
                yield item

    def categories_of(self, item: str) -> tuple[str, ...]:
        card = self.cards.get(item)
        return () if card is None else card.categories

    def _newcomers_among(self, ids: frozenset[str]) -> Iterable[str]:
        if len(every := self._newcomers.get(None, ())) <= len(ids):
            return every
        known = self.vocabulary or ()
        return sorted(item for item in ids if item not in known and item in self.cards)

    def _places(self, ids: Collection[str]) -> NDArray[np.integer]:
        return np.full(len(ids), -1) if self.vocabulary is None else self.vocabulary.positions(ids)

    def _known_places(self, ids: Collection[str]) -> NDArray[np.integer]:
        if self._lookup is not None and len(ids) > _MANY_IDS:
            return self._lookup.places(ids)
        places = self._places(ids)
        return places[places >= 0]


def _shuffled(count: int, random: np.random.Generator) -> Iterator[int]:
    """A Fisher-Yates shuffle of range(count) that costs only as much as is taken from it."""
    moved: dict[int, int] = {}
    for last in reversed(range(count)):
        place = int(random.integers(last + 1))
        yield moved.get(place, place)
        moved[place] = moved.get(last, last)


def _edited(ids: list[str], edits: Mapping[str, bool]) -> list[str]:
    """A copy of the sorted `ids`, with each id of `edits` present or absent as it says."""
    result: list[str] = []
    start = 0
    for item in sorted(edits):
        stop = bisect_left(ids, item, start)
        result += ids[start:stop]
        start = stop + (stop < len(ids) and ids[stop] == item)
        if edits[item]:
            result.append(item)
    result += ids[start:]
    return result
