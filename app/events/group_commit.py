"""Group commit: the requests that arrive during one transaction share the next, and its wait for the disk.

There are two queues, each with a thread. A request with a new item or type needs the state's lock, and goes
on to the second, so that the others never wait for that lock.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import compress, islice
from threading import Condition, Thread
from time import monotonic

import sqlalchemy as sa

from app.core.database import REQUEST_SECONDS, Writer, time_limit
from app.core.errors import Overloaded, Unavailable
from app.core.http.queues import WAIT_SECONDS
from app.core.state import lock_state
from app.core.values import WriteCounts
from app.events.appending import Row, append
from app.events.service import add_items, counts_of, missing_items
from app.events.types import TooManyTypes, add_types, read_meanings

MAX_WAITING_EVENTS = 100_000
_GROUP_EVENTS = 10_000


@dataclass(eq=False)
class _Request:
    rows: Sequence[Row]
    reply: Future[WriteCounts] = field(default_factory=Future)
    arrived: float = field(default_factory=monotonic)


class GroupCommit:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._known = _Queue("events", self._write_known)
        self._new = _Queue("events-with-new-items", self._write_new)

    async def write(self, rows: Sequence[Row]) -> WriteCounts:
        """Store all rows or none, and return once they are committed."""
        if not rows:
            return WriteCounts()
        request = _Request(rows)
        request.reply.set_running_or_notify_cancel()  # so that only the queues' threads can settle it
        self._known.put(request)
        return await asyncio.wrap_future(request.reply)

    def stop(self) -> None:
        self._known.stop()
        self._new.stop()

    def _write_known(self, group: list[_Request]) -> None:
        with self._writer.database.write() as connection:
            items = missing_items(connection, (row[1] for each in group for row in each.rows))
            types = read_meanings(connection)
            ready = [
                each for each in group if all(row[2] in types and row[1] not in items for row in each.rows)
            ]
            is_new = append(connection, _rows_of(ready)) if ready else []
        _acknowledge(ready, is_new)
        for request in group:
            if not request.reply.done():
                self._new.put(request)

    def _write_new(self, group: list[_Request]) -> None:
        with self._writer.write() as connection:
            lock_state(connection)
            ready = _with_their_types(connection, group)
            rows = _rows_of(ready)
            is_new = append(connection, rows)
            if items := missing_items(connection, (row[1] for row in compress(rows, is_new))):
                add_items(connection, items)
        _acknowledge(ready, is_new)


class _Queue:
    """Hands all that is waiting to `write`, which must settle each request or raise with nothing stored."""

    def __init__(self, name: str, write: Callable[[list[_Request]], None]) -> None:
        self._name = name
        self._write = write
        self._changed = Condition()
        self._waiting: deque[_Request] = deque()
        self._events = 0
        self._is_running = self._is_stopping = False

    def put(self, request: _Request) -> None:
        with self._changed:
            is_stuck = self._waiting and monotonic() - self._waiting[0].arrived > WAIT_SECONDS
            if is_stuck or self._events + len(request.rows) > MAX_WAITING_EVENTS:
                return _refuse(request)
            self._waiting.append(request)
            self._events += len(request.rows)
            if not self._is_running:
                Thread(target=self._run, name=self._name, daemon=True).start()
                self._is_running = True
            self._changed.notify()
        return None

    def stop(self) -> None:
        """The thread ends once nothing is waiting."""
        with self._changed:
            self._is_stopping = True
            self._changed.notify()

    def _run(self) -> None:
        with time_limit(REQUEST_SECONDS):
            while group := self._take():
                for request in group:
                    if monotonic() - request.arrived > WAIT_SECONDS:
                        _refuse(request)
                self._settle(group)

    def _take(self) -> list[_Request]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_stopping)
            group, before = [], self._events
            while self._waiting and before - self._events < _GROUP_EVENTS:
                group.append(self._waiting.popleft())
                self._events -= len(group[-1].rows)
            self._is_running = bool(group)
            return group

    def _settle(self, group: list[_Request]) -> None:
        """If the group fails, try its halves, so that in the end only the request at fault does."""
        if not (group := [each for each in group if not each.reply.done()]):
            return
        try:
            self._write(group)
        except Exception as error:
            if len(group) > 1 and not isinstance(error, Unavailable):
                self._settle(group[: len(group) // 2])
                self._settle(group[len(group) // 2 :])
                return
            for request in group:
                if not request.reply.done():
                    request.reply.set_exception(error)


def _with_their_types(connection: sa.Connection, group: list[_Request]) -> list[_Request]:
    """Add the requests' new types. One whose types do not fit is refused, and is not returned."""
    known = set(read_meanings(connection))
    for request in group:
        names = [row[2] for row in request.rows]
        if not known.issuperset(names):
            try:
                add_types(connection, names)
                known.update(names)
            except TooManyTypes as error:
                request.reply.set_exception(
                    TooManyTypes(error.name, f"events[{names.index(error.name)}].type")
                )
    return [each for each in group if not each.reply.done()]


def _rows_of(group: list[_Request]) -> list[Row]:
    return [row for request in group for row in request.rows]


def _acknowledge(group: list[_Request], is_new: list[bool]) -> None:
    outcomes = iter(is_new)
    for request in group:
        request.reply.set_result(counts_of(list(islice(outcomes, len(request.rows)))))


def _refuse(request: _Request) -> None:
    error = Overloaded("Too many events are waiting. Nothing was changed; try again shortly.")
    request.reply.set_exception(error)
