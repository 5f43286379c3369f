"""A window of the newest events, which is bounded in size and in what one user can put into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from models.arrays import Ints, Mask
from models.data.events import DAY

MOST_EVENTS = 250_000
MOST_PER_USER = 1_000


class EventColumns(NamedTuple):
    """Events as numbers. Any number will do for a user, such as a hash."""

    users: Ints
    items: Ints
    types: Ints
    times: Ints

    @classmethod
    def joined(cls, parts: Sequence["EventColumns"]) -> Self:
        return cls(*map(np.concatenate, zip(_NONE, *parts, strict=True)))

    def part(self, places: slice | Ints | Mask) -> "EventColumns":
        return EventColumns(*(column[places] for column in self))

    def newest_first(self) -> "EventColumns":
        return self.part(np.argsort(-self.times, kind="stable"))


_NONE = EventColumns(*np.empty((4, 0), np.int64))


@dataclass(frozen=True, eq=False)
class RecentEvents:
    """The newest `MOST_EVENTS`, newest first, of which no user has more than `MOST_PER_USER`."""

    events: EventColumns = _NONE
    full_users: tuple[int, ...] = ()  # whose older events would not be kept
    bots: tuple[int, ...] = ()  # those of them whose events all lie within one day

    @property
    def is_full(self) -> bool:
        return len(self.events.times) >= MOST_EVENTS

    def with_events(self, more: EventColumns) -> "RecentEvents":
        events = EventColumns.joined([more, self.events]).newest_first()
        users, counts = np.unique(events.users, return_counts=True)
        full, bots, is_kept = (
            users[counts >= MOST_PER_USER].tolist(),
            [],
            np.ones(len(events.users), np.bool_),
        )
        for user in full:
            own = np.flatnonzero(events.users == user)
            is_kept[own[MOST_PER_USER:]] = False
            if events.times[own[0]] - events.times[own[MOST_PER_USER - 1]] < DAY:
                bots.append(user)
        return RecentEvents(events.part(np.flatnonzero(is_kept)[:MOST_EVENTS]), tuple(full), tuple(bots))

    @cached_property
    def of_people(self) -> EventColumns:
        return self.events.part(~np.isin(self.events.users, self.bots)) if self.bots else self.events
