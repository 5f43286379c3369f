"""Stopwatches, for our environment and the peers' alike."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeVar

Case = TypeVar("Case")


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work: Callable[[Case], object], cases: Iterable[Case]) -> float:
    return statistics.median(seconds(partial(work, case)) for case in cases)


def measure_on_demand(works: Mapping[str, Callable[[], float]]) -> None:
    """Say "ready", then answer each name on standard input with that work's seconds."""
    print("ready", flush=True)
    for line in sys.stdin:
        print(works[line.strip()](), flush=True)
