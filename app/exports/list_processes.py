"""Making lists on several cores. Most of a list's time is Python's, so threads would not do."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache
from multiprocessing.connection import wait
from threading import Thread
from typing import Protocol

from app.core.database import Database
from app.core.errors import ForetasteError
from app.core.runtime import collect_less_often, freeze_objects
from app.exports.writing import Page
from models.compute.cores import core_count
from models.compute.threads import one_blas_thread

USERS_PER_PROCESS = 2_000  # fewer would not repay starting one
_MOST_PROCESSES = 8  # each holds the model and the catalogue
_PAGES_AHEAD = 4  # for each process

Source = Callable[[Sequence[str]], Page]  # gives the rows of some users


class SourceFactory(Protocol):
    """Makes the same source of rows in every process, to which it is sent pickled."""

    def source(self, database: Database) -> Source: ...


_given: list[tuple[str, SourceFactory]] = []


def pages_of_lists(
    database: Database, factory: SourceFactory, batches: Iterable[Sequence[str]], user_count: int
) -> Generator[Page, None, None]:
    """A page for each batch of users, in their order."""
    if (count := min(core_count(), user_count // USERS_PER_PROCESS, _MOST_PROCESSES)) < 2:
        with one_blas_thread():
            yield from map(factory.source(database), batches)
        return
    processes = ProcessPoolExecutor(
        count, multiprocessing.get_context("spawn"), _start, (database.portable_url, factory)
    )
    waiting = deque[Future[Page]]()
    try:
        for users in batches:
            waiting.append(processes.submit(_rows_of, users))
            if len(waiting) > _PAGES_AHEAD * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenExecutor as error:
        raise ForetasteError(
            f"One of the {count} processes that make lists was killed. If memory ran out, allow fewer cores."
        ) from error
    finally:
        processes.shutdown(cancel_futures=True)


def _start(url: str, factory: SourceFactory) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent acts on it
    Thread(target=_end_with_parent, daemon=True).start()
    one_blas_thread()
    collect_less_often()
    _given.append((url, factory))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


@cache
def _source() -> Source:
    """Not made in `_start`, whose errors would not reach the parent."""
    ((url, factory),) = _given
    source = factory.source(Database(url))
    freeze_objects()
    return source


def _rows_of(users: Sequence[str]) -> Page:
    return _source()(users)
