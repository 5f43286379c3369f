"""A window of the newest events, which is bounded in size and in what one user can put into it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Ints, Mask
from models.data.profile import DAY
from models.data.purchases import cancelled

MOST_EVENTS = 250_000
MOST_PER_USER = 1_000
NEVER = -(2**62)  # before any time


class EventColumns(NamedTuple):
    """Events as numbers. Any number will do for a user, such as a hash."""

    users: Ints
    items: Ints
    types: Ints
    times: Ints
    signs: Ints  # of a purchase and of a return, or else 0

    @classmethod
    def joined(cls, parts: Sequence["EventColumns"]) -> Self:
        return cls(*map(np.concatenate, zip(_NONE, *parts, strict=True)))

    def part(self, places: slice | Ints | Mask) -> "EventColumns":
        return EventColumns(*(column[places] for column in self))

    def newest_first(self) -> "EventColumns":
        return self.part(np.argsort(-self.times, kind="stable"))


_NONE = EventColumns(*(np.empty(0, each) for each in (*[np.int64] * 4, np.int8)))


@dataclass(frozen=True, eq=False)
class RecentEvents:
    """The newest `MOST_EVENTS`, newest first, of which no user has more than `MOST_PER_USER`."""

    events: EventColumns = _NONE
    full_users: tuple[int, ...] = ()  # whose older events would not be kept
    bots: tuple[int, ...] = ()  # those of them whose events all lie within one day
    passers_by: Ints = field(default_factory=lambda: _NONE.users)  # who have one event in the whole log
    cut_at: int = NEVER  # the newest time at which an event may have been dropped for want of room
    whole_after: int = NEVER  # every later event of a person is here

    @property
    def is_full(self) -> bool:
        return len(self.events.times) >= MOST_EVENTS

    def with_events(self, more: EventColumns, passers_by: Ints) -> "RecentEvents":
        """With `more` added, and cut to the limits. `passers_by` are its users with no other event."""
        events = EventColumns.joined([more, self.events]).newest_first()
        users, counts = np.unique(events.users, return_counts=True)
        full, is_kept = users[counts >= MOST_PER_USER].tolist(), np.ones(len(events.users), np.bool_)
        bots, ends = [], []
        for user in full:
            own = np.flatnonzero(events.users == user)
            is_kept[own[MOST_PER_USER:]] = False
            if events.times[own[0]] - (end := int(events.times[own[MOST_PER_USER - 1]])) < DAY:
                bots.append(user)
            else:
                ends.append(end)
        kept = events.part(np.flatnonzero(is_kept)[:MOST_EVENTS])
        cut_at = max(self.cut_at, int(kept.times[-1])) if len(kept.times) == MOST_EVENTS else self.cut_at
        passing = np.concatenate([self.passers_by, passers_by])
        passing = passing[np.isin(passing, kept.users)]
        return RecentEvents(kept, tuple(full), tuple(bots), passing, cut_at, max([cut_at, *ends]))

    def with_returning_users(self, users: Ints) -> "RecentEvents":
        """These users have a further event, perhaps of a type not held here, so they are no passers-by."""
        has_returned = np.isin(self.passers_by, users)
        return replace(self, passers_by=self.passers_by[~has_returned]) if has_returned.any() else self

    @cached_property
    def of_people(self) -> EventColumns:
        """Without bots, returns and the purchases that those cancel."""
        own = self.events
        is_gone = cancelled(own.users, own.items, own.times, own.signs) | np.isin(own.users, self.bots)
        return own.part(~is_gone) if is_gone.any() else own

    def of_types(self, types: Sequence[int], returns: Sequence[int]) -> EventColumns:
        """The events of these types, without bots'. Returns are left out, but for the types in `returns`."""
        found, own = self.of_people.part(np.isin(self.of_people.types, types)), self.events
        if not returns:
            return found
        named = own.part(np.isin(own.types, returns) & ~np.isin(own.users, self.bots))
        return EventColumns.joined([found, named]).newest_first()
