"""A server's window of the newest events of one meaning, which follows the log while it is asked for.

New events are read by their arrival. The log does not say which events an erasure, a merge or retention
changed, so after those the window is filled anew.
"""

import asyncio
import logging
import math
import time
from threading import Lock, Thread
from typing import get_args

from app.core.database import REQUEST_SECONDS, Database, time_limit
from app.core.errors import DatabaseUnavailable, NotReady, Unavailable
from app.core.state import read_state
from app.events.locks import settled_arrival
from app.events.reading import EventReader
from app.events.tables import Meaning
from app.events.totals import count_by_type, events_revision
from app.events.types import read_meanings
from models.data.recent import RecentEvents

logger = logging.getLogger(__name__)

FRESH_SECONDS = 1.0
_FRESH_IF_LARGE = 3  # times as long, since each change means counting the whole window again
_LARGE = 50_000
_IDLE_SECONDS = 4.0
_SHORT_WAIT_SECONDS = 0.25
_READ_SECONDS = 60.0
_REFILL_SECONDS = 3600.0  # events dated in the future fall due
_MOST_ARRIVALS = 100_000  # at once; for more it is quicker to fill the window anew
# Filling a large window takes a second or two, so it gets an eighth of the time.
_REST_PER_FILL = 8
_SAVED_SECONDS = 60.0  # so much idle time counts as rest for later fills


class Window:
    def __init__(self, database: Database, reader: EventReader, meaning: str) -> None:
        self._database, self._reader, self._meaning = database, reader, meaning
        self._recent: RecentEvents | None = None
        self._following, self._starting = Thread(), Lock()
        self._looked_at = self._ended_at = self._wait_until = self._filled_at = self._rest_until = -math.inf
        self._asked_revision = self._arrival = self._changes = 0
        self._filled_from: tuple[int, int] | None = None
        self._has_failed = self._is_whole = False

    async def latest(self, history_revision: int) -> RecentEvents:
        """Catch up if that is due. If the database is slow or away, give what is in memory."""
        began = time.monotonic()
        is_large = self._recent is not None and len(self._recent.events.times) > _LARGE
        is_due = began - self._looked_at >= FRESH_SECONDS * (_FRESH_IF_LARGE if is_large else 1)
        is_due |= history_revision > self._asked_revision and began >= self._rest_until
        if is_due:
            self._start_following(history_revision)
        deadline = began + REQUEST_SECONDS if self._recent is None else self._wait_until
        while self._following.is_alive() and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
        if self._recent is not None:
            return self._recent
        if self._has_failed:
            raise DatabaseUnavailable("The newest events could not be read. Try again shortly.")
        raise NotReady("The newest events are still being read. Try again shortly.")

    def caught_up(self, history_revision: int) -> RecentEvents | None:
        """Catch up now, however long that takes. None if the window still lacks something."""
        self._start_following(history_revision).join()
        return self._recent if self._is_whole and not self._has_failed else None

    def _start_following(self, history_revision: int) -> Thread:
        with self._starting:
            if not self._following.is_alive():
                began = time.monotonic()
                is_usable = self._recent is not None and began - self._ended_at < _IDLE_SECONDS
                self._wait_until = began + (_SHORT_WAIT_SECONDS if is_usable else REQUEST_SECONDS / 2)
                self._looked_at, self._asked_revision = began, history_revision
                self._following = Thread(target=self._follow, name="recent-events", daemon=True)
                self._following.start()
            return self._following

    def _follow(self) -> None:
        self._has_failed = True
        try:
            with time_limit(_READ_SECONDS):
                self._catch_up()
            self._has_failed = False
        except Unavailable:
            pass  # the poller of the state logs an outage
        except Exception:
            logger.exception("Could not read the newest events.")
        finally:
            self._ended_at = time.monotonic()

    def _catch_up(self) -> None:
        began, settled = time.monotonic(), settled_arrival(self._database)
        with self._database.read() as connection:
            types = [name for name, own in read_meanings(connection).items() if own == self._meaning]
            changes, stored = events_revision(connection), sum(count_by_type(connection).values())
            source = read_state(connection).history_revision, changes - stored  # neither rises by appending
            if changes < self._changes:  # a backup was restored
                self._filled_from = None
            self._changes, can_follow = changes, settled - self._arrival <= _MOST_ARRIVALS
            is_sound = source == self._filled_from and began - self._filled_at < _REFILL_SECONDS
            if self._recent is None or (not (is_sound and can_follow) and began >= self._rest_until):
                working_since = time.monotonic()
                self._recent = self._reader.newest(connection, types, settled, stored)
                self._arrival, self._filled_from, self._filled_at = settled, source, time.monotonic()
                rest = (self._filled_at - working_since) * _REST_PER_FILL
                self._rest_until = max(self._rest_until, began - _SAVED_SECONDS) + rest
            elif can_follow and settled > self._arrival:
                new = self._reader.arrived(connection, types, self._arrival, settled)
                if len(new.times):
                    self._recent = self._recent.with_events(new)
                self._arrival = settled
            self._is_whole = self._arrival >= settled and source == self._filled_from


class Windows:
    """Each meaning has its own window, so that a flood of ignored events pushes no others out."""

    def __init__(self, database: Database) -> None:
        self.reader = EventReader()
        self.of = {meaning: Window(database, self.reader, meaning) for meaning in get_args(Meaning)}
