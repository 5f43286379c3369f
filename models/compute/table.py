"""Sparse tables with a row for each item, cut to each row's strongest entries."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, three_digits
from models.compute.heap import move_best_first
from models.compute.jit import kernel
from models.compute.threads import in_parallel

_MOST_PER_ROW, _FEWEST_PER_ROW, _MOST_ENTRIES = 200, 20, 12_000_000
_ROWS_AT_ONCE = 1_024

Rows = tuple[Ints, Ints, Floats]  # their sizes, and then all their columns and values


class Table(NamedTuple):
    """Compressed sparse rows, always of the same types, so that each kernel is compiled once."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: Any) -> Self:
        rows = sparse.csr_array(matrix)
        return cls(
            rows.indptr.astype(np.int64),
            rows.indices.astype(np.int32, copy=False),
            rows.data.astype(np.float32, copy=False),
        )

    @classmethod
    def in_blocks(cls, count: int, find: Callable[[int, int], Rows]) -> Self:
        """`find` gives the rows of a range. Ranges are worked on side by side."""
        parts = in_parallel(
            lambda first: find(first, min(first + _ROWS_AT_ONCE, count)), range(0, count, _ROWS_AT_ONCE)
        )
        sizes, columns, values = (np.concatenate(each) for each in zip(*parts, strict=True))
        return cls(np.concatenate([[0], sizes.cumsum()]), columns, values)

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

    def sum_of_rows(self, rows: Ints, weights: Floats, width: int) -> Floats:
        sums, met = np.zeros(width, np.float32), np.empty(width + 1, np.int32)
        _add_rows(*self, rows.astype(np.int32), weights.astype(np.float32), sums, met, False)
        return sums

    # In these three, set s of rows is `rows[starts[s]:starts[s + 1]]`, and the table is square.
    # NumPy's zeros, unlike a kernel's, cost nothing where they are not touched.

    def sums_at(self, starts: Ints, rows: Ints, weights: Floats, places: Ints) -> Floats:
        """[column of `weights`, set, place]: each set's weighted sums in some columns, which are distinct or -1."""
        return _sums_at(*self, starts, rows, weights, places, np.zeros(self.item_count + 1, np.int32))

    def scaled_sums_at(self, starts: Ints, rows: Ints, weights: Floats, places: Ints) -> Floats:
        """[set, place]: the same, scaled so that the largest of a column outside the set is ±1."""
        return _scaled_sums_at(*self, starts, rows, weights, places, np.zeros(self.item_count, np.float32))

    def best_sums(
        self, starts: Ints, rows: Ints, weights: Floats, eligible: Mask, n: int, *, cubed: bool = False
    ) -> Ints:
        """[set, place]: the eligible columns with the highest positive sums, filled up with -1."""
        return _best_sums(
            *self, starts, rows, weights, eligible, n, cubed, np.zeros(self.item_count, np.float32)
        )

    def cut(self, size: int) -> Self:
        """The first entries of each row, which in a table that was built here are the strongest."""
        sizes = np.minimum(np.diff(self.starts), size)
        starts = np.concatenate([[0], sizes.cumsum()])
        kept = np.repeat(self.starts[:-1] - starts[:-1], sizes) + np.arange(starts[-1])
        return type(self)(starts, self.columns[kept], self.values[kept])


def row_size(item_count: int) -> int:
    """A large catalogue keeps fewer entries for each item, so that memory grows only with the items."""
    return min(max(_MOST_ENTRIES // item_count, _FEWEST_PER_ROW), _MOST_PER_ROW)


def product(left: Table, right: Table, size: int) -> Table:
    """The strongest `size` of each row of a square product, without its diagonal (Gustavson's algorithm)."""
    return Table.in_blocks(left.item_count, lambda first, end: _product(first, end, size, *left, *right))


def strongest(matrix: Any, size: int) -> Table:
    return product(Table.of(sparse.eye_array(matrix.shape[0], dtype=np.float32)), Table.of(matrix), size)


@kernel
def _product(
    first: int,
    end: int,
    size: int,
    left_starts: Ints,
    left_columns: Ints,
    left_values: Floats,
    starts: Ints,
    columns: Ints,
    values: Floats,
) -> Rows:
    count = len(left_starts) - 1
    sums, met, found = np.zeros(count, np.float32), np.empty(count + 1, np.int32), np.empty(count, np.float32)
    sizes, filled = np.empty(end - first, np.int64), 0
    kept, kept_values = np.empty(len(sizes) * size, np.int32), np.empty(len(sizes) * size, np.float32)
    for row in range(first, end):
        met_count = 0
        for place in range(left_starts[row], left_starts[row + 1]):
            middle, weight = left_columns[place], left_values[place]
            for n in range(starts[middle], starts[middle + 1]):
                column, term = np.uint32(columns[n]), weight * values[n]
                if column != row and term > 0:
                    met[met_count] = column
                    met_count += sums[column] == 0
                    sums[column] += term
        for n in range(met_count):
            found[n], sums[met[n]] = sums[met[n]], 0
        sizes[row - first] = move_best_first(found, met, met_count, size)
        for n in range(sizes[row - first]):
            kept[filled], kept_values[filled] = met[n], found[n]
            filled += 1
    return sizes, kept[:filled].copy(), kept_values[:filled].copy()


@kernel
def _add_rows(
    starts: Ints,
    columns: Ints,
    values: Floats,
    rows: Ints,
    weights: Floats,
    sums: Floats,
    met: Ints,
    cubed: bool,
) -> int:
    """Notes the columns that it meets, and returns how many. Terms that cancel exactly may note one twice."""
    count, most = np.uint64(0), np.uint64(len(met) - 1)
    for place, row in enumerate(rows):
        weight = weights[place]
        for n in range(np.uint64(starts[row]), np.uint64(starts[row + 1] if weight else 0)):
            column, value = np.uint32(columns[n]), values[n]  # unsigned: no check for negative indices
            met[count], term = column, weight * (value * value * value if cubed else value)
            count += np.uint64((sums[column] == 0) & (term != 0) & (count < most))
            sums[column] += term
    return np.int64(count)  # type: ignore[return-value]


@kernel
def _best_sums(
    starts: Ints,
    columns: Ints,
    values: Floats,
    set_starts: Ints,
    rows: Ints,
    weights: Floats,
    eligible: Mask,
    size: int,
    cubed: bool,
    sums: Floats,
) -> Ints:
    found = np.full((len(set_starts) - 1, size), -1, np.int32)
    met, scores = np.empty(2 * len(sums) + 1, np.int32), np.empty(2 * len(sums) + 1, np.float32)
    for each in range(len(found)):
        first, end, kept = set_starts[each], set_starts[each + 1], 0
        for n in range(
            _add_rows(starts, columns, values, rows[first:end], weights[first:end], sums, met, cubed)
        ):
            column = met[n]
            met[kept], scores[kept], sums[column] = column, sums[column], 0
            kept += eligible[column] & (scores[kept] > 0)
        for n in range(move_best_first(scores, met, kept, size)):
            found[each, n] = met[n]
    return found


@kernel
def _scaled_sums_at(
    starts: Ints,
    columns: Ints,
    values: Floats,
    set_starts: Ints,
    rows: Ints,
    weights: Floats,
    places: Ints,
    sums: Floats,
) -> Floats:
    found, met = np.empty(places.shape, np.float32), np.empty(2 * len(sums) + 1, np.int32)
    for each in range(len(found)):
        first, end, largest = set_starts[each], set_starts[each + 1], np.float32(1e-30)
        count = _add_rows(starts, columns, values, rows[first:end], weights[first:end], sums, met, False)
        for n in range(first, end):
            sums[rows[n]] = 0
        for n in range(places.shape[1]):
            found[each, n] = sums[places[each, n]]
        for n in range(count):
            largest, sums[met[n]] = max(largest, abs(sums[met[n]])), 0
        for n in range(places.shape[1]):
            found[each, n] /= largest
    return found


@kernel
def _sums_at(
    starts: Ints,
    columns: Ints,
    values: Floats,
    set_starts: Ints,
    rows: Ints,
    weights: Floats,
    places: Ints,
    slots: Ints,  # zeros, and one more for the place -1
) -> Floats:
    sums = np.zeros((weights.shape[1], len(places), places.shape[1]), np.float32)
    for each in range(len(places)):
        for slot in range(places.shape[1]):
            slots[places[each, slot]] = slot + 1
        for at in range(set_starts[each], set_starts[each + 1]):
            for n in range(
                np.uint64(starts[rows[at]]), np.uint64(starts[rows[at] + 1] if weights[at, -1] else 0)
            ):
                slot = slots[np.uint32(columns[n])]
                if slot:
                    for column in range(len(sums)):
                        sums[column, each, slot - 1] += weights[at, column] * values[n]
        for place in places[each]:
            slots[place] = 0
    return sums
