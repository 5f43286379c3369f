"""How many people turned to each item lately."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.data.events import DAY
from models.data.recent import EventColumns
from models.scorers.base import Feature, Features, Scorer, UserState

_FADING = 2 * DAY  # at this age a person counts a quarter


@dataclass(frozen=True, eq=False)
class TrendingScorer(Scorer):
    """`trend` comes from live events, and covers every row of the catalogue. No version stores it."""

    name = "trending"
    features = (Feature("trend", 0.0, (0.0, 0.0)),)

    trends: Floats

    def score(self, user: UserState, items: Ints) -> Features:
        return {"trend": self.trends[items]}

    def score_new(self, user: UserState, items: Ints) -> Features:
        return self.score(user, items)


def count_people(events: EventColumns) -> tuple[Ints, Floats]:
    """The items of these events, and how many people each has."""
    items, people = np.unique(_one_per_person(events).items, return_counts=True)
    return items, people.astype(np.float32)


def count_fading(events: EventColumns, until: int) -> tuple[Ints, Floats]:
    """Time-decayed popularity: a person counts 1 / (1 + age / 2 days)². The events come newest first.

    Unlike an exponential, that leaves an old log its order when live events begin years later. So that
    nobody can make a trend alone, an item's newest person counts only as much as its second newest,
    and items with one person come after all others.
    """
    own = _one_per_person(events)
    own = own.part(np.argsort(own.items, kind="stable"))
    weights = (1 + np.maximum(until - own.times, 0) / _FADING) ** -2
    items, firsts, people = np.unique(own.items, return_index=True, return_counts=True)
    is_shared = people > 1
    weights[firsts[is_shared]] = weights[firsts[is_shared] + 1]
    trends = np.add.reduceat(weights, firsts)
    trends[~is_shared] *= trends.min(initial=2, where=is_shared) / 2
    return items, trends.astype(np.float32)


def _one_per_person(events: EventColumns) -> EventColumns:
    """The first event of each user and item, in their order."""
    _, users = np.unique(events.users, return_inverse=True)
    _, firsts = np.unique(users << 32 | events.items, return_index=True)
    return events.part(np.sort(firsts))
