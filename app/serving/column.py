"""One attribute's values of one kind, as 64-bit keys that a condition can scan in a millisecond."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from app.catalog.attributes import Scalar
from models.compute.arrays import Ints, Mask, find_sorted, lazy
from models.compute.jit import kernel

_MOST_CHANGES = 20_000


class ByRow(NamedTuple):
    """A row's distinct values are `keys[codes[begin:end]]`."""

    spans: Ints  # [row, begin or end]; later rows have none
    codes: Ints
    keys: Ints
    values: dict[int, Scalar]  # by key, those that someone has looked up


@dataclass(frozen=True, eq=False)
class Entries:
    """A row has an entry for each of its values."""

    rows: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    keys: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def replaced(self, rows: Ints, by: "Entries") -> "Entries":
        kept = ~np.isin(self.rows, rows)
        return Entries(np.concatenate([self.rows[kept], by.rows]), np.concatenate([self.keys[kept], by.keys]))

    @lazy
    def by_row(self) -> ByRow:
        keys, inverse = np.unique(self.keys, return_inverse=True)
        rows, codes = _distinct(self.rows, inverse)
        ends = np.bincount(rows).cumsum()
        return ByRow(np.column_stack([np.append(0, ends)[:-1], ends]).astype(np.int32), codes, keys, {})


@dataclass(frozen=True, eq=False)
class Column:
    """Changes lie over the settled entries until they are many, so that a change costs no copy of all."""

    settled: Entries = Entries()
    changed_rows: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    changes: Entries = Entries()
    size: int = 0  # how many entries stand

    def with_rows(self, rows: Ints, entries: Entries, removed: int) -> Self:
        """These rows, which had `removed` entries, now have `entries`."""
        size = self.size - removed + len(entries.rows)
        if self.size == removed:
            return type(self)(entries, size=size)
        changed, changes = np.union1d(self.changed_rows, rows), self.changes.replaced(rows, entries)
        if len(changed) > _MOST_CHANGES:
            return type(self)(self.settled.replaced(changed, changes), size=size)
        return type(self)(self.settled, changed, changes, size)

    def entries(self) -> Entries:
        return self.settled.replaced(self.changed_rows, self.changes)

    @lazy
    def by_row(self) -> ByRow:
        """The settled entries are sorted once, however often the column changes."""
        (spans, codes, keys, values), changes = self.settled.by_row, self.changes
        if not len(changed := self.changed_rows):
            return self.settled.by_row
        known, places = find_sorted(changes.keys, keys)
        new_keys, own = np.unique(changes.keys, return_inverse=True)
        own += len(keys)
        own[known] = places
        rows, new_codes = _distinct(changes.rows, own)
        spans = np.pad(spans, ((0, max(int(changed.max()) + 1 - len(spans), 0)), (0, 0)))
        spans[changed] = len(codes) + rows.searchsorted(np.column_stack([changed, changed + 1]))
        return ByRow(spans, np.append(codes, new_codes), np.append(keys, new_keys), values)

    def renumbered(self, new_rows: Ints) -> Self:
        whole = self.entries()
        return type(self)(Entries(new_rows[whole.rows].astype(np.int32), whole.keys), size=self.size)

    def within(self, lows: Ints, highs: Ints, row_count: int) -> Mask:
        """The rows with a key in any of these ranges, which are sorted, apart and include their ends."""
        mask = np.zeros(row_count, np.bool_)
        _mark(self.settled.rows, self.settled.keys, lows, highs, mask)
        mask[self.changed_rows] = False
        _mark(self.changes.rows, self.changes.keys, lows, highs, mask)
        return mask


def _distinct(rows: Ints, codes: Ints) -> tuple[Ints, Ints]:
    """The pairs in order, each once."""
    pairs = np.sort(rows.astype(np.int64) << 32 | codes)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return pairs >> 32, pairs.astype(np.int32)


@kernel
def _mark(rows: Ints, keys: Ints, lows: Ints, highs: Ints, mask: Mask) -> None:
    if len(lows) == 1:
        low, high = lows[0], highs[0]
        for n in range(len(rows)):
            mask[np.uint32(rows[n])] |= (keys[n] >= low) & (keys[n] <= high)
        return
    for n in range(len(rows) if len(lows) else 0):
        key, first, size = keys[n], 0, len(lows)
        while size > 1:  # a binary search without a branch
            first += size // 2 * (lows[first + size // 2] <= key)
            size -= size // 2
        mask[np.uint32(rows[n])] |= (key >= lows[first]) & (key <= highs[first])
