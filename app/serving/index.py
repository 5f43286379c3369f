"""One index of the whole live catalogue, and the one place where filters become a mask."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from app.serving.attributes import AttributeIndex
from app.serving.categories import CategoryIndex
from app.serving.documents import changed_documents
from app.serving.lookup import Lookup
from app.serving.products import ProductIndex, Rows
from app.serving.records import Change, ItemRecord
from app.serving.where import Condition
from models.compute.arrays import Floats, Ints, Mask
from models.data.catalog import NOTHING_LIVE, LiveData
from models.data.products import NO_POOLS, Pools, Products, StandIns
from models.data.series import Series
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.scorers.text.index import WordIndex

Value = TypeVar("Value")

_MANY_IDS = 100
_MANY_ITEMS = 100_000  # with far fewer, the vocabulary stays in the cache and is quicker than a `Lookup`


class Filters(NamedTuple):
    """Which items a list may hold. None is no restriction, whereas an empty set lets nothing through."""

    candidates: Collection[str] | None = None
    categories: frozenset[str] | None = None
    exclude: frozenset[str] = frozenset()
    where: Condition | None = None
    for_visitors: bool = False  # if the site has a catalogue, an item that would be a blank card is left out
    had: frozenset[str] = frozenset()  # unlike `exclude`, these take their groups with them

    def without(self, ids: Iterable[str]) -> "Filters":
        return self._replace(had=self.had.union(ids))


_NO_FILTERS = Filters(), Filters(for_visitors=True)
_CATALOGUE_ITEMS, _CATALOGUE_SHARE = 10, 0.1


@dataclass(frozen=True)
class CatalogIndex:
    """The catalogue by row: first the version's items, in its order, then the new items as they arrived.

    No array is changed in place. `records` and the new items' rows are shared with the indexes made from this
    one, since copying them would cost more than the change. They only grow, so a request that holds an older
    index still finds its items.
    """

    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary([]))
    records: dict[str, ItemRecord] = field(default_factory=dict)
    _listed: Mask = field(default_factory=lambda: np.zeros(0, dtype=bool))
    _cards: Mask = field(default_factory=lambda: np.zeros(0, dtype=bool))  # rows with a title or an image
    _categories: CategoryIndex = field(default_factory=CategoryIndex)  # of listed rows
    _new_ids: list[str] = field(default_factory=list)
    _new_rows: dict[str, int] = field(default_factory=dict)
    _new_by_id: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    _lookup: Lookup | None = None
    _counts: Floats | None = None  # each row's number of ratings, before the first version
    attributes: AttributeIndex = field(default_factory=AttributeIndex)
    live: LiveData = NOTHING_LIVE
    _products: ProductIndex = field(default_factory=ProductIndex)
    text: WordIndex | None = None  # a process that never searches has none
    _derived: dict[str, tuple[Sequence[Any], Any]] = field(default_factory=dict)  # shared, as `records` are

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        records: Sequence[ItemRecord],
        people: Ints | None = None,
        pools: Pools = NO_POOLS,
        text: WordIndex | None = None,
    ) -> "CatalogIndex":
        return cls(text=text).updated(records).indexed_for(vocabulary, people, pools)

    def indexed_for(
        self, vocabulary: Vocabulary, people: Ints | None = None, pools: Pools = NO_POOLS
    ) -> "CatalogIndex":
        """Return an index of the same records, with the rows of another version's vocabulary."""
        ids = [*self.vocabulary.ids, *self._new_ids[: len(self._new_by_id)]]
        lookup = Lookup(vocabulary) if len(vocabulary) >= _MANY_ITEMS else None
        rows = (vocabulary if lookup is None else lookup).positions(ids)
        left = [row for row in np.flatnonzero(rows == UNKNOWN).tolist() if ids[row] in self.records]
        new_ids, trained = [ids[row] for row in left], len(vocabulary)
        rows[left] = np.arange(trained, trained + len(left))
        listed = np.zeros(trained + len(left), dtype=bool)
        cards = np.zeros_like(listed)
        listed[rows[self._listed]] = cards[rows[self._cards]] = True
        catalog = CatalogIndex(
            vocabulary,
            self.records,
            listed,
            cards,
            self._categories.renumbered(rows),
            new_ids,
            dict(zip(new_ids, rows[left].tolist(), strict=True)),
            trained + np.array(sorted(range(len(left)), key=new_ids.__getitem__), np.int64),
            lookup,
            attributes=self.attributes.renumbered(rows),
            text=self.text and self.text.renumbered(rows),
        )
        people = np.zeros(trained, np.int64) if people is None else people
        return replace(catalog, _products=self._products.renumbered(rows, people, pools, catalog._rows))

    def updated(self, changed: Sequence[ItemRecord]) -> "CatalogIndex":
        """Return an index with these records added or replaced."""
        moved = [
            _indexed_categories(each) != _indexed_categories(self.records.get(each.item)) for each in changed
        ]
        catalog, rows = self._indexed(changed, moved)

        def changes() -> Iterator[Change]:
            return zip(rows.tolist(), (self.records.get(each.item) for each in changed), changed, strict=True)

        attributes = self.attributes.updated(changes())
        text = self.text and self.text.updated(changed_documents(self.text, changes()), catalog.row_count)
        self.records.update(
            (each.item, each if each.description is None else each._replace(description=None))
            for each in changed
        )
        products = self._products.updated(rows, changed, catalog._rows)
        return replace(catalog, attributes=attributes, text=text, _products=products)

    def with_rating_counts(self, counts: Mapping[str, float]) -> "CatalogIndex":
        """Return an index with these rating counts for the new items, which then come most rated first."""
        by_row = np.zeros(len(self._listed))
        new = self._new_ids[: len(self._new_by_id)]
        by_row[len(self.vocabulary) :] = [counts.get(item, 0) for item in new]
        return replace(self, _counts=by_row)

    @property
    def row_count(self) -> int:
        return len(self._listed)

    def shares_rows_with(self, other: "CatalogIndex") -> bool:
        """Whether every row that both have is the same item in both."""
        return self._new_rows is other._new_rows

    def eligible(self, filters: Filters) -> Mask:
        """Return the mask of rows that are listed and pass the filters. Callers must not change it."""
        listed = self._for_visitors if filters.for_visitors else self._listed
        if filters in _NO_FILTERS:
            return listed
        if filters.categories is None:
            mask = listed.copy()
        else:
            mask = np.zeros_like(listed)
            mask[self._categories.rows(filters.categories)] = True
            mask &= listed
        if filters.candidates is not None:
            chosen = np.zeros_like(mask)
            chosen[self.rows_of(filters.candidates)] = True
            mask &= chosen
        if filters.where is not None:
            mask &= self.passing(filters.where, listed)
        if filters.exclude:
            mask[self.rows_of(filters.exclude)] = False
        if filters.had:
            rows = self.rows_of(filters.had)
            mask[rows if self.products is None else self.products.with_siblings(rows)] = False
        return mask

    def named_for(self, item: str, filters: Filters) -> str | None:
        """What a list with these filters may name as a reason: the item, or a visible member of its group."""
        if (record := self.records.get(item)) is None:
            return None
        if record.listed and (record.makes_a_card or not (filters.for_visitors and self._has_catalogue)):
            return item
        if record.group is None or self.products is None:
            return None
        rows = self.products.with_siblings(self.positions([item]))
        rows = rows[self.eligible(Filters(for_visitors=filters.for_visitors))[rows]]
        return next(iter(self.ids_at(rows[:1])), None)

    @cached_property
    def _has_catalogue(self) -> bool:
        """A few titles among many bare ids are none, or the first title would hide all the rest."""
        cards, listed = np.count_nonzero(self._cards & self._listed), np.count_nonzero(self._listed)
        return bool(cards >= min(_CATALOGUE_ITEMS, listed * _CATALOGUE_SHARE))

    @cached_property
    def _for_visitors(self) -> Mask:
        return self._listed & self._cards if self._has_catalogue else self._listed

    def matching(self, condition: Condition) -> Mask:
        return self.attributes.matching(condition, self.row_count)

    def passing(self, condition: Condition, visible: Mask | None = None) -> Mask:
        """Like `matching`, but a group's visible members stand for its hidden ones."""
        found = self.matching(condition)
        if self.products is None:
            return found
        return self.products.standing_in(found, self._listed if visible is None else visible)

    def stand_ins(self, for_visitors: bool) -> StandIns | None:
        if (products := self.products) is None:
            return None
        visible = self.eligible(Filters(for_visitors=for_visitors))
        return self._cached(
            f"stand-ins {for_visitors}", (products.labels, visible), partial(products.stand_ins, visible)
        )

    def members(self, filters: Filters) -> Mask:
        """The rows that pass by their own attributes, hidden ones too."""
        found = self.matching(filters.where) if filters.where else np.ones(self.row_count, np.bool_)
        found[self.rows_of(filters.exclude)] = False
        return found

    def group_of(self, item: str) -> str | None:
        record = self.records.get(item)
        return None if record is None else record.group

    def record_at(self, row: int) -> ItemRecord:
        return self.records[self.ids_at(np.array([row]))[0]]

    def eligible_among(self, ids: Collection[str], filters: Filters) -> set[str]:
        rows = self.rows_of(ids)
        return set(self.ids_at(rows[self.eligible(filters)[rows]]))

    def category_counts(self, filters: Filters, stop: int) -> list[tuple[str, int]]:
        return self._categories.counts(self.eligible(filters), stop)

    def unknown_categories(self, names: Collection[str]) -> list[str]:
        """Return, sorted, the category names that no listed item has."""
        ordered = sorted(names)
        found = self._categories.has_rows(ordered)
        return [name for name, is_known in zip(ordered, found, strict=True) if not is_known]

    # The `Catalog` protocol, which ranking uses.

    @cached_property
    def new_rows(self) -> Ints:
        rows = self._new_by_id
        if self.products is not None:
            rows = rows[self.products.sources[rows] >= len(self.vocabulary)]
        return (
            rows
            if self._counts is None
            else rows[np.lexsort((-self._counts[rows], -self.rating_counts(rows)))]
        )

    @cached_property
    def products(self) -> Products | None:
        return self._products.products

    @cached_property
    def series(self) -> Series | None:
        return self._products.series

    def ids_at(self, rows: Ints) -> list[str]:
        trained, new, count = self.vocabulary.ids, self._new_ids, len(self.vocabulary)
        return [trained[row] if row < count else new[row - count] for row in rows.tolist()]

    def rows_of(self, ids: Collection[str]) -> Ints:
        """Return the rows of these ids, in no particular order. Unknown ids are left out."""
        is_many = len(ids) > _MANY_IDS
        rows = (self._lookup if self._lookup and is_many else self.vocabulary).positions(ids)
        rows = rows.compress(rows != UNKNOWN)
        if len(self._new_by_id) and len(rows) < len(ids):
            new = np.array([self._new_rows[item] for item in ids if item in self._new_rows], dtype=np.int64)
            return np.concatenate([rows, new[new < len(self._listed)]])
        return rows

    def positions(self, ids: Collection[str]) -> Ints:
        """Return the row of each id, or UNKNOWN."""
        rows = self.vocabulary.positions(ids)
        if len(self._new_by_id) and len(new := np.flatnonzero(rows == UNKNOWN)):
            names = list(ids)
            rows[new] = [self._new_rows.get(names[place], UNKNOWN) for place in new.tolist()]
            rows[rows >= self.row_count] = UNKNOWN
        return rows

    def ranks_of(self, rows: Ints) -> Ints:
        if self.products is not None:
            return self.products.ranks[rows]

        def derive() -> Ints:
            ranks = np.arange(self.row_count, dtype=np.int32)
            ranks[self._new_by_id] = ranks[len(self.vocabulary) :].copy()
            return ranks

        return self._cached("ranks", [self._new_by_id], derive)[rows] if len(self._new_by_id) else rows

    def categories_of(self, item: str) -> tuple[str, ...]:
        record = self.records.get(item)
        return () if record is None else record.categories

    def rows_in(self, categories: Collection[str]) -> Ints:
        rows = self._categories.rows(categories)
        if self.products is None:
            return rows
        sources = self.products.sources[rows]
        return np.union1d(sources, rows[sources >= len(self.vocabulary)])

    def rating_counts(self, rows: Ints) -> Floats:
        if self._counts is None:
            return np.zeros(len(rows), np.float32)
        if self.products is None:
            return self._counts[rows]
        return np.bincount(self.products.labels, self._counts)[self.products.labels[rows]] * 1.0

    def _cached(self, name: str, sources: Sequence[Any], derive: Callable[[], Value]) -> Value:
        """`derive()`, kept until one of the `sources` arrays changes. A change of stock changes none."""
        before, found = self._derived.get(name, (None, None))
        if before is None or not all(
            a is b or np.array_equal(a, b) for a, b in zip(before, sources, strict=True)
        ):
            found = derive()
        self._derived[name] = sources, found
        return cast(Value, found)

    @property
    def _rows(self) -> Rows:
        def by_default() -> Ints:
            by_id = np.append(np.arange(len(self.vocabulary)), self._new_by_id)
            return by_id[np.argsort(~self._cards[by_id], kind="stable")]

        return Rows(self._listed, by_default, self.positions)

    def _indexed(self, records: Sequence[ItemRecord], moved: Sequence[bool]) -> tuple["CatalogIndex", Ints]:
        rows, trained = self.vocabulary.positions([each.item for each in records]), len(self.vocabulary)
        for place in np.flatnonzero(rows == UNKNOWN).tolist():
            item = records[place].item
            if item not in self._new_rows:
                self._new_rows[item] = trained + len(self._new_ids)
                self._new_ids.append(item)
            rows[place] = self._new_rows[item]

        def new_id(row: int) -> str:
            return self._new_ids[row - trained]

        growth = (0, trained + len(self._new_ids) - len(self._listed))
        listed, cards = np.pad(self._listed, growth), np.pad(self._cards, growth)
        listed[rows] = [record.listed for record in records]
        cards[rows] = [record.makes_a_card for record in records]
        arrived = sorted(range(len(self._listed), len(listed)), key=new_id)
        places = [bisect_left(self._new_by_id, new_id(row), key=new_id) for row in arrived]
        categories = [
            _indexed_categories(record) for record, has_moved in zip(records, moved, strict=True) if has_moved
        ]
        catalog = replace(
            self,
            _listed=listed,
            _cards=cards,
            _categories=self._categories.with_rows(rows[np.flatnonzero(moved)].tolist(), categories),
            _new_by_id=np.insert(self._new_by_id, places, arrived) if arrived else self._new_by_id,
            _counts=None if self._counts is None else np.pad(self._counts, growth),
        )
        return catalog, rows


def _indexed_categories(record: ItemRecord | None) -> tuple[str, ...]:
    return record.categories if record and record.listed else ()
