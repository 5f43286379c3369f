"""Bounded queues for the work that needs a thread. What does not fit is refused with 503.

The database has one and large inference another, so a database that hangs holds up only its own callers.
A browser's requests first take turns among themselves, so that a burst of them cannot fill those queues.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.access.tokens import FROM_VISITOR
from app.core.database import ADMIN_SECONDS, REQUEST_CONNECTIONS, REQUEST_SECONDS, time_limit
from app.core.errors import Overloaded
from app.core.http.problems import problem_response
from app.core.values import UPLOAD_PATH

MAX_WAITING = 256
WAIT_SECONDS = 5.0
_COMPUTING_THREADS = 4

Result = TypeVar("Result")


class Queue:
    def __init__(self, at_once: int) -> None:
        self._places = asyncio.Semaphore(at_once)
        self._waiting = 0

    async def enter(self) -> None:
        if self._waiting < MAX_WAITING:
            self._waiting += 1
            try:
                async with asyncio.timeout(WAIT_SECONDS):
                    await self._places.acquire()
                return
            except TimeoutError:
                pass
            finally:
                self._waiting -= 1
        raise Overloaded("Too many requests are waiting. Nothing was changed; try again shortly.")

    def leave(self) -> None:
        self._places.release()


class Queues:
    def __init__(self) -> None:
        self.database = Queue(REQUEST_CONNECTIONS)
        self._computing = Queue(_COMPUTING_THREADS)
        self._browsers: WeakValueDictionary[str, Queue] = WeakValueDictionary()

    @asynccontextmanager
    async def turn_of(self, browser: str) -> AsyncIterator[None]:
        """`browser` is a token's hash, or an address."""
        queue = self._browsers.setdefault(browser, Queue(at_once=1))
        await queue.enter()
        try:
            yield
        finally:
            queue.leave()

    async def with_database(self, work: Callable[[], Result]) -> Result:
        await self.database.enter()
        try:
            with time_limit(REQUEST_SECONDS):
                return await run_in_threadpool(work)
        finally:
            self.database.leave()

    async def compute(self, work: Callable[[], Result]) -> Result:
        await self._computing.enter()
        try:
            return await asyncio.to_thread(work)  # not Starlette's threads, which may all be waiting
        finally:
            self._computing.leave()


class LoadGuard:
    """Queues the routes that use the database, from when the body has arrived until the reply starts.

    A slow client thus never holds a place. The routes in `from_memory` queue by themselves if they must.
    One that ends in a slash stands for all paths below it.
    """

    def __init__(self, app: ASGIApp, queues: Queues, from_memory: Collection[str]) -> None:
        self._app = app
        self._queues, self._queue = queues, queues.database
        self._from_memory = from_memory
        self._folders = tuple(each for each in from_memory if each.endswith("/"))

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        return (self._from_browser if FROM_VISITOR in scope else self._route)(scope, receive, send)

    async def _from_browser(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with self._queues.turn_of(scope[FROM_VISITOR]):
                await self._route(scope, receive, send)
        except Overloaded as error:  # a route's own errors are answered further in
            await problem_response(error)(scope, receive, send)

    def _route(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        path = scope.get("path", "")
        if path in self._from_memory or path.startswith(self._folders) or not path.startswith("/v1/"):
            return self._app(scope, receive, send)
        return self._with_database(scope, receive, send)

    async def _with_database(self, scope: Scope, receive: Receive, send: Send) -> None:
        with time_limit(ADMIN_SECONDS if scope["path"].startswith("/v1/admin/") else REQUEST_SECONDS):
            if (scope["method"], scope["path"]) == ("POST", UPLOAD_PATH):  # its body has yet to arrive
                await self._app(scope, receive, send)
            else:
                await self._in_turn(scope, receive, send)

    async def _in_turn(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._queue.enter()
        except Overloaded as error:
            return await problem_response(error)(scope, receive, send)
        has_place = True

        def leave() -> None:
            nonlocal has_place
            if has_place:
                has_place = False
                self._queue.leave()

        def leave_and_send(message: Message) -> Awaitable[None]:
            leave()
            return send(message)

        try:
            return await self._app(scope, receive, leave_and_send)
        finally:
            leave()
