"""One attribute's values of one kind, as 64-bit keys that a condition can scan in a millisecond."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from models.compute.arrays import Ints, Mask
from models.compute.jit import kernel

_MOST_CHANGES = 20_000


@dataclass(frozen=True, eq=False)
class Entries:
    """A row has an entry for each of its values."""

    rows: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    keys: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def replaced(self, rows: Ints, by: "Entries") -> "Entries":
        kept = ~np.isin(self.rows, rows)
        return Entries(np.concatenate([self.rows[kept], by.rows]), np.concatenate([self.keys[kept], by.keys]))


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
