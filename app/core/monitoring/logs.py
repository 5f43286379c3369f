"""The log: a line of JSON on stderr for each event, or plain text on a terminal."""

import json
import logging
import os
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_MAX_WAITING_LINES = 50_000
_WHOLE_WRITE_BYTES = 4096  # a pipe never mixes a write of this size with another process's
_MAX_CAUSES = 5
_STDERR = 2

logger = logging.getLogger(__name__)


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=not sys.stderr.isatty()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("app").setLevel(logging.INFO)
    # By default these print the exception's text.
    sys.excepthook = lambda _type, error, _stack: logger.critical("The process failed", exc_info=error)
    threading.excepthook = lambda failed: logger.error("A thread failed", exc_info=failed.exc_value)


def name_of(error: BaseException) -> str:
    """An exception's type and its database code. Its text may quote a request or a row."""
    error = getattr(error, "orig", None) or error
    code = getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)
    code = code or getattr(error, "errno", None)
    return f"{type(error).__name__} {code}" if code else type(error).__name__


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        # Libraries put whatever they were handling into their arguments and further lines.
        is_ours = record.name.startswith("app.")
        message = record.getMessage() if is_ours else str(record.msg).partition("\n")[0]
        stack = _stack(record.exc_info[1]) if record.exc_info else []
        if not self._as_json:
            return "\n    ".join([f"{self.formatTime(record)} {record.levelname} {message}", *stack])
        line = {
            "time": _time(record.created),
            "level": record.levelname.lower(),
            "message": message,
            "logger": record.name,
            "process": record.process,
            "request_id": request_id.get(),
            "exception": stack,
        }
        return json.dumps({name: value for name, value in line.items() if value}, separators=(",", ":"))


def _stack(error: BaseException | None) -> list[str]:
    """The exception and its causes, each followed by where it was raised, innermost first."""
    lines = []
    for _ in range(_MAX_CAUSES):
        if error is None:
            break
        lines.append(name_of(error))
        for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
            file = "/".join(Path(frame.f_code.co_filename).parts[-3:])
            lines.append(f"{file}:{number} in {frame.f_code.co_name}")
        error = error.__cause__ or error.__context__
    return lines


def _time(seconds: float) -> str:
    return f"{_whole_second(int(seconds))}.{int(seconds % 1 * 1000):03d}Z"


@lru_cache(maxsize=2)
def _whole_second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


@lru_cache(maxsize=1024)
def _line_form(method: str, route: str, status: int, failure: str) -> str:
    """A request's line, with gaps for the second, its thousandths, the id and the duration."""
    level = "info" if status < 500 else "error"
    ending = f',"error":"{failure}"' if failure else ""
    return (
        f'{{"time":"%s.%03dZ","level":"{level}","message":"request","process":{os.getpid()},'
        f'"request_id":"%s","method":"{method}","route":"{route}","status":{status},'
        f'"duration_ms":%.2f{ending}}}\n'
    )


class RequestLog:
    """Request lines, written in batches off the event loop: `logging` costs as much as a small answer.

    If nothing reads stderr, the oldest lines are dropped and requests go on.
    """

    def __init__(self, *, everything: bool | None) -> None:
        self._everything = not os.isatty(_STDERR) if everything is None else everything
        self._waiting: deque[tuple[float, str, str, str, int, float, str]] = deque(maxlen=_MAX_WAITING_LINES)

    def add(self, request: str, method: str, route: str, status: int, seconds: float, failure: str) -> None:
        """None of the texts comes from the client, so none needs escaping."""
        if self._everything or status >= 500:
            self._waiting.append((time.time(), request, method, route, status, seconds, failure))

    def flush(self) -> None:
        batch = ""
        with suppress(OSError):  # a full disk or a closed pipe
            for _ in range(len(self._waiting)):
                at, request, method, route, status, seconds, failure = self._waiting.popleft()
                line = _line_form(method, route, status, failure) % (
                    _whole_second(int(at)),
                    at % 1 * 1000,
                    request,
                    seconds * 1000,
                )
                if len(batch) + len(line) > _WHOLE_WRITE_BYTES:
                    os.write(_STDERR, batch.encode())
                    batch = ""
                batch += line
            if batch:
                os.write(_STDERR, batch.encode())
