"""Reading the newest events of some types from the log, with bounded work."""

from collections.abc import Collection, Sequence
from threading import Lock
from typing import Any

import numpy as np
import sqlalchemy as sa

from app.core.values import now
from app.events.tables import events
from models.arrays import Ints
from models.data.events import DAY
from models.data.recent import EventColumns, RecentEvents

MOST_SEARCHED = 5_000_000  # of the log's newest events, whatever their type and user

_PAGE = 50_000
_COLUMNS = sa.select(*events.c["user_id", "item_id", "type", "timestamp", "arrival"])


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


class EventReader:
    """Users are held only as hashes. Events dated over a day past the clock are left out."""

    def __init__(self) -> None:
        self.items, self.types = Codes(), Codes()

    def newest(self, connection: sa.Connection, types: list[str], settled: int, stored: int) -> RecentEvents:
        """Fill a window from the arrivals up to `settled`, going back in time. `stored` is the log's size."""
        time, arrival = events.c["timestamp", "arrival"]
        # The sum keeps the planner on the index of times.
        wanted = _of_types(types).where(arrival + 0 <= settled).order_by(time.desc(), arrival.desc())
        if stored > MOST_SEARCHED:
            oldest = connection.scalar(sa.select(time).order_by(time.desc()).offset(MOST_SEARCHED).limit(1))
            wanted = wanted if oldest is None else wanted.where(time >= oldest)
        recent, query, latest = RecentEvents(), wanted, now() + DAY
        busy: dict[int, str] = {}
        while types and not recent.is_full:
            rows = _fetch(connection, query.where(time <= latest).limit(_PAGE))
            recent = recent.with_events(self._columns(rows))
            if len(rows) < _PAGE:
                break
            # The database skips the rest of a user who has their fill, far faster than it could be read.
            if filled := set(recent.full_users).difference(busy):
                busy |= {hash(row[0]): row[0] for row in rows if hash(row[0]) in filled}
            latest, last = rows[-1][3:]
            query = wanted.where(
                (time < latest) | (arrival + 0 < last), events.c.user_id.not_in(busy.values())
            )
        return recent

    def arrived(self, connection: sa.Connection, types: list[str], after: int, settled: int) -> EventColumns:
        query = _of_types(types).where(events.c.arrival > after, events.c.arrival <= settled)
        found = self._columns(_fetch(connection, query))
        return found.part(found.times <= now() + DAY)

    def _columns(self, rows: Sequence[Any]) -> EventColumns:
        users, items, types, times = ([row[place] for row in rows] for place in range(4))
        hashes = np.fromiter(map(hash, users), np.int64, len(users))
        return EventColumns(hashes, self.items.add(items), self.types.add(types), np.array(times, np.int64))


def _of_types(types: list[str]) -> sa.Select[Any]:
    return _COLUMNS.where(events.c.type.in_(types))


def _fetch(connection: sa.Connection, query: sa.Select[Any]) -> Sequence[Any]:
    """The driver's own tuples, which cost far less than SQLAlchemy's rows."""
    with connection.execute(query) as result:
        rows: Sequence[Any] = result.cursor.fetchall()
    return rows
