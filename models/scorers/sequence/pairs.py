"""Item-to-item tables from pairs of events in one user's history.

    S[i,j] = Σ over users of their strongest pair (i, j) / ((users of i + 1)^0.6 (users of j + 1)^0.4)

A user counts once for a pair, however often they repeat it.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.lanes import prefetch
from models.compute.table import Table, added, row_size
from models.compute.top import move_best_first
from models.data.dataset import Dataset
from models.data.interactions import Interactions
from models.data.item_blocks import Histories, Sources, by_item_blocks
from models.data.profile import DAY
from models.data.scale import Scale
from models.data.summary import FAR_APART
from models.data.worths import Worths

_STEPS, _WINDOW = 10, 100
_AHEAD = 4  # an item's users lie all over the log, so their events are fetched so many users early
_STALE, _FRESH_SHARE = 0.3, 0.3
_SOURCE_POWER, _TARGET_POWER = 0.6, 0.4


class Pairs(NamedTuple):
    # j comes up to ten steps after i. Pairs that are near in steps and in time, and new, count for more.
    follows: Table
    precedes: Table  # the same, with j before i
    together: Table  # one user has both, within a hundred events of each other. Active users count for less


def find_pairs(data: Dataset) -> Pairs:
    """A row counts as far as the log knows its item, so a few events beside many ratings say little."""
    histories = data.log.pieces.map(_histories, data.worths, data.scale)
    blocks = by_item_blocks(histories, len(data.items), partial(_of_block, data.people, data.in_log))
    return Pairs(*map(Table.stacked, zip(*blocks, strict=True)))


def near_items(data: Dataset) -> Table:
    """The sum of the three tables."""
    return added(data.shared(find_pairs), row_size(len(data.items)))


def _histories(log: Interactions, by_type: Worths, scale: Scale | None) -> Histories:
    worths, distinct = by_type.weigh(log, scale).worths, np.bincount(log.users[log.is_latest])
    fresh = worths * (_STALE + np.exp(-log.ages / _FRESH_SHARE))
    shared = worths * (distinct[log.users] + 1) ** -0.5
    weights = (each.astype(np.float32) for each in (worths, fresh, shared))
    return Histories(log.starts, log.items, np.ones(len(log), np.bool_), (log.times, *weights))


def _of_block(people: Ints, in_log: Floats, histories: Histories, rows: slice) -> Pairs:
    (times, worths, fresh, shared), sources = histories.columns, histories.sources(rows)
    scales = [((people + 1) ** -power).astype(np.float32) for power in (_SOURCE_POWER, _TARGET_POWER)]
    scales[0] *= in_log
    events, size = (histories.starts, histories.items, times), row_size(len(people))

    def table(by_step: Floats, of_source: Floats, far_apart: float) -> Table:
        weights = np.ascontiguousarray(by_step, np.float32), of_source, worths, *scales

        def find(first: int, end: int) -> tuple[Ints, Floats]:
            return _pairs(rows.start + first, size, far_apart, sources.part(first, end), events, weights)

        return Table.in_blocks(rows.stop - rows.start, find)

    after = np.concatenate([np.zeros(_STEPS + 1), 1 / np.arange(1, _STEPS + 1)])
    follows, precedes = (table(each, fresh, FAR_APART) for each in (after, after[::-1]))
    return Pairs(follows, precedes, table(np.ones(2 * _WINDOW + 1), shared, 1.0))


@kernel
def _pairs(
    first: int,
    size: int,
    far_apart: float,
    sources: Sources,
    events: tuple[Ints, ...],
    weights: tuple[Floats, ...],
) -> tuple[Ints, Floats]:
    """`by_step` goes from so many steps before a source to as many after."""
    (source_starts, users, places), (starts, items, times) = sources, events
    by_step, of_source, of_target, row_scales, column_scales = weights
    count, reach, end = len(row_scales), len(by_step) // 2, first + len(source_starts) - 1
    sums = np.zeros(count, np.float32)
    touched = np.empty(count + 1, np.int32)
    found = np.empty(count, np.float32)
    owners, owned = np.empty(count, np.int32), np.empty(count, np.float32)  # the last user, and their part
    kept, values = np.full((end - first, size), -1, np.int32), np.empty((end - first, size), np.float32)
    for row in range(first, end):
        touched_count = np.int64(0)
        for own in range(source_starts[row - first], source_starts[row - first + 1]):
            user, ahead = users[own], min(own + _AHEAD, len(users) - 1)
            prefetch(starts, users[min(ahead + _AHEAD, len(users) - 1)])
            soon = starts[users[ahead]] + places[ahead]
            prefetch(items, soon)
            prefetch(times, soon)
            prefetch(of_source, soon)
            prefetch(of_target, soon)
            source = starts[user] + places[own]
            for target in range(max(source - reach, starts[user]), min(source + reach + 1, starts[user + 1])):
                item = np.uint32(items[target])
                weight = by_step[target - source + reach] * of_source[source] * of_target[target]
                if item == row or weight <= 0:
                    continue
                if far_apart < 1:
                    days = abs(times[target] - times[source]) / DAY
                    weight *= far_apart + (1 - far_apart) * math.exp(-days)
                if sums[item] == 0:
                    touched[touched_count], owners[item] = item, -1
                    touched_count += 1
                before = owned[item] if owners[item] == user else np.float32(0)
                if weight > before:
                    sums[item] += weight - before
                    owners[item], owned[item] = user, weight
        for n in range(touched_count):
            found[n], sums[touched[n]] = sums[touched[n]] * row_scales[row] * column_scales[touched[n]], 0
        for n in range(move_best_first(found, touched, touched_count, size)):
            kept[row - first, n], values[row - first, n] = touched[n], found[n]
    return kept, values
