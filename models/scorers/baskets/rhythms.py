"""How long a person takes to buy an item again.

The log of a gap is normal around the person's own mean, and people's means are normal around the item's. So
the item's rhythm speaks until the person has shown their own, and a steady person's takes over at once.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import subroutine
from models.data.interactions import Interactions
from models.data.profile import DAY

SAME_TRIP = 0.5  # days; purchases that are closer leave no gap
# Before any data: the mean log gap, and its variances within and between people.
USUAL = np.log(30), 0.64, 0.5
TOLERANCE, _LEAST_HELD = 0.25, 0.6  # a due date holds if the purchase is within this share of the gap
OWN_GAPS = 3  # due dates are judged apart for no gap of one's own, for one, and for more
_SPREADS = np.array([0.1, 0.15, 0.2, 0.25, 0.3, 0.4])
_PSEUDO, _LEAST_VARIANCE, _SURE = 5.0, 0.002, 1.64


@subroutine
def expected(count: Any, total: Any, squares: Any, of_item: tuple[Any, Any, Any]) -> tuple[Any, Any]:
    """The next log gap's mean and standard deviation, from the sums of a person's earlier ones."""
    mean, within, between = of_item
    some = np.maximum(count, 1.0)
    # The item's variance fades faster than a normal prior's would, since a few people are far steadier.
    scatter = np.maximum(squares - total * total / some, 0.0)
    variance = (scatter + within / some) / (some - 1 + 1 / some) + _LEAST_VARIANCE
    precision = count / variance + 1 / between
    return (total / variance + mean / between) / precision, np.sqrt(variance + 1 / precision)


class Trips(NamedTuple):
    """Each time that a person bought an item, by person and item and then in order."""

    items: Ints
    keys: Floats  # the person's
    days: Floats
    is_first: Mask
    sums: Floats  # [trip, count or sum or sum of squares]: of the person's log gaps up to it

    @classmethod
    def of(cls, log: Interactions) -> Self:
        order = np.argsort(log.users.astype(np.int64) << 32 | log.items, kind="stable")
        users, items, days = log.users[order], log.items[order], log.times[order] / DAY
        is_first = (np.diff(users, prepend=-1) != 0) | (np.diff(items, prepend=-1) != 0)
        kept = is_first | (np.diff(days, prepend=0) > SAME_TRIP)
        users, items, days, is_first = (each[kept] for each in (users, items, days, is_first))
        gaps = np.log(np.where(is_first, 1, np.diff(days, prepend=0)))
        sums = np.column_stack([~is_first, gaps, gaps**2]).cumsum(axis=0)
        sums -= sums[np.maximum.accumulate(np.arange(len(days)) * is_first)]
        return cls(items, log.keys[users], days, is_first, sums)

    @property
    def is_last(self) -> Mask:
        return np.roll(self.is_first, -1)

    def rhythms(self, item_count: int, among: Mask | bool = True) -> Floats:
        """[item, as USUAL], and then a row for an item of which nothing is known."""
        rows = np.flatnonzero(self.is_last & ~self.is_first & among)
        if not len(rows):
            return np.tile(USUAL, (item_count + 1, 1))
        items, (counts, totals, squares) = self.items[rows], self.sums[rows].T
        means, people = totals / counts, np.bincount(items, minlength=item_count + 1)

        def shrunk(sums: Floats, weights: Floats, usual: float) -> Floats:
            overall = (sums.sum() + usual) / (weights.sum() + 1)
            own, mass = (np.bincount(items, each, item_count + 1) for each in (sums, weights))
            found: Floats = (own + _PSEUDO * overall) / (mass + _PSEUDO)
            return found.clip(min=_LEAST_VARIANCE)

        of_items = np.bincount(items, means, item_count + 1) / np.maximum(people, 1)
        between = shrunk((means - of_items[items]) ** 2, 1 - 1 / people[items], USUAL[2])
        pseudo = between / (across := np.var(of_items[people > 0]) + 0.1)
        centres = (people * of_items + pseudo * means.mean()) / (people + pseudo)
        within = shrunk(squares - totals * means, counts - 1, USUAL[1])
        return np.column_stack([centres, within, between + across * pseudo / (people + pseudo)])

    def calibrated(self, item_count: int) -> Floats:
        """For each of OWN_GAPS, the widest spread up to which due dates held. It is 0 if none did.

        Each is foretold from the person's earlier trips, and the rhythms of the other half of the people.
        A person who did not come back missed it.
        """
        is_odd = self.keys * 2**30 % 1 < 0.5
        odd, even = (self.rhythms(item_count, each)[self.items] for each in (~is_odd, is_odd))
        own = np.where(is_odd[:, None], odd, even).T
        means, spreads = expected(self.sums[:, 0], self.sums[:, 1], self.sums[:, 2], (own[0], own[1], own[2]))
        gaps, real = np.exp(means), np.where(self.is_last, np.inf, np.diff(self.days, append=0))
        is_over = self.days + (1 + TOLERANCE) * gaps <= self.days.max()
        size = len(_SPREADS) + 1
        cells = np.minimum(self.sums[:, 0], OWN_GAPS - 1).astype(int) * size + _SPREADS.searchsorted(spreads)
        cases, held = (
            np.bincount(cells, each, OWN_GAPS * size).reshape(OWN_GAPS, size)[:, :-1]
            for each in (is_over, is_over & (np.abs(real - gaps) <= TOLERANCE * gaps))
        )
        is_sure = _is_sure(held, cases) & _is_sure(held.cumsum(axis=1), cases.cumsum(axis=1))
        widest: Floats = (_SPREADS * is_sure).max(axis=1)
        return widest


def _is_sure(held: Any, cases: Any) -> Any:
    """A one-sided score test, at 95%."""
    return held - _LEAST_HELD * cases > _SURE * np.sqrt(cases * _LEAST_HELD * (1 - _LEAST_HELD))
