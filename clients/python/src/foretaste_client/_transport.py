"""Sends requests."""

import io
import json
import time
from collections.abc import Iterator, Mapping
from typing import IO, Any
from urllib.parse import quote

import httpx
from typing_extensions import Self

from ._errors import ApiError, NetworkError, RequestTimeoutError, error_of
from ._retries import wait_before_retry


def segment(value: str | int) -> str:
    """An id as one part of a path."""
    if value in (None, "", ".", ".."):  # the URL would name something else
        raise ValueError(f"{value!r} cannot be an id.")
    return quote(str(value), safe="")


class Transport:
    def __init__(
        self,
        base_url: str,
        key: str | None = None,
        *,
        timeout: float = 30.0,
        retries: int = 3,
        max_retry_wait: float = 30.0,
        http: httpx.Client | None = None,
    ) -> None:
        """`key` is a key or a token. Times are in seconds. An `http` client of your own is yours to close."""
        url = httpx.URL(base_url)
        if url.scheme not in ("http", "https") or not url.host:
            raise ValueError("The base URL must start with http:// or https:// and name a host.")
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):  # httpx's own error would show the key
            raise ValueError("The key holds a character that a header cannot.")
        self._base_url = base_url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._timeout, self._retries, self._max_retry_wait = timeout, retries, max_retry_wait
        self._http, self._owns_http = http or httpx.Client(), http is None

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(
        self,
        method: str,
        path: str,
        *,
        repeatable: bool,
        timeout: float | None,
        query: Mapping[str, Any] | None = None,
        header: Mapping[str, Any] | None = None,
        body: object = None,
        file: bytes | IO[bytes] | None = None,
        text: bool = False,
    ) -> object:
        headers = self._headers | {name: str(value) for name, value in _given(header).items()}
        content, retries, start = file, self._retries, None
        if body is not None:
            headers["Content-Type"] = "application/json"
            content = json.dumps(body, separators=(",", ":"), allow_nan=False).encode()
        elif file is not None:
            headers["Content-Type"] = "application/octet-stream"
            if not isinstance(file, bytes):
                if file.seekable():
                    start = file.tell()
                    headers["Content-Length"] = str(file.seek(0, io.SEEK_END) - start)
                else:
                    retries = 0  # what was read of a pipe is gone
        retry = 0
        while True:
            request = self._http.build_request(
                method,
                self._base_url + path,
                params=_given(query),
                headers=headers,
                content=content if content is None or isinstance(content, bytes) else _chunks(content, start),
                timeout=self._timeout if timeout is None else timeout,
            )
            try:
                return self._try(request, text)
            except (ApiError, NetworkError) as error:
                wait = wait_before_retry(error, retry, repeatable, self._max_retry_wait)
                if wait is None or retry >= retries:
                    raise
            time.sleep(wait)
            retry += 1

    def _try(self, request: httpx.Request, text: bool) -> object:
        try:
            reply = self._http.send(request, follow_redirects=False)
        except httpx.RequestError as error:
            kind = RequestTimeoutError if isinstance(error, httpx.TimeoutException) else NetworkError
            raise kind(f"{request.method} {request.url.path}: {error!r}") from error
        if not reply.is_success:
            raise error_of(reply)
        if reply.status_code == 204:
            return None
        try:
            return reply.text if text else reply.json()
        except ValueError:
            raise error_of(reply) from None


def _given(values: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (values or {}).items() if value is not None}


def _chunks(file: IO[bytes], start: int | None) -> Iterator[bytes]:
    if start is not None:
        file.seek(start)
    while chunk := file.read(1 << 16):
        yield chunk
