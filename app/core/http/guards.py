"""Refuses requests that are too large, too deep, too wide or not UTF-8, before anything parses them."""

import json
from urllib.parse import unquote_to_bytes

import numpy as np
from numpy.typing import NDArray
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.access.tokens import FROM_VISITOR
from app.core.errors import BadField, BadInput, BadJson, TooLarge
from app.core.http.problems import problem_response
from app.core.values import MAX_BODY_BYTES, MAX_FIELDS, MAX_KEYLESS_BODY_BYTES, MAX_NESTING, UPLOAD_PATH

JSON_BODY = "foretaste.json_body"  # in the scope, where FastAPI too would read the body as JSON

# What a browser may send to any route, since the event loop does the parsing.
MAX_KEYLESS_FILTER = 4_000  # characters of JSON
MAX_KEYLESS_OBJECTS = 2_500  # and lists: room for 1,000 answers and 1,000 picks
MAX_KEYLESS_VALUES = 35_000  # room for the longest `candidates`, `exclude` and `categories`
FILTER_FIELDS = ("where", "boost", "pin", "at_most", "variety", "attributes")

_TOO_LARGE = {
    MAX_BODY_BYTES: f"The body is larger than {MAX_BODY_BYTES // 2**20} MB. Send it in parts.",
    MAX_KEYLESS_BODY_BYTES: f"Without a key, a body has at most {MAX_KEYLESS_BODY_BYTES // 2**10} KB.",
}
_BYTES = bytes(range(256))
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], dtype=np.int8)


class InputGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (scope["method"], scope["path"]) == ("POST", UPLOAD_PATH):
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        content_type = headers.get(b"content-type", b"")
        limit = MAX_BODY_BYTES if _has_key(scope) else MAX_KEYLESS_BODY_BYTES
        try:
            _check_path(scope)
            body = await _read_body(receive, int(headers.get(b"content-length", 0)), limit)
            if body:
                _check_json(body, content_type)
            if FROM_VISITOR in scope and len(body) > MAX_KEYLESS_FILTER:
                _check_keyless(body)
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


def _has_key(scope: Scope) -> bool:
    """Anyone may call the routes outside /v1/, which take no body."""
    return FROM_VISITOR not in scope and scope["path"].startswith("/v1/")


def _check_path(scope: Scope) -> None:
    # The server replaces undecodable bytes, which would turn different ids into one.
    if "\N{REPLACEMENT CHARACTER}" in scope["path"]:
        try:
            unquote_to_bytes(scope["raw_path"]).decode()
        except UnicodeDecodeError:
            raise BadField("id", "an id in a path is percent-encoded UTF-8") from None


async def _read_body(receive: Receive, declared_size: int, limit: int) -> bytes:
    if declared_size > limit:
        raise TooLarge(_TOO_LARGE[limit])
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        piece: bytes = message.get("body", b"")
        if len(body) + len(piece) > limit:
            raise TooLarge(_TOO_LARGE[limit])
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
    if body.count(b"[") + body.count(b"{") > MAX_NESTING or body.count(b":") > MAX_FIELDS:
        _check_structure(body)


def _is_json(content_type: bytes) -> bool:
    return content_type.partition(b";")[0].strip().lower().endswith((b"/json", b"+json"))


def _check_structure(body: bytes) -> None:
    """The nesting of JSON text and the size of its objects, in linear time and without recursion."""
    marks = _marks(body, b"[]{}:")
    depths = _STEPS[marks].cumsum(dtype=np.int32)
    if depths.max(initial=0) > MAX_NESTING:
        raise BadJson(f"The body is nested more than {MAX_NESTING} levels deep.")
    # Sorted by depth, each object's brace is followed by its own colons.
    kept = (marks == ord("{")) | (marks == ord(":"))
    by_depth = marks[kept][depths[kept].astype(np.int8).argsort(kind="stable")]
    if b":" * (MAX_FIELDS + 1) in by_depth.tobytes():
        raise BadField("body", f"an object has at most {MAX_FIELDS} fields")


def _check_keyless(body: bytes) -> None:
    marks = _marks(body, b"[{,")  # one of these comes before each value
    if len(marks) > MAX_KEYLESS_VALUES or np.count_nonzero(marks != ord(",")) > MAX_KEYLESS_OBJECTS:
        raise TooLarge(
            f"Without a key, a body has at most {MAX_KEYLESS_VALUES:,} values, "
            f"of which {MAX_KEYLESS_OBJECTS:,} may be objects or lists."
        )
    try:
        given = json.loads(body)
    except ValueError:
        return  # the route says what is wrong with it
    if isinstance(given, dict):
        filters = [given[name] for name in FILTER_FIELDS if name in given]
        lengths = (len(json.dumps(each, ensure_ascii=False, separators=(",", ":"))) for each in filters)
        if sum(lengths) > MAX_KEYLESS_FILTER:
            raise TooLarge(
                f"Without a key, `where` and the rules take at most {MAX_KEYLESS_FILTER:,} characters."
            )


def _marks(body: bytes, wanted: bytes) -> NDArray[np.uint8]:
    """Those of the `wanted` bytes that stand outside strings, in their order."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _BYTES.translate(None, wanted + b'"')), dtype=np.uint8)
    is_quote = marks == ord('"')
    return marks.compress(~(np.logical_xor.accumulate(is_quote) | is_quote))
