"""Ends connections whose client is too slow. By itself, uvicorn waits for ever once a byte has come.

Uvicorn has no setting or hook for this, so its protocol class is extended and its version is bounded.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from app.core.errors import ForetasteError, HeadersTooLarge, TooSlow
from app.core.http.problems import problem_response
from app.core.http.upgrades import PlainConnection
from app.core.monitoring.requests import TIMED_OUT

# Time is counted in checks, so a request sets no timer and a client is not blamed for a busy server.
CHECK_SECONDS = 1.0
_HEADER_CHECKS = 10
_BODY_CHECKS = 20
_BODY_BYTES = 10_000  # the least that so many checks must bring
_REPLY_CHECKS = 30
_MAX_HEADER_BYTES = 64 * 1024


class WatchedConnection(PlainConnection):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if self.client and "." in self.client[0]:  # a socket on `::` shows 10.0.0.1 as ::ffff:10.0.0.1
            self.client = (self.client[0].removeprefix("::ffff:"), self.client[1])
        self._received = 0
        self._header_bytes = 0
        self._seen: tuple[object, ...] = ()
        self._checks = 0
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        before = self.scope
        super().data_received(data)
        if self.scope is not before:
            self._header_bytes = 0
        elif self._is_amid_headers():
            self._header_bytes += len(data)
            if self._header_bytes > _MAX_HEADER_BYTES:
                self._refuse(HeadersTooLarge("The request's headers are larger than 64 KB."))

    def _is_amid_headers(self) -> bool:
        return self.scope is not None and (self.cycle is None or self.cycle.scope is not self.scope)

    def _check(self) -> None:
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)
        cycle = self.cycle
        if unsent := self.transport.get_write_buffer_size():
            if self._stuck_at("reply", unsent) > _REPLY_CHECKS:
                self.transport.abort()
        elif cycle is None or (cycle.response_complete and self._is_amid_headers()):
            if self._stuck_at("headers") > _HEADER_CHECKS:
                if self._is_amid_headers():
                    self._refuse(TooSlow("The request's headers took too long to arrive."))
                self.transport.close()
        elif cycle.response_complete:
            # Any byte stops uvicorn's keep-alive timer, such as the rest of a refused request's body.
            if self._stuck_at("idle") > max(_HEADER_CHECKS, self.timeout_keep_alive / CHECK_SECONDS + 1):
                self.transport.close()
        elif cycle.more_body and not (self.flow.read_paused or cycle.waiting_for_100_continue):
            if self._stuck_at("body", self._received // _BODY_BYTES) > _BODY_CHECKS:
                cast(dict[str, Any], cycle.scope)[TIMED_OUT] = True
                if not cycle.response_started:
                    self._refuse(TooSlow("The request's body stopped arriving."))
                self.transport.close()
        else:
            self._seen = ()  # it is the server's turn

    def _stuck_at(self, *state: object) -> int:
        """How many checks in a row have found this request in this state."""
        state = (self.cycle, *state)
        self._checks = self._checks + 1 if state == self._seen else 1
        self._seen = state
        return self._checks

    def _refuse(self, error: ForetasteError) -> None:
        if not self.transport.is_closing():
            reply = problem_response(error)
            headers = b"".join(b"%s: %s\r\n" % header for header in reply.raw_headers)
            self.transport.write(
                STATUS_LINE[error.status] + headers + b"connection: close\r\n\r\n" + reply.body
            )
            self.transport.close()
