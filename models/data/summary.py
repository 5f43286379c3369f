"""Histories summed up by item, which is how scorers read them."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, workspace
from models.compute.jit import kernel
from models.compute.table import Sets
from models.data.interactions import DONT_KNOW, EVENT, NEAR, NO_TIME, Interactions
from models.data.profile import DAY, HOUR
from models.data.worths import Weighed

SPANS = ("last", "recent", "all")
OWN = ("seen", "count", "last", "recent", "steps_back", "hours_back", "basket_share", "this_month", "returns")
CONTEXT = ("events", "baskets", "repeat_share", "last_gap", "last_worth", "last_basket")
MOST_READ = 100  # of a history's items, only so many of the newest have a weight by an event, or by span
FAR_APART = 0.4  # what an event keeps of its say about another if days lie between them
_RECENT_STEPS, _ALL_STEPS, _MONTH = 3.0, 100.0, 30.0 * DAY
_FADING, _FADED = 10.0, 0.3  # over about so many later steps, an event's weight falls to this share
_OWN_COUNT, _CONTEXT_COUNT = len(OWN), len(CONTEXT)


class Summary(NamedTuple):
    """History h's distinct trained items are at `starts[h]:starts[h + 1]`, the newest first."""

    starts: Ints
    items: Ints
    kinds: Ints  # of the row that holds: a rating outweighs a view, and a view a cover that was not tapped
    weights: Floats  # how far it speaks for items like it: 1 for a like, and below 0 for a dislike
    likes: Floats
    by_span: Floats  # [item, one of SPANS]: how far it speaks for what comes next
    own: Floats  # [item, one of OWN]
    context: Floats  # [history, one of CONTEXT]
    sizes: Floats  # [history, 1]: how many items have a weight. One that is NEAR counts in part

    @classmethod
    def of(cls, rows: Interactions, weighed: Weighed, begins: Ints, ends: Ints, item_count: int) -> Self:
        """Each history is a range of the rows. An UNKNOWN item only counts as a step."""
        columns = rows.items, rows.kinds, rows.times, *weighed[1:]
        return cls._make(_summarise(columns, begins, ends, workspace(item_count).slots))

    @property
    def is_personal(self) -> bool:
        """Whether anything was liked, visited or picked."""
        return NEAR in self.kinds.tobytes() or 1 in self.likes.tolist()

    @property
    def is_timed(self) -> Mask:
        return self.own[:, OWN.index("seen")].astype(np.bool_)

    def sets(self, weights: Floats) -> Sets:
        """The histories as weighted sets of items."""
        return self.starts, self.items, weights


@kernel
def _summarise(rows: tuple[Any, ...], begins: Ints, ends: Ints, slots: Ints) -> tuple[Any, ...]:
    """`slots` take each item's place plus one. The columns are those of SPANS, OWN and CONTEXT."""
    row_items, row_kinds, times, values, baskets = rows
    row_weights, row_likes, worths, returns = values[0], values[1], values[2], values[3]
    most, sizes = 0, np.zeros((len(ends), 1), np.float32)
    for history in range(len(ends)):
        most += ends[history] - begins[history]
    starts, items = np.zeros(len(ends) + 1, np.int64), np.empty(most, np.int32)
    kinds = np.empty(most, np.int8)
    weights, likes, count = np.zeros(most, np.float32), np.zeros(most, np.float32), 0
    by_span, own = np.zeros((most, 3), np.float32), np.zeros((most, _OWN_COUNT), np.float32)
    context, last_baskets = np.zeros((len(ends), _CONTEXT_COUNT), np.float32), np.zeros(most, np.int64)
    for history in range(len(ends)):
        first, last, faded, fadings = count, ends[history] - 1, 0, 0.0
        length = basket_count = last_known = last_size = gap = untimed = distinct = 0
        for row in range(last, begins[history] - 1, -1):
            item, kind, is_timed = row_items[row], row_kinds[row], times[row] != NO_TIME
            steps, age = last - row, max(times[last] - times[row], 0) if is_timed else 0
            if is_timed or (item >= 0 and row_weights[row] > 0):
                length += 1
                basket_count += length == 1 or (is_timed and baskets[row] != baskets[row + 1])
                gap = age if is_timed and basket_count == 2 else gap
            if item < 0:
                continue
            is_first = not slots[item]
            if is_first:
                items[count], count, slots[item] = item, count + 1, count + 1
            at = slots[item] - 1
            if is_first or (kinds[at] == EVENT and EVENT < kind < NEAR):
                kinds[at], weights[at], likes[at] = kind, row_weights[row], row_likes[row]
                if kind == EVENT:
                    fading = (_FADED + (1 - _FADED) * math.exp(-steps / _FADING)) * (at < first + MOST_READ)
                    weights[at] *= fading
                    faded, fadings = faded + (fading > 0), fadings + fading
            if not is_timed:
                if is_first and kind < DONT_KNOW and weights[at] > 0:
                    by_span[at, 2], untimed, distinct = weights[at] ** 2, untimed + 1, distinct + 1
                continue
            if is_first:
                own[at, 0], own[at, 8], distinct = 1, returns[row], distinct + 1
                own[at, 4], own[at, 5] = math.log(1 + steps), math.log(1 + age / HOUR)
            recent = math.exp(-steps / _RECENT_STEPS) * (FAR_APART + (1 - FAR_APART) * math.exp(-age / DAY))
            if not last_size or basket_count == last_known:
                last_known, last_size = basket_count, last_size + 1
                by_span[at, 0], own[at, 2] = max(by_span[at, 0], worths[row]), 1
            by_span[at, 1] += worths[row] * recent
            by_span[at, 2] += (worths[row] * math.exp(-steps / _ALL_STEPS)) ** 2
            own[at, 1] += 1
            own[at, 3] += recent
            if last_baskets[at] != basket_count:
                last_baskets[at] = basket_count
                own[at, 6] += 1
                own[at, 7] += math.exp(-age / _MONTH)
        starts[history + 1], mass, read = count, 0.0, 0
        for at in range(first, count):
            read += by_span[at, 2] > 0
            by_span[at, 2] *= read <= MOST_READ
            mass += by_span[at, 2]
        for at in range(first, count):
            slots[items[at]] = 0
            if kinds[at] == EVENT and faded:  # together they weigh as much as ever
                weights[at] *= faded / fadings
            if not own[at, 0] and weights[at] > 0:  # what has no time is one basket, before all that has
                by_span[at, 0] = weights[at] * (last_size == 0)
                by_span[at, 1] = weights[at] * min(_RECENT_STEPS / untimed, 1) * FAR_APART ** (last_size > 0)
            sizes[history, 0] += weights[at] if kinds[at] == NEAR else weights[at] != 0
            by_span[at, 0] /= math.sqrt(max(last_size or untimed, 1))
            by_span[at, 2] = math.sqrt(by_span[at, 2] / max(mass, 1))
            if own[at, 0]:
                own[at, 1], own[at, 7] = math.log(1 + own[at, 1]), math.log(1 + own[at, 7])
                own[at, 6] /= basket_count + 1
            if not by_span[at, 2]:
                by_span[at, 0] = by_span[at, 1] = 0
        if length:
            context[history, 0], context[history, 1] = math.log(length), math.log(basket_count)
            context[history, 2], context[history, 3] = 1 - distinct / length, math.log1p(gap / HOUR)
            context[history, 4] = worths[last] if last_size else 1
            context[history, 5] = math.log(max(last_size, 1))
    found = items[:count], kinds[:count], weights[:count], likes[:count], by_span[:count], own[:count]
    return starts, *found, context, sizes
