"""Users' values summed by bands, from which the moments under any round cap follow exactly.

So a cap can follow the data, and yet a report on millions of users reads a few hundred sums.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from models.evaluation.experiments import Moments

EDGES = [float(f"{digit}e{power}") for power in range(-2, 30) for digit in (1, 2, 5)]
CAPPED_SHARE, CAPPED_USERS = 0.01, 5


class Cell(NamedTuple):
    """The users whose value y and earlier spending x lie in the same two bands."""

    reached: bool  # whether they had the event at all
    band: int
    earlier_band: int
    sums: Moments


class Group(NamedTuple):
    everyone: Sequence[Cell]  # with no y
    active: Sequence[Cell]  # those of them who have the event, or a value


def band_of(value: float) -> int:
    """0 for 0. Band b holds sizes up to `EDGES[b - 1]`, and has the value's sign."""
    return int(math.copysign(1 + bisect_left(EDGES, abs(value)), value)) if value else 0


def cap_of(cells: Iterable[Cell], *, earlier: bool = False) -> float:
    """The lowest round figure that few exceed: 1% of those who have a value, or five if that is more.

    Among fewer than 50 it is a tenth. Infinite if nobody exceeds it. Give it the cells of all variants.
    """
    users: Counter[int] = Counter()
    for each in cells:
        users[abs(each.earlier_band if earlier else each.band)] += each.sums.users
    del users[0]
    few, above = max(CAPPED_SHARE * users.total(), min(CAPPED_USERS, users.total() // 10)), 0
    for band in sorted(users, reverse=True):
        if above + users[band] > few:
            return EDGES[band - 1] if above else math.inf
        above += users[band]
    return math.inf


def users_above(cells: Iterable[Cell], cap: float) -> int:
    return sum(each.sums.users for each in cells if _exceeds(each.band, cap))


def moments(
    group: Group, cap: float = math.inf, earlier_cap: float = math.inf, *, is_share: bool = False
) -> Moments:
    """With `is_share`, y is 1 for those who had the event."""
    everyone, active = (
        _total(_capped(each, cap, earlier_cap, is_share) for each in cells) for cells in group
    )
    return everyone._replace(y=active.y, yy=active.yy, xy=active.xy)


def _capped(cell: Cell, cap: float, earlier_cap: float, is_share: bool) -> Moments:
    users, y, yy, x, xx, xy = cell.sums
    if _exceeds(cell.earlier_band, earlier_cap):
        x, xx, xy = users * earlier_cap, users * earlier_cap**2, y * earlier_cap
    if is_share or _exceeds(cell.band, cap):
        own = float(cell.reached) if is_share else math.copysign(cap, cell.band)
        y, yy, xy = users * own, users * own**2, x * own
    return Moments(users, y, yy, x, xx, xy)


def _exceeds(band: int, cap: float) -> bool:
    return band != 0 and EDGES[abs(band) - 1] > cap


def _total(parts: Iterable[Moments]) -> Moments:
    return Moments._make(map(sum, zip(Moments(0, 0, 0), *parts, strict=True)))
