"""How many people turned to each item lately."""

import numpy as np

from app.events.recent import EventColumns
from models.compute.arrays import Floats, Ints
from models.data.interactions import PASSERS_PER_PERSON
from models.data.profile import DAY

_FADING = 2 * DAY  # at this age a person counts a quarter


def weighed(everyone: Ints, passers_by: Ints, *, has_others: bool = False) -> Floats:
    """Each item's number of people, in which passers-by count for little.

    If there are only passers-by, they count in full. `has_others` says that there are people beyond
    `everyone`.
    """
    others = everyone - passers_by
    return others + passers_by / (PASSERS_PER_PERSON if has_others or others.any() else 1)


def count_people(events: EventColumns, passers_by: Ints) -> tuple[Ints, Floats]:
    """The items of these events, and how many people each has."""
    own = _one_per_person(events)
    items, places, everyone = np.unique(own.items, return_inverse=True, return_counts=True)
    return items, weighed(everyone, np.bincount(places[np.isin(own.users, passers_by)], minlength=len(items)))


def count_fading(events: EventColumns, passers_by: Ints, until: int) -> tuple[Ints, Floats]:
    """Time-decayed popularity: a person counts 1 / (1 + age / 2 days)². The events come newest first.

    Unlike an exponential, that leaves an old log its order when live events begin years later. So that
    nobody can make a trend alone, nobody counts as newer than the item's second newest person. Items with
    one person come after all others, and those with only a few passers-by after them.
    """
    own = _one_per_person(events)
    own = own.part(np.argsort(own.items, kind="stable"))
    is_passing = np.isin(own.users, passers_by)
    # In whole parts of a person, which add up exactly.
    parts = np.where(is_passing & ~is_passing.all(), 1, PASSERS_PER_PERSON)
    items, firsts, places = np.unique(own.items, return_index=True, return_inverse=True)
    sums = np.concatenate([[0], parts.cumsum()])
    people = np.add.reduceat(parts, firsts) // PASSERS_PER_PERSON
    seconds = np.where(people > 1, sums.searchsorted(sums[firsts] + 2 * PASSERS_PER_PERSON) - 1, firsts)
    ages = np.maximum(until - np.minimum(own.times, own.times[seconds][places]), 0)
    trends = np.add.reduceat(parts / PASSERS_PER_PERSON * (1 + ages / _FADING) ** -2, firsts)
    for fewest in (2, 1):
        is_ahead, is_next = people >= fewest, people == fewest - 1
        trends[is_next] *= trends.min(initial=fewest, where=is_ahead) / fewest
    return items, trends


def _one_per_person(events: EventColumns) -> EventColumns:
    """The first event of each user and item, in their order."""
    _, users = np.unique(events.users, return_inverse=True)
    _, firsts = np.unique(users << 32 | events.items, return_index=True)
    return events.part(np.sort(firsts))
