"""Item-to-item tables from pairs of events in one user's history.

    S[i,j] = Σ over users of their strongest pair (i, j) / ((users of i + 1)^0.6 (users of j + 1)^0.4)

A user counts once for a pair, however often they repeat it.
"""

import math

import numpy as np

from models.arrays import Floats, Ints
from models.compute.heap import move_best_first
from models.compute.jit import kernel
from models.data.events import DAY, EventLog
from models.sequence.table import Rows, Table, row_size

FAR_APART = 0.4  # what a pair keeps if days lie between its events

_STEPS, _WINDOW = 10, 100
_STALE, _FRESH_SHARE = 0.3, 0.3
_SOURCE_POWER, _TARGET_POWER = 0.6, 0.4


def follows(log: EventLog, worths: Floats, *, backwards: bool = False) -> Table:
    """j comes up to ten steps after i. Pairs that are near in steps and in time, and new, count for more."""
    by_step = np.concatenate([np.zeros(_STEPS + 1), 1 / np.arange(1, _STEPS + 1)])
    freshness = _STALE + np.exp(-log.ages / _FRESH_SHARE)
    return _table(log, by_step[::-1] if backwards else by_step, worths * freshness, worths, FAR_APART)


def together(log: EventLog, worths: Floats) -> Table:
    """One user has both, within a hundred events of each other. Active users count for less."""
    distinct = np.bincount(log.users[log.is_latest])
    return _table(log, np.ones(2 * _WINDOW + 1), worths * (distinct[log.users] + 1) ** -0.5, worths, 1.0)


def _table(log: EventLog, by_step: Floats, of_source: Floats, of_target: Floats, far_apart: float) -> Table:
    scales = [(log.users_per_item + 1) ** -power for power in (_SOURCE_POWER, _TARGET_POWER)]
    weights = [np.ascontiguousarray(each, np.float32) for each in (by_step, of_source, of_target, *scales)]
    events = log.starts, log.users, log.items, log.times, *log.by_item
    count = len(log.vocabulary)
    return Table.in_blocks(
        count, lambda first, end: _pairs(first, end, row_size(count), far_apart, *events, *weights)
    )


@kernel
def _pairs(
    first: int,
    end: int,
    size: int,
    far_apart: float,
    starts: Ints,
    users: Ints,
    items: Ints,
    times: Ints,
    item_starts: Ints,
    positions: Ints,
    by_step: Floats,  # from so many steps before to as many after
    of_source: Floats,
    of_target: Floats,
    row_scales: Floats,
    column_scales: Floats,
) -> Rows:
    count, reach = len(row_scales), len(by_step) // 2
    sums, met, found = np.zeros(count, np.float32), np.empty(count + 1, np.int32), np.empty(count, np.float32)
    owners, owned = np.empty(count, np.int32), np.empty(count, np.float32)  # the last user, and their part
    sizes, filled = np.empty(end - first, np.int64), 0
    kept, kept_values = np.empty(len(sizes) * size, np.int32), np.empty(len(sizes) * size, np.float32)
    for row in range(first, end):
        met_count = 0
        for source in positions[item_starts[row] : item_starts[row + 1]]:
            user = users[source]
            for target in range(max(source - reach, starts[user]), min(source + reach + 1, starts[user + 1])):
                item = np.uint32(items[target])
                weight = by_step[target - source + reach] * of_source[source] * of_target[target]
                if item == row or weight <= 0:
                    continue
                if far_apart < 1:
                    weight *= far_apart + (1 - far_apart) * math.exp(
                        -abs(times[target] - times[source]) / DAY
                    )
                if sums[item] == 0:
                    met[met_count], owners[item] = item, -1
                    met_count += 1
                before = owned[item] if owners[item] == user else np.float32(0)
                if weight > before:
                    sums[item] += weight - before
                    owners[item], owned[item] = user, weight
        for n in range(met_count):
            found[n], sums[met[n]] = sums[met[n]] * row_scales[row] * column_scales[met[n]], 0
        sizes[row - first] = move_best_first(found, met, met_count, size)
        for n in range(sizes[row - first]):
            kept[filled], kept_values[filled] = met[n], found[n]
            filled += 1
    return sizes, kept[:filled].copy(), kept_values[:filled].copy()
