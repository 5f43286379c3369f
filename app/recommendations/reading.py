"""Reading stored users. Requests that arrive together share one hop to a thread, and one statement.

A request joins only a read that has yet to begin, so it sees all that was stored before it came.

Reading and ranking take turns. Side by side, they would hand the GIL back and forth at every kernel, which
costs more than the read does.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import Unavailable
from app.core.http.queues import Queues
from app.ratings.profiles import Stored, Wanted, read_users, short_profiles, stored_profiles

_MOST_AT_ONCE = 16
_PATIENCE = 0.005  # seconds; a slower read holds up no other
_ROUNDS = 6  # of the event loop, in which a group's requests are answered and their successors are parsed

Result = TypeVar("Result")
_Waiting = tuple[Wanted, asyncio.Future[Stored]]


class _Group:
    def __init__(self) -> None:
        self.waiting: list[_Waiting] = []
        self.has_begun = False
        self.was_read, self.was_answered = asyncio.Event(), asyncio.Event()


class ProfileReader:
    def __init__(self, database: Database, queues: Queues) -> None:
        self._database, self._queues = database, queues
        self._newest: WeakKeyDictionary[asyncio.AbstractEventLoop, _Group] = WeakKeyDictionary()
        self._tasks: set[asyncio.Task[None]] = set()  # the loop would not keep them alive

    def read(self, wanted: Wanted) -> asyncio.Future[Stored]:
        loop = asyncio.get_running_loop()
        group = before = self._newest.get(loop)
        if group is None or group.has_begun or len(group.waiting) == _MOST_AT_ONCE:
            group = self._newest[loop] = _Group()
            self._tasks.add(task := loop.create_task(self._take_turn(group, before)))
            task.add_done_callback(self._tasks.discard)
        group.waiting.append((wanted, reply := loop.create_future()))
        return reply

    async def _take_turn(self, group: _Group, before: _Group | None) -> None:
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

    async def _settle(self, waiting: Sequence[_Waiting], *, alone: bool = False) -> None:
        """A user with a very long history is read alone, after the others. So are all, if one is at fault."""

        wanted = [each for each, _ in waiting]
        found: Sequence[Stored | None]
        try:
            if alone:
                found = await self._with_connection(stored_profiles, wanted)
            else:  # parsed here, so that the profiles are in this core's cache
                found = short_profiles(await self._with_connection(read_users, wanted), wanted)
        except Exception as error:
            found = [None] * len(waiting)
            for _, reply in waiting if len(waiting) == 1 or isinstance(error, Unavailable) else ():
                if not reply.done():
                    reply.set_exception(error)
        for (_, reply), stored in zip(waiting, found, strict=True):
            if stored is not None and not reply.done():
                reply.set_result(stored)
        if left := [self._settle([each], alone=True) for each in waiting if not each[1].done()]:
            await asyncio.gather(*left)

    async def _with_connection(
        self, read: Callable[[sa.Connection, Sequence[Wanted]], Result], wanted: Sequence[Wanted]
    ) -> Result:
        def work() -> Result:
            with self._database.read() as connection:
                return read(connection, wanted)

        return await self._queues.with_database(work)
