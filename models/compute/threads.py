"""Work spread over the cores that this process may use."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from models.compute.arrays import Progress
from models.compute.cores import core_count

Part = TypeVar("Part")
Result = TypeVar("Result")

_REPORT_EVERY = 0.05  # seconds


class _ThreadState(threading.local):
    serial = False  # whether `in_parallel` keeps its work in this thread


_thread = _ThreadState()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Limits BLAS to one thread. Otherwise it would compete with our threads,
    and its rounding would depend on the number of cores."""
    limit: AbstractContextManager[Any] = threadpool_limits(1, "blas")
    return limit


def in_parallel(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Maps `work` over the parts in a pool of threads. The results keep their order."""
    # A thread of the pool must not wait for the pool.
    if len(parts) < 2 or core_count() < 2 or _thread.serial:
        return map(work, parts)
    return _pool().map(work, parts)


def both(
    first: Callable[[Progress], Part], second: Callable[[Progress], Result], progress: Progress
) -> tuple[Part, Result]:
    """Runs two unlike jobs at once, so that each fills the cores that the other leaves idle."""
    runs: list[Callable[[Progress], Any]] = [first, second]
    one, other = _side_by_side(runs, progress, is_serial=False)
    return one, other


def together(runs: Sequence[Callable[[Progress], Result]], progress: Progress) -> list[Result]:
    """Runs long jobs at once. If they fill the cores, each stays on one, and so its tables in one cache."""
    return _side_by_side(runs, progress, is_serial=len(runs) >= core_count())


def _side_by_side(
    runs: Sequence[Callable[[Progress], Result]], progress: Progress, *, is_serial: bool
) -> list[Result]:
    """`progress` is called in this thread, and an exception from it ends them all."""
    done, stopped = [0.0] * len(runs), threading.Event()

    def report(number: int, share: float) -> None:
        if stopped.is_set():
            raise CancelledError
        done[number] = share

    # With two for each core, a core that finishes early still finds one to take over.
    threads = ThreadPoolExecutor(2 * core_count(), initializer=_stay_serial if is_serial else None)
    try:
        futures = [threads.submit(run, partial(report, number)) for number, run in enumerate(runs)]
        while True:
            finished, running = wait(futures, _REPORT_EVERY, FIRST_EXCEPTION)
            for future in finished:
                future.result()
            progress(sum(done) / len(runs) if running else 1)
            if not running:
                return [future.result() for future in futures]
    finally:
        stopped.set()
        threads.shutdown(cancel_futures=True)


def _stay_serial() -> None:
    _thread.serial = True


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), "foretaste-kernel", _stay_serial)
