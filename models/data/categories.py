"""Item categories as a sparse matrix. They describe an item before anyone has rated it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints
from models.data.vocabulary import Vocabulary

_MOST_CATEGORIES = 1_000  # the most used are kept, since a regression on them has quadratic cost


@dataclass(frozen=True, eq=False)
class Categories:
    """Item i's categories are at `starts[i]:starts[i + 1]` of `members`, as positions in `names`."""

    names: Vocabulary
    starts: Ints
    members: Ints

    @classmethod
    def of(cls, items: Vocabulary, listed: Mapping[str, Collection[str]]) -> Self:
        own = [sorted(set(listed.get(item, ()))) for item in items.ids]
        uses = Counter(name for names in own for name in names)
        return cls.among(Vocabulary(name for name, _ in uses.most_common(_MOST_CATEGORIES)), own)

    @classmethod
    def among(cls, names: Vocabulary, items: Iterable[Collection[str]]) -> Self:
        """Encode each item's categories by position in `names`. Those that `names` lacks are left out."""
        kept = [sorted({name for name in own if name in names}) for own in items]
        members = names.positions(name for own in kept for name in own)
        return cls(names, np.cumsum([0, *map(len, kept)]), members.astype(np.int32))

    @classmethod
    def distinct(cls, names: Vocabulary, items: Iterable[Collection[str]]) -> tuple[Self, Ints]:
        """Like `among` with one row for each distinct list of categories. Also gives each item's row."""
        rows: dict[tuple[str, ...], int] = {}
        inverse = [rows.setdefault(tuple(own), len(rows)) for own in items]
        return cls.among(names, rows), np.array(inverse, dtype=np.int64)

    @classmethod
    def none(cls, item_count: int) -> Self:
        return cls(Vocabulary([]), np.zeros(item_count + 1, dtype=np.int64), np.empty(0, dtype=np.int32))

    @property
    def item_count(self) -> int:
        return len(self.starts) - 1

    def of_item(self, item: int) -> Ints:
        return self.members[self.starts[item] : self.starts[item + 1]]

    def as_matrix(self) -> "sparse.csr_array[Any]":
        """Return the [item, category] matrix.

        Rows have unit length, so many categories weigh as much as one.
        """
        sizes = np.diff(self.starts)
        entries: Floats = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes).astype(np.float32)
        return sparse.csr_array((entries, self.members, self.starts), shape=(len(sizes), len(self.names)))
