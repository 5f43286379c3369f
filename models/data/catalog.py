"""The live catalogue as ranking sees it, with what a server knows beyond its version."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask, find_sorted
from models.data.categories import Categories
from models.data.products import Products
from models.data.series import Series
from models.data.vocabulary import UNKNOWN, Vocabulary

_NEAREST, _MOST_WEIGHT = 3, 0.9


class NewItems(NamedTuple):
    """New items, each among its nearest trained items by text."""

    rows: Ints
    near: "sparse.csr_array[Any]"  # [new item, trained item]: weights that sum to 1
    confidence: Floats  # how near those are, from 0 to 1
    vectors: Floats  # the direction of their mean embedding
    log_shares: Floats  # their mean popularity
    terms: "sparse.csr_array[Any]"  # [new item, term]
    sentences: Floats  # zeros for an item that was placed by its terms alone
    by_sentences: Mask

    def part(self, places: Ints) -> Self:
        return type(self)._make(each[places] for each in self)

    def followed_by(self, other: Self) -> Self:
        pairs: Any = zip(self, other, strict=True)
        return type(self)._make(
            sparse.vstack(both, "csr") if sparse.issparse(both[0]) else np.concatenate(both) for both in pairs
        )


class LiveCounts(NamedTuple):
    """The events since the training. Each person counts once for an item, and fades as later events come."""

    rows: Ints  # ascending
    counts: Floats
    rises: Floats  # [trained item]: the log of the factor by which its share has grown
    rising: Ints  # the trained items that several people have had, those with the highest counts first
    people: "sparse.csr_array[Any]"  # [item of `rows`, user]: the terms of `counts`
    known_rows: Ints  # ascending: all items of the recent events, from before the training too
    known_by: "sparse.csr_array[Any]"  # [item of `known_rows`, user], scaled for a cosine


class FirstRatings(NamedTuple):
    """The ratings that new items have had so far."""

    rows: Ints = NO_ROWS
    counts: Ints = NO_ROWS
    sums: Floats = np.empty(0)
    likes: Ints = NO_ROWS
    since_training: int = 0  # how many ratings all items have gained


@dataclass(frozen=True, eq=False)
class LiveData:
    """What a server has learned since the training."""

    new_items: NewItems | None = None
    counts: LiveCounts | None = None
    ratings: FirstRatings = field(default_factory=FirstRatings)

    def find_new_items(self, rows: Ints) -> tuple[Ints, Ints]:
        """Which of these rows have been placed by their texts, and where they are in `new_items`."""
        return find_sorted(rows, *self._new_items_in_order)

    def nearest(self, rows: Ints) -> list[tuple[int, float]]:
        """The trained items that speak for these new ones in a history, with weights below a like's."""
        found: Counter[int] = Counter()
        if (new_items := self.new_items) is None:
            return []
        for place in self.find_new_items(rows)[1].tolist():
            near = new_items.near
            first, end = near.indptr[place : place + 2]
            own = first + np.argsort(-near.data[first:end])[:_NEAREST]
            weights = (
                near.data[own] * _MOST_WEIGHT * new_items.confidence[place] ** 0.5 / near.data[own].sum()
            )
            found.update(dict(zip(near.indices[own].tolist(), weights.tolist(), strict=True)))
        return [(row, min(weight, _MOST_WEIGHT)) for row, weight in sorted(found.items())]

    def closest(self, rows: Ints) -> tuple[Ints, Ints]:
        """Which of these rows are placed, and the trained item that is nearest to each."""
        own, places = self.find_new_items(rows)
        return own, self._closest[places]

    @cached_property
    def _closest(self) -> Ints:
        return NO_ROWS if self.new_items is None else np.asarray(self.new_items.near.argmax(axis=1))

    @cached_property
    def _new_items_in_order(self) -> tuple[Ints, Ints]:
        rows = NO_ROWS if self.new_items is None else self.new_items.rows
        order = np.argsort(rows)
        return rows[order], order


NOTHING_LIVE = LiveData()


class Catalog(Protocol):
    """The items that can be listed now.

    Every item has a row. The version's items come first, in its order, and then the new items.
    """

    @property
    def row_count(self) -> int: ...

    @property
    def new_rows(self) -> Ints:
        """Those of new items, the most rated first and then by id. A member of a trained group is not new."""

    @property
    def products(self) -> Products | None:
        """None if there are no groups."""

    @property
    def series(self) -> Series | None: ...

    @property
    def live(self) -> LiveData: ...

    def ids_at(self, rows: Ints) -> list[str]: ...

    def rows_of(self, ids: Collection[str]) -> Ints:
        """Return the rows of these ids, in no particular order. Unknown ids are left out."""

    def positions(self, ids: Collection[str]) -> Ints:
        """Return the row of each id, or UNKNOWN."""

    def ranks_of(self, rows: Ints) -> Ints:
        """Numbers that break ties, the same in every process. The lowest comes first."""

    def categories_of(self, item: str) -> Collection[str]: ...

    def rows_in(self, categories: Collection[str]) -> Ints:
        """The sources of the rows in any of these. One may come several times."""

    def rating_counts(self, rows: Ints) -> Floats:
        """Of new items. They are counted only before the first version, and are 0 after."""


@dataclass(frozen=True)
class TrainedItems:
    """A catalogue that holds only a version's items, for validation and evaluation."""

    items: Vocabulary
    categories: Categories
    live: LiveData = NOTHING_LIVE
    products: Products | None = None
    series: Series | None = None

    @property
    def row_count(self) -> int:
        return len(self.items) + len(self.new_rows)

    @property
    def new_rows(self) -> Ints:
        return NO_ROWS

    def ids_at(self, rows: Ints) -> list[str]:
        return self.items.at(rows)

    def rows_of(self, ids: Collection[str]) -> Ints:
        rows = self.items.positions(ids)
        return rows.compress(rows != UNKNOWN)

    def positions(self, ids: Collection[str]) -> Ints:
        return self.items.positions(ids)

    def ranks_of(self, rows: Ints) -> Ints:
        return rows

    def categories_of(self, item: str) -> Collection[str]:
        row = self.items.find(item)
        return () if row is None else self.categories.names.at(self.categories.of_item(row))

    def rows_in(self, categories: Collection[str]) -> Ints:
        is_wanted = np.isin(self.categories.members, self.categories.names.positions(categories))
        return self.categories.starts.searchsorted(np.flatnonzero(is_wanted), side="right") - 1

    def rating_counts(self, rows: Ints) -> Floats:
        return np.zeros(len(rows), np.float32)
