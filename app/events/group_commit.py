"""Group commit: the requests that arrive during one transaction share the next, and its wait for the disk.

There are two queues, each with a thread. A request with a new item or type needs the state's lock, and goes
on to the second, so that the others never wait for that lock.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, islice
from threading import Condition, Thread
from time import monotonic

import sqlalchemy as sa

from app.core.database import REQUEST_SECONDS, Writer, time_limit
from app.core.errors import Overloaded, RateLimited, Unauthorized, Unavailable
from app.core.http.queues import WAIT_SECONDS
from app.core.state import lock_state
from app.core.values import WriteCounts
from app.events.appending import Row, append
from app.events.locks import hold_off_merges
from app.events.service import add_items, counts_of, missing_items
from app.events.tokens import spend
from app.events.types import TooManyTypes, add_types, read_meanings

MAX_WAITING_EVENTS = 100_000
_GROUP_EVENTS = 10_000


@dataclass(eq=False)
class _Request:
    rows: Sequence[Row]
    reply: asyncio.Future[WriteCounts]
    token_hash: str | None = None
    outcome: WriteCounts | Exception | None = None
    arrived: float = field(default_factory=monotonic)


class GroupCommit:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._known = _Queue("events", self._write_known)
        self._new = _Queue("events-with-new-items", self._write_new)

    async def write(self, rows: Sequence[Row], token_hash: str | None = None) -> WriteCounts:
        """Store all rows or none, and return once they are committed. A visitor's token pays for them."""
        if not rows:
            return WriteCounts()
        request = _Request(rows, asyncio.get_running_loop().create_future(), token_hash)
        self._known.put([request])
        return await request.reply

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
            ready = _within_budget(connection, ready)
            is_new = append(connection, _rows_of(ready)) if ready else []
        _acknowledge(ready, is_new)
        self._new.put(_unsettled(group))

    def _write_new(self, group: list[_Request]) -> None:
        with self._writer.write() as connection:
            lock_state(connection)
            ready = _within_budget(connection, _with_their_types(connection, group))
            rows = _rows_of(ready)
            is_new = append(connection, rows)
            if items := missing_items(connection, (row[1] for row in compress(rows, is_new))):
                add_items(connection, items)
        _acknowledge(ready, is_new)


class _Queue:
    """Hands waiting requests to `write` in groups, on a thread of its own.

    `write` must answer or pass on each request of a group, or raise with nothing stored.
    """

    def __init__(self, name: str, write: Callable[[list[_Request]], None]) -> None:
        self._name = name
        self._write = write
        self._changed = Condition()
        self._waiting: deque[_Request] = deque()
        self._events = 0
        self._is_running = self._is_stopping = False

    def put(self, requests: list[_Request]) -> None:
        with self._changed:
            is_stuck = bool(self._waiting) and monotonic() - self._waiting[0].arrived > WAIT_SECONDS
            for request in requests:
                if is_stuck or self._events + len(request.rows) > MAX_WAITING_EVENTS:
                    _refuse(request)
                else:
                    self._waiting.append(request)
                    self._events += len(request.rows)
            if self._waiting:
                if not self._is_running:
                    Thread(target=self._run, name=self._name, daemon=True).start()
                    self._is_running = True
                self._changed.notify()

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
        """Write a group. If that fails, try its halves, until only the request at fault fails."""
        if not (group := _unsettled(group)):
            return
        try:
            self._write(group)
        except Exception as error:
            if len(group) > 1 and not isinstance(error, Unavailable):
                self._settle(group[: len(group) // 2])
                self._settle(group[len(group) // 2 :])
                return
            _reply([(request, error) for request in _unsettled(group)])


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
                _reply([(request, TooManyTypes(error.name, f"events[{names.index(error.name)}].type"))])
    return _unsettled(group)


def _within_budget(connection: sa.Connection, group: list[_Request]) -> list[_Request]:
    """Spend the visitors' budgets. A request whose token has ended or run out is refused instead."""
    if spending := sorted((each.token_hash, at) for at, each in enumerate(group) if each.token_hash):
        hold_off_merges(connection)
    for token_hash, at in spending:
        try:
            spend(connection, token_hash, len(group[at].rows))
        except (Unauthorized, RateLimited) as error:
            _reply([(group[at], error)])
    return _unsettled(group)


def _unsettled(group: list[_Request]) -> list[_Request]:
    return [request for request in group if request.outcome is None]


def _rows_of(group: list[_Request]) -> list[Row]:
    return [row for request in group for row in request.rows]


def _acknowledge(group: list[_Request], is_new: list[bool]) -> None:
    flags = iter(is_new)
    _reply([(request, counts_of(list(islice(flags, len(request.rows))))) for request in group])


def _refuse(request: _Request) -> None:
    _reply([(request, Overloaded("Too many events are waiting. Nothing was changed; try again shortly."))])


def _reply(outcomes: Sequence[tuple[_Request, WriteCounts | Exception]]) -> None:
    """Wake the event loop once for all, since each waking hands the GIL over."""
    by_loop = defaultdict(list)
    for request, outcome in outcomes:
        request.outcome = outcome
        by_loop[request.reply.get_loop()].append(request)
    for loop, requests in by_loop.items():
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(_deliver, requests)


def _deliver(requests: list[_Request]) -> None:
    for request in requests:
        if request.reply.cancelled():
            continue
        if isinstance(request.outcome, Exception):
            request.reply.set_exception(request.outcome)
        elif request.outcome is not None:
            request.reply.set_result(request.outcome)
