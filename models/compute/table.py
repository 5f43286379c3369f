"""Sparse tables with a row for each item, cut to each row's strongest entries, and sums of their rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, lent_zeros, three_digits
from models.compute.jit import kernel, subroutine
from models.compute.threads import in_parallel
from models.compute.top import move_best_first

_MOST_PER_ROW, _FEWEST_PER_ROW, _MOST_ENTRIES = 200, 20, 12_000_000
_ROWS_AT_ONCE = 1_024


class Table(NamedTuple):
    """Compressed sparse rows, always of the same types, so that each kernel is compiled once.

    Weighted sets of another table's rows, such as histories, are a table too: a row for each set.
    """

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: Any) -> Self:
        rows = sparse.csr_array(matrix)
        parts = rows.indices.astype(np.int32, copy=False), rows.data.astype(np.float32, copy=False)
        return cls(rows.indptr.astype(np.int64), *parts)

    @classmethod
    def in_blocks(cls, count: int, find: Callable[[int, int], tuple[Ints, Floats]]) -> "Table":
        """`find` gives a range's columns and values as [row, place], with the column -1 for none."""

        def block(first: int) -> "Table":
            columns, values = find(first, min(first + _ROWS_AT_ONCE, count))
            kept = columns >= 0
            return cls(np.append(0, kept.sum(axis=1).cumsum()), columns[kept], values[kept])

        return Table.stacked(list(in_parallel(block, range(0, count, _ROWS_AT_ONCE))))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        sizes = np.concatenate([[0], *(np.diff(each.starts) for each in parts)])
        return cls(sizes.cumsum(), *(np.concatenate(each) for each in list(zip(*parts, strict=True))[1:]))

    @property
    def item_count(self) -> int:
        return len(self.starts) - 1

    def as_matrix(self) -> "sparse.csr_array[Any]":
        """For a square table. With indices of mixed types, SciPy would copy the columns."""
        parts = self.values, self.columns, self.starts.astype(np.int32)
        return sparse.csr_array(parts, shape=(self.item_count, self.item_count))

    def rounded(self) -> Self:
        return self._replace(values=three_digits(self.values))

    def cut(self, size: int) -> Self:
        """The first entries of each row, which in a table that was built here are the strongest."""
        sizes = np.minimum(np.diff(self.starts), size)
        starts = np.concatenate([[0], sizes.cumsum()])
        kept = np.repeat(self.starts[:-1] - starts[:-1], sizes) + np.arange(starts[-1])
        return type(self)(starts, self.columns[kept], self.values[kept])

    def sum_of_rows(self, rows: Ints, weights: Floats, width: int) -> Floats:
        sums, one = np.zeros(width, np.float32), np.array([0, len(rows)])
        add_rows(self, Table(one, rows.astype(np.int32), weights.astype(np.float32)), 0, sums, scratch(width))
        return sums

    def sums_at(self, sets: "Table", places: Ints) -> Floats:
        """[weighting, set, place], for distinct columns or -1. The sets' values are [row, weighting]."""
        return _sums_at(self, sets, places, lent_zeros(self.item_count + 1, np.int32))

    def scaled_sums_at(self, sets: "Table", places: Ints) -> Floats:
        """[set, place], scaled so that the largest sum of a column outside the set is ±1."""
        return _scaled_sums_at(self, sets, places, lent_zeros(self.item_count, np.float32))

    def best_sums(self, sets: "Table", eligible: Mask, n: int, *, cubed: bool = False) -> Ints:
        """[set, place]: the eligible columns with the highest positive sums, filled up with -1."""
        return _best_sums(self, sets, eligible, n, -1, cubed, lent_zeros(self.item_count, np.float32))[0]


def row_size(item_count: int) -> int:
    """A large catalogue keeps fewer entries for each item, so that memory grows only with the items."""
    return min(max(_MOST_ENTRIES // item_count, _FEWEST_PER_ROW), _MOST_PER_ROW)


def product(left: Table, right: Table, size: int) -> Table:
    """The strongest `size` of each row of a square product, without its diagonal (Gustavson's algorithm)."""
    every = np.ones(left.item_count, np.bool_)

    def find(first: int, end: int) -> tuple[Ints, Floats]:
        sets = left._replace(starts=left.starts[first : end + 1])
        return _best_sums(right, sets, every, size, first, False, lent_zeros(len(every), np.float32))

    return Table.in_blocks(left.item_count, find)


def strongest(matrix: Any, size: int) -> Table:
    return product(Table.of(sparse.eye_array(matrix.shape[0], dtype=np.float32)), Table.of(matrix), size)


@subroutine
def scratch(width: int) -> Ints:
    """For the columns that a sum meets. Terms that cancel exactly may bring one twice."""
    return np.empty(2 * width + 1, np.int32)


@kernel
def add_rows(table: Table, sets: Table, own: int, sums: Floats, met: Ints, cubed: bool = False) -> int:
    """Adds one set's rows to `sums`, notes the columns that it meets, and returns how many."""
    (starts, columns, values), count, most = table, np.uint64(0), np.uint64(len(met) - 1)
    for at in range(sets.starts[own], sets.starts[own + 1]):
        row, weight = sets.columns[at], sets.values[at]
        for n in range(np.uint64(starts[row]), np.uint64(starts[row + 1] if weight else 0)):
            column, value = np.uint32(columns[n]), values[n]  # unsigned: no check for negative indices
            met[count], term = column, weight * (value * value * value if cubed else value)
            count += np.uint64((sums[column] == 0) & (term != 0) & (count < most))
            sums[column] += term
    return int(np.int64(count))


@kernel
def _best_sums(
    table: Table, sets: Table, eligible: Mask, size: int, diagonal: int, cubed: bool, sums: Floats
) -> tuple[Ints, Floats]:
    """Unless `diagonal` is -1, set s leaves out the column `diagonal + s`."""
    found = np.full((len(sets.starts) - 1, size), -1, np.int32)
    values, met, scores = (
        np.empty(found.shape, np.float32),
        scratch(len(sums)),
        scratch(len(sums)).view(np.float32),
    )
    for own in range(len(found)):
        kept, left_out = 0, diagonal + own * (diagonal >= 0)
        for n in range(add_rows(table, sets, own, sums, met, cubed)):
            column = met[n]
            met[kept], scores[kept], sums[column] = column, sums[column], 0
            kept += eligible[column] & (scores[kept] > 0) & (column != left_out)
        for n in range(move_best_first(scores, met, kept, size)):
            found[own, n], values[own, n] = met[n], scores[n]
    return found, values


@kernel
def _scaled_sums_at(table: Table, sets: Table, places: Ints, sums: Floats) -> Floats:
    found, met = np.empty(places.shape, np.float32), scratch(len(sums))
    for own in range(len(found)):
        count, largest = add_rows(table, sets, own, sums, met, False), np.float32(1e-30)
        for at in range(sets.starts[own], sets.starts[own + 1]):
            sums[sets.columns[at]] = 0
        for n in range(places.shape[1]):
            found[own, n] = sums[places[own, n]]
        for n in range(count):
            largest, sums[met[n]] = max(largest, abs(sums[met[n]])), 0
        for n in range(places.shape[1]):
            found[own, n] /= largest
    return found


@kernel
def _sums_at(table: Table, sets: Table, places: Ints, slots: Ints) -> Floats:
    """`slots` has one more entry, for the place -1. A row whose last weight is 0 has no other."""
    (starts, columns, values), (set_starts, rows, weights) = table, sets
    sums = np.zeros((weights.shape[1], len(places), places.shape[1]), np.float32)
    for own in range(len(places)):
        for slot in range(places.shape[1]):
            slots[places[own, slot]] = slot + 1
        for at in range(set_starts[own], set_starts[own + 1]):
            end = starts[rows[at] + 1] if weights[at, -1] else 0
            for n in range(np.uint64(starts[rows[at]]), np.uint64(end)):
                slot = slots[np.uint32(columns[n])]
                if slot:
                    for weighting in range(len(sums)):
                        sums[weighting, own, slot - 1] += weights[at, weighting] * values[n]
        for place in places[own]:
            slots[place] = 0
    return sums
