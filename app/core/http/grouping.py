"""Reads for requests that arrive together, which share one hop to a thread.

A request joins only a read that has yet to begin, so it sees all that was stored before it came.

Reading and ranking take turns. Side by side, they would hand the GIL back and forth at every kernel, which
costs more than the read does.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import Unavailable
from app.core.http.queues import Queues

_MOST_AT_ONCE = 16
_PATIENCE = 0.005  # seconds; a slower read holds up no other
_ROUNDS = 6  # of the event loop, in which a group's requests are answered and their successors are parsed

Asked = TypeVar("Asked")
Found = TypeVar("Found")
Result = TypeVar("Result")


class _Group(Generic[Asked, Found]):
    def __init__(self) -> None:
        self.waiting: list[tuple[Asked, asyncio.Future[Found]]] = []
        self.has_begun = False
        self.was_read, self.was_answered = asyncio.Event(), asyncio.Event()


class GroupReader(ABC, Generic[Asked, Found]):
    def __init__(self, database: Database, queues: Queues) -> None:
        self._database, self._queues = database, queues
        self._newest: WeakKeyDictionary[asyncio.AbstractEventLoop, _Group[Asked, Found]] = WeakKeyDictionary()
        self._tasks: set[asyncio.Task[None]] = set()  # the loop would not keep them alive

    def read(self, asked: Asked) -> asyncio.Future[Found]:
        loop = asyncio.get_running_loop()
        group = before = self._newest.get(loop)
        if group is None or group.has_begun or len(group.waiting) == _MOST_AT_ONCE:
            group = self._newest[loop] = _Group()
            self._tasks.add(task := loop.create_task(self._take_turn(group, before)))
            task.add_done_callback(self._tasks.discard)
        group.waiting.append((asked, reply := loop.create_future()))
        return reply

    @abstractmethod
    async def _find(self, asked: Sequence[Asked], *, alone: bool) -> Sequence[Found | None]:
        """None for one that takes long, and is to be read alone."""

    async def _take_turn(self, group: _Group[Asked, Found], before: _Group[Asked, Found] | None) -> None:
        if before and before.has_begun and not before.was_answered.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(before.was_read.wait(), _PATIENCE)
            if before.was_read.is_set():
                await before.was_answered.wait()
        group.has_begun = True
        await self._settle(group.waiting)
        group.waiting.clear()
        group.was_read.set()
        for _ in range(_ROUNDS):
            await asyncio.sleep(0)
        group.was_answered.set()

    async def _settle(
        self, waiting: Sequence[tuple[Asked, asyncio.Future[Found]]], *, alone: bool = False
    ) -> None:
        """Those that are read alone come after the others. So do all, if one is at fault."""
        found: Sequence[Found | None]
        try:
            found = await self._find([each for each, _ in waiting], alone=alone)
        except Exception as error:
            found = [None] * len(waiting)
            for _, reply in waiting if len(waiting) == 1 or isinstance(error, Unavailable) else ():
                if not reply.done():
                    reply.set_exception(error)
        for (_, reply), own in zip(waiting, found, strict=True):
            if own is not None and not reply.done():
                reply.set_result(own)
        if left := [self._settle([each], alone=True) for each in waiting if not each[1].done()]:
            await asyncio.gather(*left)

    async def _with_connection(
        self, read: Callable[[sa.Connection, Sequence[Asked]], Result], asked: Sequence[Asked]
    ) -> Result:
        def work() -> Result:
            with self._database.read() as connection:
                return read(connection, asked)

        return await self._queues.with_database(work)
