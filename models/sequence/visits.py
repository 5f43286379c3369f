"""Histories of events, summed up by item. Training takes them by the hundred, and a request has one."""

import math
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.data.events import DAY, HOUR
from models.sequence.pairs import FAR_APART

WEIGHTINGS = ("last", "recent", "all")
OWN = ("seen", "count", "last", "recent", "steps_back", "hours_back", "basket_share", "this_month", "returns")
CONTEXT = ("events", "baskets", "repeat_share", "last_gap", "last_worth", "last_basket")
MOST_READ = 100  # tables are read for so many of a history's newest items

_RECENT_STEPS, _ALL_STEPS, _MONTH = 3.0, 100.0, 30.0 * DAY
_OWN_COUNT, _CONTEXT_COUNT = len(OWN), len(CONTEXT)


class Events(NamedTuple):
    """Arrays with an entry for each event."""

    items: Ints
    times: Ints
    baskets: Ints  # equal for events that happened together
    worths: Floats
    returns: Floats  # the log of how much likelier than usual its kind is followed by the same item


class Visits(NamedTuple):
    """Visit v's distinct items are at `starts[v]:starts[v + 1]`, the newest first."""

    starts: Ints
    items: Ints
    weights: Floats  # [item, weighting]: how far it speaks for what comes next
    own: Floats  # [item, one of OWN]
    positions: Ints  # of the item's newest event
    context: Floats  # [visit, one of CONTEXT]

    @classmethod
    def of(cls, events: Events, begins: Ints, ends: Ints, item_count: int) -> Self:
        """Each visit is a range of the events. An event whose item is below 0 only counts as a step."""
        return cls(*_summarise(*events, begins, ends, np.zeros(item_count, np.int32)))


@kernel
def _summarise(
    event_items: Ints,
    times: Ints,
    baskets: Ints,
    worths: Floats,
    returns: Floats,
    begins: Ints,
    ends: Ints,
    rows: Ints,  # zeros, for each item's row plus one
) -> tuple[Ints, Ints, Floats, Floats, Ints, Floats]:
    most = 0
    for visit in range(len(ends)):
        most += ends[visit] - begins[visit]
    starts, items, positions = (
        np.zeros(len(ends) + 1, np.int64),
        np.empty(most, np.int32),
        np.empty(most, np.int64),
    )
    weights, own = np.zeros((most, 3), np.float32), np.zeros((most, _OWN_COUNT), np.float32)
    context, count = np.zeros((len(ends), _CONTEXT_COUNT), np.float32), 0
    last_baskets = np.empty(most, np.int64)
    for visit in range(len(ends)):
        last, basket_count, last_known, last_size, gap = ends[visit] - 1, 0, 0, 0, 0
        for event in range(last, begins[visit] - 1, -1):
            steps, age, item = last - event, max(times[last] - times[event], 0), event_items[event]
            basket_count += event == last or baskets[event] != baskets[event + 1]
            gap = age if basket_count == 2 else gap
            if item < 0:
                continue
            if not rows[item]:
                items[count], positions[count], last_baskets[count] = item, event, 0
                own[count, 0], own[count, 8] = 1, returns[event]
                own[count, 4], own[count, 5] = math.log1p(steps), math.log1p(age / HOUR)
                count += 1
                rows[item] = count
            row = rows[item] - 1
            recent = math.exp(-steps / _RECENT_STEPS) * (FAR_APART + (1 - FAR_APART) * math.exp(-age / DAY))
            if not last_size or basket_count == last_known:
                last_known, last_size = basket_count, last_size + 1
                weights[row, 0], own[row, 2] = max(weights[row, 0], worths[event]), 1
            weights[row, 1] += worths[event] * recent
            weights[row, 2] += (worths[event] * math.exp(-steps / _ALL_STEPS)) ** 2
            own[row, 1] += 1
            own[row, 3] += recent
            if last_baskets[row] != basket_count:
                last_baskets[row] = basket_count
                own[row, 6] += 1
                own[row, 7] += math.exp(-age / _MONTH)
        starts[visit + 1], mass = count, 0.0
        for row in range(starts[visit], count):
            mass += weights[row, 2] if row < starts[visit] + MOST_READ else 0
        for row in range(starts[visit], count):
            rows[items[row]] = 0
            weights[row, 0] /= math.sqrt(last_size)
            weights[row, 2] = math.sqrt(weights[row, 2] / max(mass, 1))
            own[row, 1], own[row, 7] = math.log1p(own[row, 1]), math.log1p(own[row, 7])
            own[row, 6] /= basket_count + 1
        length = ends[visit] - begins[visit]
        if length:
            context[visit, 0], context[visit, 1] = math.log(length), math.log(basket_count)
            context[visit, 2], context[visit, 3] = (
                1 - (count - starts[visit]) / length,
                math.log1p(gap / HOUR),
            )
            context[visit, 4], context[visit, 5] = worths[last], math.log(max(last_size, 1))
    return starts, items[:count], weights[:count], own[:count], positions[:count], context
