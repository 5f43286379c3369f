"""Adding lists and events to the sums by day."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import sqlalchemy as sa

from app.core.database import Database, upsert
from app.core.values import batches
from app.events.locks import hold_off_merges
from app.events.merges import merged_among
from app.placements.outcomes.counting import LARGEST_VALUE
from app.placements.outcomes.people import people_of
from app.placements.tables import comparison_days, comparison_users, crediting

LISTS = ""  # in place of a type of event

_COLUMNS = ("count", "value", "users", "last_users", "anonymous", "dropped", "empty")


class Key(NamedTuple):
    comparison: int
    day: int
    variant: str
    type: str


def lock_sums(connection: sa.Connection) -> int:
    """Keep other writers of the sums out. Return the arrival up to which events are in them."""
    arrival: int = connection.execute(sa.select(crediting.c.arrival).with_for_update()).scalar_one()
    return arrival


@contextmanager
def writing_sums(database: Database) -> Iterator[sa.Connection]:
    """A transaction that keeps out merges, erasures and other writers of the sums, locking in that order."""
    with database.write() as connection:
        hold_off_merges(connection)
        lock_sums(connection)
        yield connection


class Sums:
    """Collects what one transaction adds. The caller must have called `lock_sums`."""

    def __init__(self) -> None:
        self._added: defaultdict[Key, defaultdict[str, float]] = defaultdict(lambda: defaultdict(int))
        self._seen: set[tuple[Key, str]] = set()

    def add(self, key: Key, user: str | None, value: float | None = None) -> None:
        own = self._added[key]
        own["count"] += 1
        own["value"] += min(max(value or 0, -LARGEST_VALUE), LARGEST_VALUE)
        if user is None:
            own["anonymous"] += 1
        else:
            self._seen.add((key, user))

    def add_dropped(self, key: Key, count: int) -> None:
        self._added[key]["dropped"] += count

    def add_empty(self, key: Key) -> None:
        self._added[key]["empty"] += 1

    def move_user(
        self, connection: sa.Connection, user: str, comparison: int, variant: str, successor: str | None
    ) -> None:
        """Take a user out of this variant's counts. `successor` is counted instead, in their own variant."""
        own = comparison_users.delete().filter_by(user_id=user, comparison=comparison)
        for name, day in connection.execute(own.returning(*comparison_users.c["type", "day"])).all():
            key = Key(comparison, day, variant, name)
            self._added[key]["users"] -= 1
            self._added[key]["last_users"] -= 1
            if successor is not None:
                self._seen.add((key, successor))

    def store(self, connection: sa.Connection) -> None:
        self._count_users(connection)
        if self._added:
            insert = upsert(connection, comparison_days)
            added = {name: comparison_days.c[name] + insert.excluded[name] for name in _COLUMNS}
            connection.execute(
                insert.on_conflict_do_update(index_elements=Key._fields, set_=added),
                [key._asdict() | {name: own[name] for name in _COLUMNS} for key, own in self._added.items()],
            )

    def _count_users(self, connection: sa.Connection) -> None:
        seen = self._as_people(connection)
        last_days: dict[tuple[str, int, str], int] = {}
        for some in batches(sorted({user for _, user in seen})):
            found = connection.execute(comparison_users.select().where(comparison_users.c.user_id.in_(some)))
            last_days |= {(user, comparison, name): day for user, comparison, name, day in found}
        moved = {}
        for key, user in sorted(seen):
            if (last := last_days.get(own := (user, key.comparison, key.type), -1)) < key.day:
                if last >= 0:
                    self._added[key._replace(day=last)]["last_users"] -= 1
                self._added[key]["last_users"] += 1
                self._added[key]["users"] += 1
                moved[own] = last_days[own] = key.day
        if moved:
            insert, names = upsert(connection, comparison_users), comparison_users.c.keys()
            connection.execute(
                insert.on_conflict_do_update(index_elements=names[:3], set_={"day": insert.excluded.day}),
                [dict(zip(names, (*own, day), strict=True)) for own, day in moved.items()],
            )

    def _as_people(self, connection: sa.Connection) -> set[tuple[Key, str]]:
        """A person counts under their account and in their own variant, whichever list they got."""
        accounts = merged_among(connection, (user for _, user in self._seen))
        people, seen = people_of(connection, {accounts.get(user, user) for _, user in self._seen}), set()
        for key, user in self._seen:
            person = people.get((accounts.get(user, user), key.comparison))
            seen.add((key._replace(variant=person.variant), person.user_id) if person else (key, user))
        return seen
