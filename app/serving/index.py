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
from app.serving.categories import CategoryIndex
from app.serving.lookup import Lookup
from models.data.vocabulary import UNKNOWN, Vocabulary

_RECORDS_AT_ONCE = 2_000
_MANY_IDS = 100
_MANY_ITEMS = 100_000  # with far fewer, the vocabulary stays in the cache and is quicker than a `Lookup`


class ItemRecord(NamedTuple):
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

    def allow(self, record: ItemRecord) -> bool:
        return (
            record.listed
            and record.item not in self.exclude
            and (self.candidates is None or record.item in self.candidates)
            and (self.categories is None or not self.categories.isdisjoint(record.categories))
        )


_NO_FILTERS = Filters()


def read_records(connection: Connection, after_revision: int) -> list[ItemRecord]:
    row = items.c
    as_text = cast(row.categories, Text)
    query = select(row.id, row.title, row.subtitle, row.url, row.image_url, row.hidden, row.deleted, as_text)
    query = query.where(row.revision > after_revision)
    parse = cache(lambda text: tuple(json.loads(text)))  # items with the same categories share them
    records: list[ItemRecord] = []
    for rows in connection.execute(query.execution_options(yield_per=_RECORDS_AT_ONCE)).partitions():
        records += [
            ItemRecord(item, title, subtitle, url, image_url, parse(categories), not (hidden or deleted))
            for item, title, subtitle, url, image_url, hidden, deleted, categories in rows
        ]
        if len(rows) == _RECORDS_AT_ONCE:
            # Or each full collection of garbage would visit every record, while all requests wait.
            gc.collect(generation=1)
            gc.freeze()
    return records


@dataclass(frozen=True)
class CatalogIndex:
    """Every item has a row: first those of the model, by position, then the newcomers as they came.

    No array is changed in place. `records` and the newcomers' rows are shared with the shelves made from this
    one, since copying them would cost more than the change. They only grow, so a request that holds an
    older catalog still finds its items.
    """

    vocabulary: Vocabulary | None = None
    records: dict[str, ItemRecord] = field(default_factory=dict)
    _listed: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, dtype=bool))
    _categories: CategoryIndex = field(default_factory=CategoryIndex)  # of listed rows
    _new_ids: list[str] = field(default_factory=list)
    _new_rows: dict[str, int] = field(default_factory=dict)
    _new_by_id: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    _lookup: Lookup | None = None

    @classmethod
    def of(cls, vocabulary: Vocabulary | None, records: Sequence[ItemRecord]) -> "CatalogIndex":
        return cls(records={record.item: record for record in records}).indexed_for(vocabulary)

    def indexed_for(self, vocabulary: Vocabulary | None) -> "CatalogIndex":
        """The same records, with every index built anew."""
        lookup = Lookup(vocabulary) if vocabulary and len(vocabulary) >= _MANY_ITEMS else None
        empty = CatalogIndex(
            vocabulary, self.records, np.zeros(len(vocabulary or ()), dtype=bool), _lookup=lookup
        )
        return empty._indexed(list(self.records.values()), [True] * len(self.records))

    def updated(self, changed: Sequence[ItemRecord]) -> "CatalogIndex":
        """A catalog with these records added or replaced."""
        moved = [_filed_under(record) != _filed_under(self.records.get(record.item)) for record in changed]
        catalog = self._indexed(changed, moved)
        self.records.update((record.item, record) for record in changed)
        return catalog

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
        record = self.records.get(item)
        return () if record is None else record.categories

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

    def _indexed(self, records: Sequence[ItemRecord], moved: Sequence[bool]) -> "CatalogIndex":
        rows = self._places([record.item for record in records])
        for place in np.flatnonzero(rows == UNKNOWN).tolist():
            item = records[place].item
            if item not in self._new_rows:
                self._new_rows[item] = self._known + len(self._new_ids)
                self._new_ids.append(item)
            rows[place] = self._new_rows[item]
        size = self._known + len(self._new_ids)
        listed = np.pad(self._listed, (0, size - len(self._listed)))
        listed[rows] = [record.listed for record in records]
        arrived = sorted(range(len(self._listed), size), key=self._new_id)
        places = [bisect_left(self._new_by_id, self._new_id(row), key=self._new_id) for row in arrived]
        filed = [_filed_under(record) for record, has_moved in zip(records, moved, strict=True) if has_moved]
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


def _filed_under(record: ItemRecord | None) -> tuple[str, ...]:
    return record.categories if record and record.listed else ()


def _shuffled(count: int, random: np.random.Generator) -> Iterator[int]:
    """A Fisher-Yates shuffle of range(count) that costs only as much as is taken from it."""
    moved: dict[int, int] = {}
    for last in reversed(range(count)):
        place = int(random.integers(last + 1))
        yield moved.get(place, place)
        moved[place] = moved.get(last, last)
