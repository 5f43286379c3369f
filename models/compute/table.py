"""Sparse tables with a row for each item, cut to each row's strongest entries, and sums of their rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from scipy import sparse

from models.compute.arrays import (
    Floats,
    Ints,
    Mask,
    joined_starts,
    round_to_float16,
    rows_between,
    starts_of,
    workspace,
)
from models.compute.jit import kernel, subroutine
from models.compute.lanes import fetch
from models.compute.threads import in_parallel
from models.compute.top import move_best_first

_MOST_PER_ROW, _FEWEST_PER_ROW, _MOST_ENTRIES = 200, 20, 9_000_000
_ROWS_AT_ONCE = 1_024
WHOLE, _LEAST_DEPTH = 2**40, 16  # as the most that a sum may read, and the least that it reads of a row
MOST_SOURCES = 1_000  # of a history's items, so many can be reasons

# Weighted sets of a table's rows, such as histories: where each set starts, the rows, and their weights.
Sets: TypeAlias = tuple[Ints, Ints, Floats]


class Table(NamedTuple):
    """Compressed sparse rows, always of the same types, so that each kernel is compiled once."""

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
            return cls(starts_of(kept.sum(axis=1)), columns[kept], values[kept])

        return Table.stacked(list(in_parallel(block, range(0, count, _ROWS_AT_ONCE))))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        starts, columns, values = zip(*parts, strict=True)
        return cls(joined_starts(starts), np.concatenate(columns), np.concatenate(values))

    @property
    def item_count(self) -> int:
        return len(self.starts) - 1

    def as_matrix(self) -> "sparse.csr_array[Any]":
        """For a square table. With indices of mixed types, SciPy would copy the columns."""
        parts = self.values, self.columns, self.starts.astype(np.int32)
        return sparse.csr_array(parts, shape=(self.item_count, self.item_count))

    def rounded(self) -> Self:
        return self._replace(values=round_to_float16(self.values))

    def part(self, first: int, end: int) -> Self:
        """Some of the rows."""
        own = slice(self.starts[first], self.starts[end])
        return type(self)(self.starts[first : end + 1] - own.start, self.columns[own], self.values[own])

    def cut(self, size: int) -> Self:
        """The first entries of each row, which in a table that was built here are the strongest."""
        sizes = np.minimum(np.diff(self.starts), size)
        kept = rows_between(self.starts[:-1], self.starts[:-1] + sizes)
        return type(self)(starts_of(sizes), self.columns[kept], self.values[kept])

    def sum_of_rows(self, rows: Ints, weights: Floats, width: int) -> Floats:
        one = np.array([0, len(rows)]), rows.astype(np.int32), weights.astype(np.float32)
        _add_rows(self, one, 0, WHOLE, sums := np.zeros(width, np.float32), _column_buffer(width))
        return sums

    def sums_at(self, sets: Sets, places: Ints) -> Floats:
        """Each set's weighted sum of rows, at some distinct columns or -1, as [weighting, set, place].

        The sets' weights are [row, weighting].
        """
        return _sums_at(self, sets, places, workspace(len(self.starts)).slots)

    def links(self, sets: Sets, places: Ints) -> Floats:
        """[0, place, row], for one set: the entries that `sums_at` reads."""
        return _links(self, sets, places, workspace(len(self.starts)).slots)

    def best_sums(self, sets: Sets, eligible: Mask, n: int, most: int) -> Ints:
        """[set, place]: the eligible columns with the highest positive sums, filled up with -1."""
        return _best_sums(self, sets, eligible, n, -1, most, workspace(len(eligible)).floats)[0]


def row_size(item_count: int) -> int:
    """A large catalogue keeps fewer entries for each item, so that memory grows only with the items."""
    return min(max(_MOST_ENTRIES // item_count, _FEWEST_PER_ROW), _MOST_PER_ROW)


def product(left: Table, right: Table, size: int) -> Table:
    """The strongest `size` of each row of a square product, without its diagonal (Gustavson's algorithm)."""
    every = np.ones(left.item_count, np.bool_)

    def find(first: int, end: int) -> tuple[Ints, Floats]:
        sets = left.starts[first : end + 1], left.columns, left.values
        return _best_sums(right, sets, every, size, first, WHOLE, workspace(len(every)).floats)

    return Table.in_blocks(left.item_count, find)


def added(tables: Sequence[Table], size: int) -> Table:
    """The strongest `size` of each row of the sum of square tables, without its diagonal."""
    count, every = tables[0].item_count, np.ones(tables[0].item_count, np.bool_)

    def find(first: int, end: int) -> tuple[Ints, Floats]:
        own = Table.stacked([each.part(first, end) for each in tables])
        rows = np.arange(own.item_count, dtype=np.int32).reshape(len(tables), -1).T.ravel()
        sets = np.arange(0, len(rows) + 1, len(tables)), rows, np.ones(len(rows), np.float32)
        return _best_sums(own, sets, every, size, first, WHOLE, workspace(count).floats)

    return Table.in_blocks(count, find)


@subroutine
def _column_buffer(width: int) -> Ints:
    """For the columns that a sum meets. Terms that cancel exactly may bring one twice."""
    return np.empty(2 * width + 1, np.int32)


@subroutine
def read_until(starts: Ints, columns: Ints, rows: Ints, weights: Floats, most: int) -> Ints:
    """Where the reading of each of a set's rows ends: at its start if it has no weight.

    A row gets an even share of `most`, or its weight's share if that is larger.
    """
    ends, weighted, mass = np.empty(len(rows), np.int64), 0, 1e-30
    for at in range(len(rows)):
        weighted, mass = weighted + (weights[at] != 0), mass + abs(weights[at])
    depth = max(most // max(weighted, 1), _LEAST_DEPTH)
    for at, row in enumerate(rows):
        own = max(depth, int(most * abs(weights[at]) / mass)) if weights[at] else 0
        ends[at] = min(starts[row + 1], starts[row] + own)
    for at, row in enumerate(rows):
        fetch(columns, starts[row], ends[at])
    return ends


@kernel
def _add_rows(table: Table, sets: Sets, own: int, most: int, sums: Floats, touched: Ints) -> int:
    """Adds one set's rows to `sums`, notes the columns that it meets, and returns how many."""
    (starts, columns, values), (set_starts, rows, weights) = table, sets
    count, room, first, last = np.uint64(0), np.uint64(len(touched) - 1), set_starts[own], set_starts[own + 1]
    ends = read_until(starts, columns, rows[first:last], weights[first:last], most)
    for at in range(first, last):
        fetch(values, starts[rows[at]], ends[at - first])
    for at in range(first, last):
        weight = weights[at]
        for n in range(np.uint64(starts[rows[at]]), np.uint64(ends[at - first])):
            column, value = np.uint32(columns[n]), values[n]  # unsigned: no check for negative indices
            touched[count], term = column, weight * value
            count += np.uint64((sums[column] == 0) & (term != 0) & (count < room))
            sums[column] += term
    return int(np.int64(count))


@kernel
def _best_sums(
    table: Table, sets: Sets, eligible: Mask, size: int, diagonal: int, most: int, sums: Floats
) -> tuple[Ints, Floats]:
    """Unless `diagonal` is -1, set s leaves out the column `diagonal + s`."""
    found, touched = np.full((len(sets[0]) - 1, size), -1, np.int32), _column_buffer(len(eligible))
    values, scores = np.empty(found.shape, np.float32), np.empty(len(touched), np.float32)
    for own in range(len(found)):
        kept, left_out = np.uint64(0), diagonal + own * (diagonal >= 0)
        for n in range(_add_rows(table, sets, own, most, sums, touched)):
            column = np.uint32(touched[n])
            touched[kept], scores[kept], sums[column] = column, sums[column], 0
            kept += np.uint64(eligible[column] & (scores[kept] > 0) & (column != left_out))
        for n in range(move_best_first(scores, touched, np.int64(kept), size)):
            found[own, n], values[own, n] = touched[n], scores[n]
    return found, values


@kernel
def _sums_at(table: Table, sets: Sets, places: Ints, slots: Ints) -> Floats:
    """`slots` has one more entry, for the place -1. A row whose last weight is 0 has no other."""
    (starts, columns, values), (set_starts, rows, weights) = table, sets
    sums = np.zeros((weights.shape[1], len(places), places.shape[1]), np.float32)
    hits, terms = np.empty(places.shape[1] + 1, np.uint32), np.empty(places.shape[1] + 1, np.float32)
    for own in range(len(places)):
        first, last = set_starts[own], set_starts[own + 1]
        for slot in range(places.shape[1]):
            slots[places[own, slot]] = slot + 1
        for at in range(first, last):
            count, end = np.uint64(0), starts[rows[at] + (weights[at, -1] != 0)]
            # Without a branch, which could not be foreseen.
            for n in range(np.uint64(starts[rows[at]]), np.uint64(end)):
                slot = slots[np.uint32(columns[n])]
                hits[count], terms[count] = slot - 1, values[n]
                count += np.uint64(slot > 0)
            for weighting in range(len(sums)):
                weight = weights[at, weighting]
                for n in range(count if weight else np.uint64(0)):
                    sums[weighting, own, hits[n]] += weight * terms[n]
        for slot in range(places.shape[1]):
            slots[places[own, slot]] = 0
    return sums


@kernel
def _links(table: Table, sets: Sets, places: Ints, slots: Ints) -> Floats:
    (starts, columns, values), (_, rows, weights) = table, sets
    found = np.zeros((1, len(places), min(len(rows), MOST_SOURCES)), np.float32)
    for slot, place in enumerate(places):
        slots[place] = slot + 1
    for at in range(found.shape[2]):
        for n in range(np.uint64(starts[rows[at]]), np.uint64(starts[rows[at] + (weights[at, -1] != 0)])):
            slot = slots[np.uint32(columns[n])]
            if slot:
                found[0, slot - 1, at] = values[n]
    for place in places:
        slots[place] = 0
    return found
