"""How many people turned to each item in a period that has more events than a window holds.

The database counts, and a server keeps two numbers for each item. A tally is a sum over users, so it follows
the log by taking off what the users with new or lapsed events added before, and adding what they add now.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from app.catalog.groups import has_groups, product_of
from app.core.values import now
from app.events import recent
from app.events.by_user import is_only_event, nth_newest_time
from app.events.lookups import each_of
from app.events.reading import Codes, Types
from app.events.returns import is_not_returned
from app.events.tables import events
from models.compute.arrays import Ints
from models.data.profile import DAY

_MOST_USERS = 100_000  # to follow at once; for more it is quicker to count anew
_USER, _ITEM, _TYPE, _TIME, _ARRIVAL = events.c["user_id", "item_id", "type", "timestamp", "arrival"]


class Period(NamedTuple):
    first: int
    until: int  # from which the hours are counted back
    last: int  # the newest event's time, which may lie a little ahead of the clock


class People(NamedTuple):
    """The number of people for each item or group, by its code."""

    items: Ints
    everyone: Ints
    passers_by: Ints  # those of them who did nothing else

    def plus(self, other: "People", times: int = 1) -> "People":
        items, places = np.unique(np.concatenate([self.items, other.items]), return_inverse=True)
        everyone, passers_by = (
            np.bincount(places, np.concatenate([own, times * more]), len(items)).astype(np.int64)
            for own, more in zip(self[1:], other[1:], strict=True)
        )
        # Until the count that follows a merge or an erasure, more can be taken off than was added.
        kept = everyone > 0
        return People(items[kept], everyone[kept], passers_by.clip(0, everyone)[kept])


@dataclass(frozen=True, eq=False)
class Tally:
    period: Period
    people: People
    bots: frozenset[str]
    since: int | None  # the time of the oldest event that was counted


@dataclass
class PeriodCount:
    """Counts a `Tally` for a window, and keeps it up to date. Whoever asks for it moves `period` along."""

    item_codes: Codes
    named: frozenset[str]
    period: Period

    def fill(self, connection: sa.Connection, settled: int) -> Tally:
        log = _Log(connection, Types.read(connection, self.named), self.period, settled)
        bots = log.bots_among(sa.select(_USER).where(*log.counted).distinct().subquery().c.user_id)
        people = log.people(log.is_person(bots), self.item_codes)
        return Tally(log.period, people, bots, log.oldest(bots))

    def follow(self, connection: sa.Connection, held: Tally, after: int, settled: int) -> Tally | None:
        if settled <= after and self.period == held.period:
            return held
        types = Types.read(connection, self.named)
        old, new = _Log(connection, types, held.period, after), _Log(connection, types, self.period, settled)
        if len(users := new.changed_since(old)) > _MOST_USERS:
            return None
        bots = held.bots.difference(users) | new.bots_among(each_of(connection, users).c.value)
        before = old.people(old.is_among(users - held.bots), self.item_codes)
        people = held.people.plus(new.people(new.is_among(users - bots), self.item_codes)).plus(before, -1)
        return Tally(new.period, people, bots, new.oldest(bots))

    def is_large(self, held: Tally) -> bool:
        return True


@dataclass(frozen=True)
class _Log:
    """The log as it was when `settled` arrived, seen through one period."""

    connection: sa.Connection
    types: Types
    period: Period
    settled: int

    @property
    def counted(self) -> tuple[sa.ColumnElement[bool], ...]:
        # The sum keeps the planner off the index of arrivals.
        is_within = _TIME.between(self.period.first, self.period.last)
        return is_within, _TYPE.in_(self.types.counted), self.settled >= _ARRIVAL + 0

    def standing(self, whose: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
        """These users' events, less returned purchases. A return may come after the period's last event."""
        if self.types.known_types.purchases.isdisjoint(self.types.counted):
            return whose
        since = _TIME.between(self.period.first, now() + DAY), self.settled >= _ARRIVAL + 0
        return whose & is_not_returned(
            self.connection, self.types.known_types, whose, _TYPE.in_(self.types.needed), *since
        )

    def is_among(self, users: Collection[str]) -> sa.ColumnElement[bool]:
        return _USER.in_(sa.select(each_of(self.connection, users).c.value))

    def is_person(self, bots: Collection[str]) -> sa.ColumnElement[bool]:
        return ~self.is_among(bots) if bots else sa.true()

    def bots_among(self, user: sa.ColumnElement[Any]) -> frozenset[str]:
        """The users whose newest events all lie within a day. It looks back to a day before the period."""
        times = self.period.first - DAY, now() + DAY
        newest, oldest = (
            nth_newest_time(user, n, self.types.for_bots, times, self.settled)
            for n in (1, recent.MOST_PER_USER)
        )
        is_bot = sa.case((oldest.is_(None), sa.false()), else_=newest - oldest < DAY)
        return frozenset(self.connection.scalars(sa.select(user).where(is_bot)))

    def people(self, whose: sa.ColumnElement[bool], codes: Codes) -> People:
        counted, count = (*self.counted, self.standing(whose)), sa.func.count
        everyone, passing = dict[str, int](), dict[str, int]()
        unbought = [name for name in self.types.counted if name not in self.types.known_types.declared]
        for key in (_ITEM, product_of(_ITEM)) if has_groups(self.connection) else (_ITEM,):
            rows = sa.select(key.label("key"), _USER, _TYPE).where(*counted).subquery().c
            by_key = sa.select(rows.key, count(rows.user_id.distinct())).group_by(rows.key)
            everyone.update(self.connection.execute(by_key).all())
            if unbought:
                single = (
                    sa.select(rows.user_id, sa.func.min(rows.key).label("key"))
                    .where(rows.type.in_(unbought))
                    .group_by(rows.user_id)
                    .having(count() == 1)
                    .subquery()
                )
                is_alone = is_only_event(single.c.user_id, self.types.not_ignored, self.settled)
                alone = sa.select(single.c.key, count()).where(is_alone).group_by(single.c.key)
                passing.update(self.connection.execute(alone).all())
        counts = list(everyone.values()), [passing.get(key, 0) for key in everyone]
        return People(codes.add(list(everyone)), *(np.array(each, np.int64) for each in counts))

    def oldest(self, bots: Collection[str]) -> int | None:
        times = sa.select(_TIME).where(*self.counted, self.is_person(bots)).order_by(_TIME)
        oldest: int | None = self.connection.scalar(times.limit(1))
        return oldest

    def changed_since(self, old: "_Log") -> set[str]:
        """The users whose count may have changed. It stops at one more than `_MOST_USERS`."""
        firsts, lasts = (
            sorted([old.period.first, self.period.first]),
            sorted([old.period.last, self.period.last]),
        )
        changes = (
            _ARRIVAL.between(old.settled + 1, self.settled) & _TYPE.in_(self.types.not_ignored),
            _TIME.between(firsts[0], firsts[1] - 1) & _TYPE.in_(self.types.counted),
            _TIME.between(lasts[0] + 1, lasts[1]) & _TYPE.in_(self.types.counted),
        )
        users = sa.union(*(sa.select(_USER).where(each) for each in changes))
        return set(self.connection.scalars(users.limit(_MOST_USERS + 1)))
