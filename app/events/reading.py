"""Reading the newest events of some types from the log, in bounded memory."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np
import sqlalchemy as sa

from app.core.values import now
from app.events.by_user import is_only_event
from app.events.known_types import KnownTypes, read_known_types
from app.events.lookups import each_of
from app.events.recent import EventColumns, RecentEvents
from app.events.tables import events
from app.events.totals import count_by_type
from models.compute.arrays import Ints
from models.data.profile import DAY

_PAGE = 50_000
_COLUMNS = sa.select(*events.c["user_id", "item_id", "type", "timestamp", "arrival", "value"])


class Codes:
    """Numbers for the names of items or types. It only grows, as their tables do."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}
        self._adding = Lock()

    def add(self, names: Sequence[str]) -> Ints:
        with self._adding:
            for name in set(names).difference(self._numbers):
                self._numbers[name] = len(self.names)
                self.names.append(name)
        return np.fromiter(map(self._numbers.__getitem__, names), np.int64, len(names))

    def find(self, names: Collection[str]) -> list[int]:
        return [self._numbers[name] for name in names if name in self._numbers]


class Types(NamedTuple):
    """The stored types, by the part that they play in one count."""

    counted: list[str]
    not_ignored: list[str]  # any of these shows that a user did something else
    for_bots: list[str]  # too many of these make a user a bot
    needed: list[str]  # the counted, and those that tell which purchases were returned
    known_types: KnownTypes

    @classmethod
    def read(cls, connection: sa.Connection, named: Collection[str]) -> Self:
        """With none named, those that show interest are counted."""
        known_types = read_known_types(connection)
        counted = needed = known_types.names.intersection(named) if named else known_types.interests
        if counted & known_types.purchases:
            needed = counted | known_types.returns | (known_types.declared & known_types.purchases)
        not_ignored = needed.union(name for name, own in known_types.meanings.items() if own != "ignored")
        return cls(
            sorted(counted),
            sorted(not_ignored),
            sorted(counted | known_types.interests),
            sorted(needed),
            known_types,
        )


@dataclass(frozen=True)
class NewestEvents:
    """Reads a window's events. Users are held as hashes, and events dated over a day ahead are left out."""

    item_codes: Codes
    type_codes: Codes
    named: frozenset[str] = frozenset()

    def fill(self, connection: sa.Connection, settled: int) -> RecentEvents:
        """Read the newest events anew, among the arrivals up to `settled`."""
        time, arrival = events.c["timestamp", "arrival"]
        types, stored = Types.read(connection, self.named), count_by_type(connection)
        # The sum keeps the planner on the index of times.
        wanted = _COLUMNS.where(events.c.type.in_(types.needed), arrival + 0 <= settled)
        wanted = wanted.order_by(time.desc(), arrival.desc())
        recent, query, latest = RecentEvents(), wanted, now() + DAY
        busy: dict[int, str] = {}
        left = sum(stored.get(name, 0) for name in types.needed)  # so the search ends with the last of them
        while left > 0 and not recent.is_full:
            rows = _fetch(connection, query.where(time <= latest).limit(size := min(_PAGE, left)))
            recent = recent.with_events(self._columns(rows, types), _passers_by(connection, rows, types))
            if len(rows) < size:
                break
            # The database skips the rest of a user who has their fill, far faster than it could be read.
            if filled := set(recent.full_users).difference(busy):
                busy |= {hash(row[0]): row[0] for row in rows if hash(row[0]) in filled}
            left, (latest, last) = left - size, rows[-1][3:5]
            query = wanted.where(
                (time < latest) | (arrival + 0 < last), events.c.user_id.not_in(busy.values())
            )
        return recent

    def follow(self, connection: sa.Connection, held: RecentEvents, after: int, settled: int) -> RecentEvents:
        if settled <= after:
            return held
        types, arrival, latest = Types.read(connection, self.named), events.c.arrival, now() + DAY
        rows = _fetch(
            connection,
            _COLUMNS.where(events.c.type.in_(types.not_ignored), arrival > after, arrival <= settled),
        )
        needed = set(types.needed)
        new = [row for row in rows if row[2] in needed and row[3] <= latest]
        held = held.with_returning_users(_hashes([row[0] for row in rows]))
        if not new:
            return held
        return held.with_events(self._columns(new, types), _passers_by(connection, new, types))

    def is_large(self, held: RecentEvents) -> bool:
        return len(held.events.times) > _PAGE

    def _columns(self, rows: Sequence[Any], types: Types) -> EventColumns:
        users, items, names, times, values = ([row[place] for row in rows] for place in (0, 1, 2, 3, 5))
        codes = self.item_codes.add(items), self.type_codes.add(names)
        signs = np.array(types.known_types.signs(names, values), np.int8)
        return EventColumns(_hashes(users), *codes, np.array(times, np.int64), signs)


def _passers_by(connection: sa.Connection, rows: Sequence[Any], types: Types) -> Ints:
    """Those users of these rows who did nothing else, and bought nothing."""
    counts, bought = Counter(row[0] for row in rows), types.known_types.declared
    single = sorted(row[0] for row in rows if counts[row[0]] == 1 and row[2] not in bought)
    user = each_of(connection, single).c.value
    alone = (
        _fetch(connection, sa.select(user).where(is_only_event(user, types.not_ignored))) if single else []
    )
    return _hashes([name for (name,) in alone])


def _hashes(users: Sequence[str]) -> Ints:
    return np.fromiter(map(hash, users), np.int64, len(users))


def _fetch(connection: sa.Connection, query: sa.Select[Any]) -> Sequence[Any]:
    """The driver's own tuples, which cost far less than SQLAlchemy's rows."""
    with connection.execute(query) as result:
        rows: Sequence[Any] = result.cursor.fetchall()
    return rows
