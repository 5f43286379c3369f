"""Declines a client's offer of another protocol, such as `Upgrade: h2c`, and serves the request as it is.

httptools takes every offer as accepted and skips the body, so the request is parsed again without the offer.
"""

import asyncio

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class _Parser(HttpRequestParser):
    """Keeps the bytes that follow an offer's headers. Uvicorn would drop them."""

    unread: memoryview | None = None

    def __init__(self, connection: HttpToolsProtocol) -> None:
        super().__init__(connection)
        self.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's own parser has it

    def found_offer(self) -> bool:
        return self.should_upgrade() and self.get_method() != b"CONNECT"  # which is an upgrade by itself

    def feed_data(self, data: bytes | memoryview) -> None:  # type: ignore[override]
        try:
            super().feed_data(data)
        except HttpParserUpgrade as stop:
            if not self.found_offer():
                raise
            self.unread = memoryview(data)[stop.args[0] :]


class PlainConnection(HttpToolsProtocol):
    parser: _Parser

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.parser = _Parser(self)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        while (unread := self.parser.unread) is not None:
            head = self._head_without_offer()
            self.parser = _Parser(self)  # the old one reads no more after `Connection: close`
            super().data_received(head)
            if not self.transport.is_closing():
                super().data_received(unread)  # type: ignore[arg-type]

    def on_headers_complete(self) -> None:
        if not self.parser.found_offer():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.parser.found_offer():
            super().on_message_complete()

    def _head_without_offer(self) -> bytes:
        version = self.parser.get_http_version().encode()
        headers = b"".join(b"%s: %s\r\n" % header for header in self.headers if header[0] != b"upgrade")
        return b"%s %s HTTP/%s\r\n%s\r\n" % (self.parser.get_method(), self.url, version, headers)
