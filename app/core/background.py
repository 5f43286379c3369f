"""Work in the background: repeating it, keeping it to a share of the time, and reading ahead."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, Thread
from typing import TypeVar

from app.core.errors import DatabaseUnavailable, ForetasteError

Part = TypeVar("Part")

logger = logging.getLogger(__name__)


class Pace:
    """Keeps slow work to a small share of the time. Each second beyond `free` costs `rest` seconds."""

    def __init__(self, rest: float, free: float) -> None:
        self._rest, self._free, self._due_at = rest, free, 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    @contextmanager
    def working(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._due_at = started + self._rest * max(time.monotonic() - started - self._free, 0)


def keep_doing(what: str, task: Callable[[], object], seconds: float, stop: Event) -> None:
    """`repeat` in a thread that does not keep the process alive."""
    Thread(target=repeat, args=(what, task, seconds, stop), name=what, daemon=True).start()


def repeat(what: str, task: Callable[[], object], seconds: float, stop: Event) -> None:
    """A failure is logged as "Could not `what`", and the next turn comes all the same."""
    while not stop.is_set():
        try:
            task()
        except DatabaseUnavailable as error:
            logger.warning("Could not %s: %s", what, error.detail)
        except ForetasteError as error:  # its detail may quote a row
            logger.warning("Could not %s: %s", what, error.code)
        except Exception:
            logger.exception("Could not %s", what)
        stop.wait(seconds)


def read_ahead(parts: Iterator[Part]) -> Iterator[Part]:
    """The next part is made in another thread while the caller works on this one."""
    part = next(parts, None)  # the first may wait for a sort, which a signal can stop only on this thread
    with ThreadPoolExecutor(1) as pool:
        while part is not None:
            coming = pool.submit(lambda: next(parts, None))
            yield part
            part = coming.result()
