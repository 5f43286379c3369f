"""Work spread over the cores that this process may use."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def all_cores() -> Iterator[ThreadPoolExecutor]:
    """A thread per core. BLAS keeps to one meanwhile, or its threads would fight ours."""
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(core_count()) as pool:
        yield pool
