"""Which of a person's purchases their next basket will hold, given the moment that they come.

A Poisson regression gives each its share of that basket, from how often and how lately it was bought, at
which hours and on which days, and whether it is due.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress, rows_between, workspace
from models.compute.jit import kernel, subroutine
from models.compute.poisson import fit_poisson
from models.compute.table import WHOLE, Table
from models.data.dataset import Dataset
from models.data.interactions import Interactions
from models.data.profile import DAY
from models.data.purchases import Purchases
from models.data.query import Query
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.baskets.rhythms import OWN_GAPS, SAME_TRIP, USUAL, Trips, expected

# The inputs: of the person, of the item, of the person's purchases of it, and of the clock.
_ALWAYS, _BASKETS, _REPEAT_SHARE, _BASKET_SIZE = range(4)
_ITEM_RETURNS, _ITEM_LATELY, _ITEM_SHARE = range(4, 7)
_GAPS, _LAST_BASKETS, _BASKET_SHARE, _THIS_MONTH, _BASKETS_BACK = range(7, 12)
_SAME_HOUR, _SAME_WEEKDAY, _DUE, _LAPSED = range(12, _INPUTS := 16)
# Their weights, where there is little to learn from.
_WEIGHTS = np.concatenate(
    [[-1, -0.5, 0.5, -0.4], [0.5, 0.1, 0.3], [0.5, 0.1, 0.3, 0, 0], [0.3, 0.2, 0.8, -0.5]]
)
_USUAL_ITEM = *USUAL, math.log(0.2), 0.0, math.log(0.1)
_STEADY, _VERY_STEADY = 0.45, 0.35  # below these spreads, a rhythm decides: among purchases, and in any list
_LEAST_REPEATS, _OFTEN_AGAIN = 0.02, math.log(0.25)
_NEWER_SHARE, _MOST_BASKETS, _AT_ONCE, _MOST_UNBOUGHT = 0.3, 4_000, 250, 20
_FROM_DUE, _UNTIL_LAPSED = 0.8, 3.0  # as multiples of the gap
_USUAL_SHARE, _UNSTEADY = math.log(0.01), 4


class Habits(NamedTuple):
    """History h's distinct items are at `starts[h]:starts[h + 1]`, the latest first."""

    starts: Ints
    items: Ints
    inputs: Floats  # [item, input]
    early: Floats  # the log of a factor for an item whose steady rhythm says that it is not due
    clocks: Floats  # [item, own gaps or expected gap or its spread or days since it was bought]


@dataclass(frozen=True, eq=False)
class HabitScorer(Scorer):
    """All features are 0 for an item that was not bought. No fit can take back `too_early`."""

    name = "habits"
    provides = (
        Feature("habit", 0.5),
        Feature("too_early", 1.0, is_fixed=True),
    )
    turns = 8
    is_personal = True

    table: Floats  # [item, its rhythm and then its inputs]
    usual: Floats  # the same for any other item
    weights: Floats
    calibrated: Floats

    @classmethod
    def untrained(cls, item_count: int) -> Self:
        usual = np.array(_USUAL_ITEM, np.float32)
        return cls(np.tile(usual, (item_count, 1)), usual, _WEIGHTS, np.zeros(OWN_GAPS))

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if not (data.event_count and data.worths.has_baskets):
            return None
        log, count = data.log.sample, len(data.items)
        if not len(log := log.only(data.is_purchase(log))):
            return None
        if np.mean(~(trips := Trips.of(log)).is_first) < _LEAST_REPEATS:
            return None
        log, weights = log.by_itself(), _WEIGHTS
        if len(older := log.only(log.ages >= _NEWER_SHARE).by_itself()):
            examples = _examples(log, _table(older, Trips.of(older), count), np.random.default_rng(data.seed))
            weights = fit_poisson(examples[0], examples[1], examples[2], _WEIGHTS) if examples else weights
        table = _table(log, trips, count)
        return cls(
            table[:-1], table[-1], weights, np.zeros(OWN_GAPS) if data.is_trial else trips.calibrated(count)
        )

    def rows(self, items: Ints) -> Floats:
        """These items' rows of the table. A new item has the usual one."""
        found = np.tile(self.usual, (len(items), 1))
        found[items < len(self.table)] = self.table[items[items < len(self.table)]]
        return found

    def log_shares(self, habits: Habits) -> Floats:
        """The log of each item's expected share of the next basket.

        A very steady rhythm gives an item its chance of being due, whatever else speaks against it.
        """
        inputs, unsteadiness = habits.inputs, np.log1p((habits.clocks[:, 2] / _VERY_STEADY) ** 8)
        least = inputs[:, _DUE] - inputs[:, _LAPSED] - inputs[:, _BASKET_SIZE] - _UNSTEADY * unsteadiness
        shares: Floats = np.maximum(inputs @ self.weights + habits.early, least + habits.early)
        return shares

    def is_due(self, habits: Habits, table: Floats) -> Mask:
        own, gaps, _, days = habits.clocks.T
        has_rhythm = (own > 0) | (table[habits.items, len(USUAL)] >= _OFTEN_AGAIN)
        is_due: Mask = has_rhythm & (days >= _FROM_DUE * gaps) & (days <= _UNTIL_LAPSED * gaps)
        return is_due

    def sure_gaps(self, habits: Habits) -> Floats:
        """The expected days between purchases, or NaN where such dates did not hold for held-out people."""
        own, gaps, spreads, _ = habits.clocks.T
        return np.where(spreads <= self.calibrated[np.minimum(own, OWN_GAPS - 1).astype(int)], gaps, np.nan)

    def habits(self, query: Query) -> Habits:
        """Those of the query's histories, shared with `features`."""
        return query.shared(self._values)[0]

    def features(self, query: Query, items: Ints) -> Floats | None:
        if query.bought is None:
            return None
        own, values = query.shared(self._values)
        return _at(own.starts, own.items, values, items, workspace(len(self.table) + 1).slots)

    def propose(self, query: Query, eligible: Mask) -> Ints | None:
        if query.bought is None:
            return None
        own, values = query.shared(self._values)
        table = Table(own.starts, own.items, np.exp(np.clip(values[:, 0], -50, 50)))
        each = (
            np.arange(len(query) + 1),
            np.arange(len(query), dtype=np.int32),
            np.ones(len(query), np.float32),
        )
        return table.best_sums(each, eligible, SHORTLIST, WHOLE)

    def _values(self, query: Query) -> tuple[Habits, Floats]:
        assert query.bought is not None
        own = habits_of(query.bought, self.table)
        too_early = own.inputs[:, _DUE] / (1 + (own.clocks[:, 2] / _VERY_STEADY) ** 8)
        return own, np.column_stack([self.log_shares(own) - _USUAL_SHARE, too_early]).astype(np.float32)


def habits_of(bought: Purchases, table: Floats) -> Habits:
    """Sums up purchases by item. `table` has a row for each number that stands for an item."""
    return Habits._make(_habits(tuple(bought), table, workspace(len(table)).slots))


def _table(log: Interactions, trips: Trips, item_count: int) -> Floats:
    def totals(items: Ints, weights: Any = None) -> Floats:
        return np.bincount(items, weights, item_count + 1) * 1.0

    people, again = totals(trips.items[trips.is_first]), totals(trips.items[trips.is_first & ~trips.is_last])
    lines, lately = totals(log.items), totals(log.items, np.exp(-log.ages / 0.08))
    sizes = np.diff(log.basket_bounds())
    shares = totals(log.items, np.repeat(1 / sizes, sizes))
    inputs = [
        (again + 5 * (again.sum() + 1) / (people.sum() + 5)) / (people + 5),
        (lately + 1) / (lines * lately.sum() / lines.sum() + 1),
        (shares + 10 * shares.sum() / lines.sum()) / (lines + 10),
    ]
    return np.column_stack([trips.rhythms(item_count), *np.log(inputs)]).astype(np.float32)


def _examples(log: Interactions, table: Floats, random: np.random.Generator) -> list[Floats]:
    """For some newer baskets: the inputs of each earlier purchase, its exposure, and its share of them."""
    bounds, parts = log.basket_bounds(), []
    firsts, ends = bounds[:-1], bounds[1:]
    begins = log.starts[log.users[firsts]]
    chosen = random.permutation(np.flatnonzero((log.ages[firsts] < _NEWER_SHARE) & (firsts > begins)))
    for some in np.array_split(chosen[:_MOST_BASKETS], _MOST_BASKETS // _AT_ONCE) if len(chosen) else ():
        own = habits_of(
            Purchases(log.items, log.times, begins[some], firsts[some], log.times[firsts[some]]), table
        )
        numbers, sizes = np.arange(len(some)), ends[some] - firsts[some]
        lines = rows_between(firsts[some], ends[some])
        baskets = np.repeat(numbers, counts := np.diff(own.starts))
        is_bought = np.isin(baskets << 32 | own.items, np.repeat(numbers, sizes) << 32 | log.items[lines])
        chances = np.maximum(is_bought, np.minimum(_MOST_UNBOUGHT / counts, 1)[baskets])
        kept = random.random(len(chances)) < chances
        parts.append(
            (own.inputs[kept], (np.exp(own.early) / chances)[kept], (is_bought / sizes[baskets])[kept])
        )
    return list(map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _habits(bought: tuple[Any, ...], table: Floats, slots: Ints) -> tuple[Any, ...]:
    row_items, times, begins, ends, at = bought
    most, count = 0, 0
    for history in range(len(ends)):
        most += ends[history] - begins[history]
    starts, items = np.zeros(len(ends) + 1, np.int64), np.empty(most, np.int32)
    inputs, early = np.zeros((most, _INPUTS), np.float32), np.empty(most, np.float32)
    # Until a history is read, a clock has the sums of the log gaps. `reached` is the earliest trip's age.
    clocks, reached, lines = np.zeros((most, 4)), np.empty(most), np.zeros(most)
    for history in range(len(ends)):
        first, end, back = count, ends[history], 0
        while end > begins[history]:
            begin = end - 1
            while begin > begins[history] and times[begin - 1] == times[begin]:
                begin -= 1
            age = (max(at[history], times[ends[history] - 1]) - times[begin]) / DAY
            terms = (
                (_LAST_BASKETS, math.exp(-back / 3)),
                (_BASKET_SHARE, math.exp(-back / 30) / (end - begin)),
                (_THIS_MONTH, math.exp(-age / 30)),
                (_SAME_HOUR, math.cos(2 * math.pi * age) * math.exp(-age / 200)),
                (_SAME_WEEKDAY, math.cos(2 * math.pi * age / 7) * math.exp(-age / 200)),
            )
            for item in row_items[begin:end]:
                if item < 0:
                    continue
                if not slots[item]:
                    items[count], clocks[count, 3], reached[count] = item, age, age
                    inputs[count, _BASKETS_BACK] = math.log(1 + back)
                    count = slots[item] = count + 1
                own = slots[item] - 1
                lines[own] += 1
                for column, term in terms:
                    inputs[own, column] += term
                if age - reached[own] > SAME_TRIP:
                    gap = math.log(age - reached[own])
                    clocks[own, 0], clocks[own, 1] = clocks[own, 0] + 1, clocks[own, 1] + gap
                    clocks[own, 2], reached[own] = clocks[own, 2] + gap * gap, age
            end, back = begin, back + 1
        starts[history + 1], length = count, ends[history] - begins[history]
        for own in range(first, count):
            row, slots[items[own]] = inputs[own], 0
            row[_ALWAYS], row[_BASKETS], row[_BASKET_SIZE] = 1, math.log(back), math.log(length / back)
            row[_REPEAT_SHARE] = 1 - (count - first) / length
            early[own] = _finish(row, clocks[own], lines[own], table[items[own]])
    return starts, items[:count], inputs[:count], early[:count], clocks[:count]


@subroutine
def _finish(row: Floats, clock: Floats, lines: float, of_item: Floats) -> float:
    """Turns one item's sums into its inputs and its clock, and gives `early`."""
    row[_ITEM_RETURNS], row[_ITEM_LATELY], row[_ITEM_SHARE] = of_item[3], of_item[4], of_item[5]
    row[_GAPS] = math.log(1 + clock[0])
    for column, least in ((_LAST_BASKETS, 0.03), (_BASKET_SHARE, 0.005), (_THIS_MONTH, 0.03)):
        row[column] = math.log(row[column] + least)
    row[_SAME_HOUR], row[_SAME_WEEKDAY] = row[_SAME_HOUR] / (lines + 2), row[_SAME_WEEKDAY] / (lines + 2)
    rhythm = np.float64(of_item[0]), np.float64(of_item[1]), np.float64(of_item[2])
    mean, spread = expected(clock[0], clock[1], clock[2], rhythm)
    lateness, clock[1], clock[2] = math.log(clock[3] + 0.25) - mean, math.exp(mean), spread
    # The chance that the gap is over, by a logistic curve. It starts a little early, as people do.
    row[_DUE] = math.log(1 / (1 + math.exp(min(-1.7 * lateness / (spread + 0.1) - 1, 50))) + 0.02)
    row[_LAPSED] = max(lateness - math.log(2) - spread, 0)
    return float((row[_DUE] - row[_LAPSED]) / (1 + (spread / _STEADY) ** 4))


@kernel
def _at(starts: Ints, items: Ints, values: Floats, others: Ints, slots: Ints) -> Floats:
    found = np.zeros((values.shape[1], len(others), others.shape[1]), np.float32)
    for history in range(len(others)):
        for row in range(starts[history], starts[history + 1]):
            slots[items[row]] = row + 1
        for place in range(others.shape[1]):
            row = slots[others[history, place]] - 1
            for feature in range(len(found) if row >= 0 else 0):
                found[feature, history, place] = values[row, feature]
        for row in range(starts[history], starts[history + 1]):
            slots[items[row]] = 0
    return found
