"""Purchases as shops record them: a return cancels one, and an order makes several one basket."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Ints, Mask

PURCHASE, RETURN = 1, -1
NO_ORDER = 0
_LOOK_BACK = 100  # among how many purchases a return looks for one that is large enough


class Purchases(NamedTuple):
    """History h bought `begins[h]:ends[h]`, oldest first, and is asked about the time `at[h]`.

    Rows with one time are a basket. An UNKNOWN item only fills its basket.
    """

    items: Ints
    times: Ints
    begins: Ints
    ends: Ints
    at: Ints

    @staticmethod
    def of_person(items: Ints, times: Sequence[int], at: int | None) -> "Purchases":
        """Events that a request adds may be older than the stored ones."""
        order = np.argsort(own := np.array(times, np.int64), kind="stable")
        bounds = np.array([0, len(own), own.max(initial=0) if at is None else at])
        return Purchases(items[order].astype(np.int32), own[order], bounds[:1], bounds[1:2], bounds[2:])

    def part(self, histories: slice | Ints) -> "Purchases":
        return Purchases(self.items, self.times, *(each[histories] for each in self[2:]))


def cancelled(users: Ints, items: Ints, times: Ints, signs: Ints) -> Mask:
    """The returns, and for each the user's latest purchase of the item that still stood at its time."""
    is_gone: Mask = signs == RETURN
    if not is_gone.any():
        return is_gone
    rows = np.flatnonzero((signs != 0) & np.isin(users, users[is_gone]) & np.isin(items, items[is_gone]))
    # Files often have only the day, so a purchase comes before a return of the same time.
    rows = rows[np.lexsort((is_gone[rows], times[rows]))]
    standing = defaultdict(list)
    for row, user, item in zip(rows.tolist(), users[rows].tolist(), items[rows].tolist(), strict=True):
        if not is_gone[row]:
            standing[user, item].append(row)
        elif own := standing.get((user, item)):
            is_gone[own.pop()] = True
    return is_gone


class Refund(NamedTuple):
    place: int  # the return's, among the events
    purchase: int  # its place
    amount: float
    is_whole: bool  # it takes the last of the purchase


def refunds(events: Iterable[tuple[int, float | None, str | None]]) -> Iterator[Refund]:
    """What returns take off one user's purchases of one item. Each event is a sign, a value and an order.

    A return goes to the latest purchase that has that much left, or else to the latest that has anything
    left. If it names an order in which the item was bought, it goes to no other.
    """
    left: dict[int, float] = {}  # of the purchases that stand
    by_order: defaultdict[str | None, list[int]] = defaultdict(list)  # None has them all
    for place, (sign, value, order) in enumerate(events):
        if sign == PURCHASE:
            left[place] = value or 0
            for key in {None, order}:
                by_order[key].append(place)
        elif own := by_order.get(order) or by_order[None]:
            while len(own) > 1 and own[-1] not in left:
                own.pop()
            if standing := [each for each in reversed(own[-_LOOK_BACK:]) if each in left]:
                purchase = next((each for each in standing if left[each] >= abs(value or 0)), standing[0])
                amount = left[purchase] if value is None else abs(value)
                if (rest := round(left.pop(purchase) - amount, 8)) > 0:
                    left[purchase] = rest
                yield Refund(place, purchase, amount, is_whole=rest <= 0)
            else:
                yield Refund(place, own[-1], 0, is_whole=False)


def basket_times(users: Ints, types: Ints, orders: Ints, times: Ints) -> Ints:
    """Times by which a user's events at one time are a basket. An order may be any number but NO_ORDER.

    An order's lines of one type get the time of the first, plus the microseconds that part it from others.
    """
    rows = np.flatnonzero(orders != NO_ORDER)
    if not len(rows):
        return times
    rows = rows[np.lexsort((times[rows], orders[rows], types[rows], users[rows]))]
    is_first = _is_new(users[rows], types[rows], orders[rows])
    firsts = rows[is_first]
    in_time = np.lexsort((firsts, times[firsts], users[firsts]))
    places, moved = np.arange(len(firsts)), times[firsts]
    is_apart = _is_new(users[firsts[in_time]], moved[in_time])
    moved[in_time] += 1 + places - np.maximum.accumulate(places * is_apart)
    found = times.copy()
    found[rows] = moved[is_first.cumsum() - 1]
    return found


def _is_new(*columns: Ints) -> Mask:
    """Whether a row differs from the one before it."""
    return np.append(True, np.any([each[1:] != each[:-1] for each in columns], axis=0))
