"""The live catalogue, as ranking sees it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from models.compute.arrays import Floats, Ints
from models.data.categories import Categories
from models.data.live import NOTHING_LIVE, LiveData
from models.data.vocabulary import UNKNOWN, Vocabulary

_NONE = np.empty(0, dtype=np.int64)


class Catalog(Protocol):
    """Every item has a row. The version's items come first, in its order, and then the new items."""

    @property
    def new_rows(self) -> Ints:
        """The rows of the new items, the most rated first and then by id."""

    @property
    def live(self) -> LiveData: ...

    def ids_at(self, rows: Ints) -> list[str]: ...

    def rows_of(self, ids: Collection[str]) -> Ints:
        """Return the rows of these ids, in no particular order. Unknown ids are left out."""

    def positions(self, ids: Collection[str]) -> Ints:
        """Return the row of each id, or UNKNOWN."""

    def categories_of(self, item: str) -> Collection[str]: ...

    def rows_in(self, categories: Collection[str]) -> Ints:
        """The rows in any of these. One may come several times."""

    def rating_counts(self, rows: Ints) -> Floats:
        """Of new items. They are counted only before the first version, and are 0 after."""


@dataclass(frozen=True)
class TrainedItems:
    """A catalogue that holds only a version's items, for validation and evaluation."""

    items: Vocabulary
    categories: Categories
    live: LiveData = NOTHING_LIVE

    @property
    def new_rows(self) -> Ints:
        return _NONE

    def ids_at(self, rows: Ints) -> list[str]:
        return self.items.at(rows)

    def rows_of(self, ids: Collection[str]) -> Ints:
        rows = self.items.positions(ids)
        return rows.compress(rows != UNKNOWN)

    def positions(self, ids: Collection[str]) -> Ints:
        return self.items.positions(ids)

    def categories_of(self, item: str) -> Collection[str]:
        row = self.items.find(item)
        return () if row is None else self.categories.names.at(self.categories.of_item(row))

    def rows_in(self, categories: Collection[str]) -> Ints:
        is_wanted = np.isin(self.categories.members, self.categories.names.positions(categories))
        return self.categories.starts.searchsorted(np.flatnonzero(is_wanted), side="right") - 1

    def rating_counts(self, rows: Ints) -> Floats:
        return np.zeros(len(rows), np.float32)
