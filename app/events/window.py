"""A server's windows on the log, each of which follows it while it is asked for.

New events are read by their arrival. The log does not say which events an erasure, a merge or retention
changed, so after those the window is filled anew.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Hashable
from threading import Lock, Semaphore, Thread
from typing import Any, Generic, Protocol, TypeVar, cast

from sqlalchemy import Connection

from app.core.database import LONG_SECONDS, REQUEST_SECONDS, Database, limit_time, time_limit
from app.core.errors import DatabaseUnavailable, NotReady, Unavailable
from app.core.state import read_state
from app.events.locks import settled_arrival
from app.events.reading import Codes, NewestEvents
from app.events.recent import RecentEvents
from app.events.tally import Period, PeriodCount, Tally
from app.events.totals import count_by_type, events_revision

logger = logging.getLogger(__name__)

FRESH_SECONDS = 1.0
_FRESH_IF_LARGE = 3  # times as long, since each change means counting the whole window again
_IDLE_SECONDS = 4.0
_SHORT_WAIT_SECONDS = 0.25
_READ_SECONDS = 60.0
_REFILL_SECONDS = 3600.0  # events dated in the future fall due
_MOST_ARRIVALS = 100_000  # at once; for more it is quicker to fill the window anew
# Filling a large window takes a second or two, so it gets an eighth of the time.
_REST_PER_FILL = 8
_SAVED_SECONDS = 60.0  # so much idle time counts as rest for later fills
_FILLS_AT_ONCE = 2  # each holds a connection for long, and writers need the others
_MOST_WINDOWS, _MOST_TALLIES = 16, 64  # of up to 10 MB, and of 24 bytes an item

Held = TypeVar("Held")


class Source(Protocol[Held]):
    """What a window holds, and how that is read from the arrivals up to `settled`."""

    def fill(self, connection: Connection, settled: int) -> Held: ...

    def follow(self, connection: Connection, held: Held, after: int, settled: int) -> Held | None:
        """None if it is quicker to fill the window anew."""

    def is_large(self, held: Held) -> bool: ...


class Window(Generic[Held]):
    """Holds what a `Source` reads from the log, and refreshes it on a thread whenever that is due."""

    def __init__(self, database: Database, source: Source[Held], fills: Semaphore) -> None:
        self._database, self.source, self._fills = database, source, fills
        self.is_dropped = False
        self._held: Held | None = None
        self._following, self._starting = Thread(), Lock()
        self._looked_at = self._ended_at = self._wait_until = self._filled_at = self._rest_until = -math.inf
        self._follow_seconds = 0.0
        self._asked_revision = self._arrival = self._changes = 0
        self._filled_from: tuple[int, int] | None = None
        self._has_failed = self._is_whole = False

    async def latest(self, history_revision: int, *, is_patient: bool = False) -> Held:
        """Catch up if that is due. If the database is slow or away, give what is in memory."""
        began = time.monotonic()
        is_large = self._held is not None and self.source.is_large(self._held)
        fresh = FRESH_SECONDS * (_FRESH_IF_LARGE if is_large else 1)
        is_due = began - self._looked_at >= max(fresh, self._follow_seconds * _REST_PER_FILL)
        is_due |= history_revision > self._asked_revision and began >= self._rest_until
        if is_due:
            self._start_following(history_revision)
        while self._following.is_alive() and (is_patient or time.monotonic() < self._wait_until):
            await asyncio.sleep(0.005)
        if self._held is not None:
            return self._held
        if self._has_failed:
            raise DatabaseUnavailable("The newest events could not be read. Try again shortly.")
        raise NotReady("The newest events are still being read. Try again shortly.")

    def caught_up(self, history_revision: int) -> Held | None:
        """Catch up now, however long that takes. None if the window still lacks something."""
        self._start_following(history_revision).join()
        return self._held if self._is_whole and not self._has_failed else None

    def _start_following(self, history_revision: int) -> Thread:
        with self._starting:
            if not self._following.is_alive():
                began, wait = time.monotonic(), REQUEST_SECONDS
                if self._held is not None:
                    wait = _SHORT_WAIT_SECONDS if began - self._ended_at < _IDLE_SECONDS else wait / 2
                self._wait_until = began + wait
                self._looked_at, self._asked_revision = began, history_revision
                self._following = Thread(target=self._follow, name="recent-events", daemon=True)
                self._following.start()
            return self._following

    def _follow(self) -> None:
        has_failed = True
        try:
            with time_limit(_READ_SECONDS):
                if not self._catch_up(may_fill=False) and self._take_turn():
                    try:
                        self._catch_up(may_fill=True)
                    finally:
                        self._fills.release()
            has_failed = False
        except Unavailable:
            pass  # the poller of the state logs an outage
        except Exception:
            logger.exception("Could not read the newest events.")
        finally:
            self._has_failed, self._ended_at = has_failed, time.monotonic()

    def _take_turn(self) -> bool:
        """Whether to fill now. A window that holds something goes on following while others are filled."""
        if self._held is not None:
            return time.monotonic() >= self._rest_until and self._fills.acquire(blocking=False)
        while not self.is_dropped:
            if self._fills.acquire(timeout=1):
                return True
        return False

    def _catch_up(self, *, may_fill: bool) -> bool:
        """Follow the log, or fill the window. False if it should be filled anew."""
        began, settled = time.monotonic(), settled_arrival(self._database)
        with self._database.read() as connection:
            if connection.dialect.name == "postgresql":  # it would compile for longer than the queries run
                connection.exec_driver_sql("SET LOCAL jit = off")
            changes, stored = events_revision(connection), sum(count_by_type(connection).values())
            origin = read_state(connection).history_revision, changes - stored  # neither rises by appending
            if changes < self._changes:  # a backup was restored
                self._filled_from = None
            self._changes = changes
            if may_fill:
                limit_time(connection, LONG_SECONDS)
                self._held = self.source.fill(connection, settled)
                self._arrival, self._filled_from, self._filled_at = settled, origin, time.monotonic()
                rest = (self._filled_at - began) * _REST_PER_FILL
                self._rest_until = max(self._rest_until, began - _SAVED_SECONDS) + rest
            elif self._held is not None and settled - self._arrival <= _MOST_ARRIVALS:
                settled = max(settled, self._arrival)
                followed = self.source.follow(connection, self._held, self._arrival, settled)
                self._follow_seconds = time.monotonic() - began
                if followed is None:
                    self._filled_from = None
                else:
                    self._held, self._arrival = followed, settled
        self._is_whole = self._arrival >= settled and origin == self._filled_from
        return self._is_whole and began - self._filled_at < _REFILL_SECONDS


class Windows:
    """The window of all events that mean `interest`, and the others that were asked for last."""

    def __init__(self, database: Database) -> None:
        self._database, self.items, self.types = database, Codes(), Codes()
        self.interest = Window(database, NewestEvents(self.items, self.types), Semaphore())
        self._fills = Semaphore(_FILLS_AT_ONCE)
        self._of_types: dict[Hashable, Window[RecentEvents]] = {}
        self._tallies: dict[Hashable, Window[Tally]] = {}

    def of_types(self, types: frozenset[str]) -> Window[RecentEvents]:
        """The window of only these types, so that events of others push none out."""
        return self._kept(
            self._of_types, types, lambda: NewestEvents(self.items, self.types, types), _MOST_WINDOWS
        )

    def tally(self, types: frozenset[str], hours: float, period: Period) -> Window[Tally]:
        window = self._kept(
            self._tallies, (types, hours), lambda: PeriodCount(self.items, types, period), _MOST_TALLIES
        )
        cast(PeriodCount, window.source).period = period
        return window

    def _kept(
        self, kept: dict[Hashable, Window[Any]], key: Hashable, source: Callable[[], Source[Held]], most: int
    ) -> Window[Held]:
        kept[key] = window = kept.pop(key, None) or Window(self._database, source(), self._fills)
        if len(kept) > most:
            kept.pop(next(iter(kept))).is_dropped = True
        return window
