"""Taking rows of a table, at no cost when all of them are wanted."""

from functools import lru_cache

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel


@lru_cache(maxsize=8)
def every_row(count: int) -> Ints:
    """0 to count − 1, as one shared array that must not be changed."""
    return np.arange(count)


def is_every_row(rows: Ints, count: int) -> bool:
    return len(rows) == count and rows is every_row(count)


def take(table: Floats, rows: Ints) -> Floats:
    """table[rows], which may be the table itself."""
    return table if is_every_row(rows, len(table)) else table.take(rows)


@kernel
def sum_of_rows(
    starts: Ints, columns: Ints, values: Floats, rows: Ints, weights: Floats, size: int
) -> Floats:
    """The weighted sum of some rows of a matrix in compressed sparse rows."""
    sums = np.zeros(size, np.float32)
    for n, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            sums[columns[entry]] += weights[n] * values[entry]
    return sums
