"""Sparse tables with a row for each item, cut to each row's strongest entries."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints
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
    def row_count(self) -> int:
        return len(self.starts) - 1

    def as_matrix(self) -> "sparse.csr_array[Any]":
        """For a square table. With indices of mixed types, SciPy would copy the columns."""
        parts = self.values, self.columns, self.starts.astype(np.int32)
        return sparse.csr_array(parts, shape=(self.row_count, self.row_count))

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
    return Table.in_blocks(left.row_count, lambda first, end: _product(first, end, size, *left, *right))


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
