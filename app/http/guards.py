"""Refuses requests that are too large, too deep or not UTF-8, before anything parses them."""

from urllib.parse import unquote_to_bytes

import numpy as np
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import BadField, BadInput, BadJson, TooLarge
from app.http.problems import problem_response
from app.values import MAX_BODY_BYTES, MAX_NESTING, UPLOAD_PATH

JSON_BODY = "foretaste.json_body"  # in the scope, where FastAPI too would read the body as JSON

_TOO_LARGE = f"The body is larger than {MAX_BODY_BYTES // 2**20} MB. Send it in parts."
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


class InputGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (scope["method"], scope["path"]) == ("POST", UPLOAD_PATH):
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        content_type = headers.get(b"content-type", b"")
        try:
            _check_path(scope)
            body = await _read_body(receive, int(headers.get(b"content-length", 0)))
            if body:
                _check_json(body, content_type)
        except BadInput as error:
            return await problem_response(error)(scope, receive, send)
        except ClientDisconnect:
            return None

        if content_type.startswith(b"application/json"):
            scope[JSON_BODY] = body
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


def _check_path(scope: Scope) -> None:
    # The server replaces undecodable bytes, which would turn different ids into one.
    if "\N{REPLACEMENT CHARACTER}" in scope["path"]:
        try:
            unquote_to_bytes(scope["raw_path"]).decode()
        except UnicodeDecodeError:
            raise BadField("id", "an id in a path is percent-encoded UTF-8") from None


async def _read_body(receive: Receive, declared_size: int) -> bytes:
    if declared_size > MAX_BODY_BYTES:
        raise TooLarge(_TOO_LARGE)
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        piece: bytes = message.get("body", b"")
        if len(body) + len(piece) > MAX_BODY_BYTES:
            raise TooLarge(_TOO_LARGE)
        if not message.get("more_body"):
            return b"".join((body, piece)) if body else piece
        body += piece


def _check_json(body: bytes, content_type: bytes) -> None:
    if content_type != b"application/json" and not _is_json(content_type):
        raise BadJson("Send the body as JSON, with the header `Content-Type: application/json`.")
    try:
        body.decode()
    except UnicodeDecodeError as error:
        raise BadJson(f"The body is not valid UTF-8 (byte {error.start}).") from None
    if body.count(b"[") + body.count(b"{") > MAX_NESTING and _depth(body) > MAX_NESTING:
        raise BadJson(f"The body is nested more than {MAX_NESTING} levels deep.")


def _is_json(content_type: bytes) -> bool:
    return content_type.partition(b";")[0].strip().lower().endswith((b"/json", b"+json"))


def _depth(body: bytes) -> int:
    """The deepest nesting of JSON text, in linear time and without recursion."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), dtype=np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.where(opens, np.int8(1), np.int8(-1)).cumsum(dtype=np.int32).max(initial=0))
