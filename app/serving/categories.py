"""Which rows of the catalogue are in which category."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

_ROW_BITS = 32
_ROW_MASK = (1 << _ROW_BITS) - 1


@dataclass(frozen=True)
class CategoryIndex:
    """An inverted index as one sorted array, so that a change costs no array operation for each category.

    The codes are shared with the indexes made from this one, and only ever grow.
    """

    _codes: defaultdict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))
    _pairs: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # code, then row

    def with_rows(self, rows: Sequence[int], categories: Sequence[Collection[str]]) -> "CategoryIndex":
        """Return a copy in which these distinct rows have these categories instead of their old ones."""
        if not rows:
            return self
        codes = np.fromiter(map(self._codes.__getitem__, chain.from_iterable(categories)), np.int64)
        added = np.sort(codes << _ROW_BITS | np.repeat(rows, [len(own) for own in categories]))
        kept = self._pairs[~np.isin(self._pairs & _ROW_MASK, rows, kind="table")]
        return CategoryIndex(self._codes, np.insert(kept, kept.searchsorted(added), added))

    def renumbered(self, new_rows: NDArray[np.integer]) -> "CategoryIndex":
        return CategoryIndex(
            self._codes, np.sort(self._pairs & ~_ROW_MASK | new_rows[self._pairs & _ROW_MASK])
        )

    def rows(self, categories: Iterable[str]) -> NDArray[np.int64]:
        """Return the rows in any of these categories. A row may appear several times."""
        codes = np.array([self._codes[name] for name in categories if name in self._codes], np.int64)
        starts, ends = (self._pairs.searchsorted(each << _ROW_BITS).tolist() for each in (codes, codes + 1))
        runs = [self._pairs[start:end] for start, end in zip(starts, ends, strict=True)]
        return np.concatenate([self._pairs[:0], *runs]) & _ROW_MASK

    def has_rows(self, categories: Sequence[str]) -> list[bool]:
        codes = np.array([self._codes.get(name, -1) for name in categories], np.int64)
        starts, ends = (self._pairs.searchsorted(each << _ROW_BITS) for each in (codes, codes + 1))
        found: list[bool] = (starts < ends).tolist()
        return found

    def counts(self, eligible: NDArray[np.bool_], stop: int) -> list[tuple[str, int]]:
        """Return the first `stop` categories with their numbers of eligible rows, the largest first."""
        counts = np.bincount((self._pairs >> _ROW_BITS)[eligible[self._pairs & _ROW_MASK]]).tolist()
        named = ((name, size) for name, size in zip(list(self._codes), counts, strict=False) if size)
        return heapq.nsmallest(stop, named, key=lambda each: (-each[1], each[0]))
