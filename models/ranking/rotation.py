"""Marking down what a person was shown and passed over (impression discounting).

Each earlier visit that showed a product multiplies its score by (1 − rotation)^0.12 at first. That fades.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.compute.arrays import find_sorted
from models.data.catalog import Catalog
from models.data.profile import DAY, HOUR
from models.ranking.order import NOTHING, Ranked

HALF_LIFE = 7 * DAY
_POWER, _LEAST_LEFT = 0.12, 1e-9
_CLOCK_ERROR = HOUR  # an event's time may be a browser's


class Showing(NamedTuple):
    """What one list, or one page of it, held."""

    time: int
    visit: str
    items: Sequence[str]


def markdowns(
    catalog: Catalog, shown: Iterable[Showing], opened: Mapping[str, int], rotation: float, at: int
) -> Ranked:
    """Ascending rows, with the logs of their factors. `opened` has the time of each item's last click."""
    # However often a visit showed an item, it was passed over once.
    times = {(own.visit, item): own.time for own in sorted(shown) for item in own.items}
    rows, clicked = catalog.positions([item for _, item in times]), catalog.positions(opened)
    when = np.fromiter(times.values(), np.int64, len(times))[rows >= 0]
    if not len(rows := rows[rows >= 0]):
        return NOTHING
    clicks, clicked = np.fromiter(opened.values(), np.int64, len(opened))[clicked >= 0], clicked[clicked >= 0]
    if (products := catalog.products) is not None:
        rows, clicked = products.labels[rows], products.labels[clicked]
    rows, places = np.unique(rows, return_inverse=True)
    loads = np.bincount(places, 0.5 ** (np.maximum(at - when, 0) / HALF_LIFE))
    firsts = np.full(len(rows), when.max())
    np.minimum.at(firsts, places, when)
    which, at_rows = find_sorted(clicked, rows)
    loads[at_rows[clicks[which] >= firsts[at_rows] - _CLOCK_ERROR]] = 0
    found = Ranked(rows, loads * _POWER * math.log(max(1 - rotation, _LEAST_LEFT)))
    if products is None:
        return found
    own, members = products.members_of(rows)
    return Ranked(members, found.scores[own]).part(np.argsort(members))
