"""Users' histories, brought together by blocks of items for the tables that pair an item with others.

A row of such a table needs the histories of the item's users. On a cluster, each block of rows goes to one
worker, which collects just those. So no partial table is sent, and the rows are those of one process.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from models.compute.arrays import Ints, Mask, joined_starts, starts_of
from models.compute.jit import kernel
from models.compute.shards import Shards
from models.data.ratings import even_blocks

MOST_COLLECTED = 30_000_000  # entries for one block
_BLOCKS_PER_PROCESS = 2
_COST_OF_KEEPING = 4  # of choosing among the items that a row met, for each, in pairs

Result = TypeVar("Result")


class Sources(NamedTuple):
    """Row r of a block has `starts[r]:starts[r + 1]`: its users in order, and places in their histories."""

    starts: Ints
    users: Ints
    places: Ints

    def part(self, first: int, end: int) -> Self:
        """Some of the rows."""
        return self._replace(starts=self.starts[first : end + 1])


class Histories(NamedTuple):
    """User u's entries are at `starts[u]:starts[u + 1]` of each other array."""

    starts: Ints
    items: Ints
    is_source: Mask  # whether the entry counts for its own item's row
    columns: tuple[NDArray[Any], ...]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        arrays = zip(*((each.items, each.is_source, *each.columns) for each in parts), strict=True)
        items, is_source, *columns = map(np.concatenate, arrays)
        return cls(joined_starts(each.starts for each in parts), items, is_source, tuple(columns))

    def sources(self, rows: slice) -> Sources:
        return Sources(*_by_item(self.starts, self.items, self.is_source, rows.start, rows.stop))


def by_item_blocks(
    histories: Shards[Histories], item_count: int, work: Callable[[Histories, slice], Result]
) -> list[Result]:
    """What `work` makes of each block of items, in their order."""
    if histories.process_count == 1:
        return histories.by_blocks([slice(0, item_count)], _whole, partial(_on_joined, work))
    size, pairs = histories.total(_pair_counts, item_count)
    count = _BLOCKS_PER_PROCESS * histories.process_count
    if size > MOST_COLLECTED:
        count = max(count, math.ceil(pairs.sum() / MOST_COLLECTED))
    costs = pairs + _COST_OF_KEEPING * np.minimum(pairs, item_count) + 1
    blocks = even_blocks(starts_of(costs), count)
    return histories.by_blocks(blocks, _of_block, partial(_on_joined, work))


def _on_joined(work: Callable[[Histories, slice], Result], parts: Sequence[Histories], rows: slice) -> Result:
    return work(Histories.joined(parts), rows)


def _whole(part: Histories, _rows: slice) -> Histories:
    return part


def _of_block(part: Histories, rows: slice) -> Histories:
    sizes = np.diff(part.starts)
    is_needed = np.bincount(part.sources(rows).users, minlength=len(sizes)) > 0
    kept = np.repeat(is_needed, sizes)
    starts = starts_of(sizes[is_needed])
    return Histories(
        starts, part.items[kept], part.is_source[kept], tuple(each[kept] for each in part.columns)
    )


def _pair_counts(part: Histories, item_count: int) -> tuple[int, Ints]:
    sizes = np.diff(part.starts)
    pairs = np.bincount(part.items, np.repeat(sizes, sizes) * part.is_source, item_count)
    return len(part.items), pairs.astype(np.int64)


@kernel
def _by_item(starts: Ints, items: Ints, is_source: Mask, first: int, end: int) -> tuple[Ints, Ints, Ints]:
    """A counting sort."""
    ends = np.zeros(end - first + 2, np.int64)
    for n in range(len(items)):
        if is_source[n] and first <= items[n] < end:
            ends[items[n] - first + 2] += 1
    for row in range(2, len(ends)):
        ends[row] += ends[row - 1]
    users, places = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.int32)
    for user in range(len(starts) - 1):
        for n in range(starts[user], starts[user + 1]):
            if is_source[n] and first <= items[n] < end:
                slot = ends[items[n] - first + 1]
                users[slot], places[slot], ends[items[n] - first + 1] = user, n - starts[user], slot + 1
    return ends[:-1], users, places
