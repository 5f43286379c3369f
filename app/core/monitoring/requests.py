"""Gives each request an id, a log line and a place in the metrics. Every request pays for this code."""

from asyncio import CancelledError
from collections.abc import Awaitable
from random import getrandbits
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.errors import TooSlow, Unavailable
from app.core.http.problems import failure, problem_response
from app.core.http.routing import RouteTable
from app.core.monitoring.counters import RequestCounters
from app.core.monitoring.logs import RequestLog, request_id

TIMED_OUT = "foretaste.timed_out"

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_OTHER = "other"
_CLIENT_LEFT = 499  # as nginx has it


class Observer:
    def __init__(self, app: ASGIApp, routes: RouteTable, counters: RequestCounters, log: RequestLog) -> None:
        self._app = app
        self._counters = counters
        self._log = log
        self._routes = routes  # a request that a guard refuses never reaches the router

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = perf_counter()
        request = getrandbits(64).to_bytes(8).hex()
        request_id.set(request)
        failure.set("")
        status = _CLIENT_LEFT

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request.encode())]
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except CancelledError:
            # The time for stopping has run out. Uvicorn would answer 500.
            if status == _CLIENT_LEFT:
                stopping = Unavailable("The server is stopping. Send the request again.")
                await problem_response(stopping)(scope, receive, send_with_id)
        finally:
            if TIMED_OUT in scope:
                status = TooSlow.status
                failure.set(TooSlow.code)
            method, route = self._labels(scope["method"], scope["path"])
            seconds = perf_counter() - started
            self._counters.add((method, route, status), seconds)
            self._log.add(request, method, route, status, seconds, failure.get())
        return None

    def _labels(self, method: str, path: str) -> tuple[str, str]:
        """Only what the routes declare, so that a client cannot invent labels."""
        if found := self._routes.find(method, path):
            return method, found[0].template
        return method if method in _METHODS else _OTHER, _OTHER
