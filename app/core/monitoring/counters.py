"""Request counts in memory that the processes of one `serve` share.

Each process writes its own slot and reads them all. One that replaces a dead process takes over its
slot, so no count ever falls. prometheus-client's multiprocess mode is not used: it needs a folder of
files, one more for each process that ever ran, and `kill -9` leaves that folder behind.
"""

import mmap
import os
import tempfile
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)

Series = tuple[str, str, int]  # method, route, status
MESSAGES = "messages"  # in place of a method: the series counts a webhook's messages, by their outcome

# A slot is rows of 8-byte cells. Row 0 describes the process. Each other row has a series' name,
# a count for each bucket and one for slower requests, and the sum of their seconds.
_ROWS = 1024
_NAME_CELLS = 16
_SUM = len(BUCKETS) + 1
_ROW_CELLS = _NAME_CELLS + _SUM + 1
_SLOT_CELLS = _ROWS * _ROW_CELLS
_USED, _SEEN_AT, _VERSION = range(3)
_ALIVE_SECONDS = 5


def shared_memory(processes: int) -> BinaryIO:
    """A file without a name, so that even kill -9 leaves nothing behind."""
    create = getattr(os, "memfd_create", None)  # Linux only
    file: BinaryIO = os.fdopen(create("foretaste"), "r+b") if create else tempfile.TemporaryFile()  # noqa: SIM115
    file.truncate(processes * _SLOT_CELLS * 8)
    return file


class RequestCounters:
    def __init__(self, descriptor: int | None = None, slot: int = 0) -> None:
        """Without the descriptor of `shared_memory`, this process counts alone."""
        self._memory = mmap.mmap(-1, _SLOT_CELLS * 8) if descriptor is None else mmap.mmap(descriptor, 0)
        self._cells = memoryview(self._memory).cast("d")
        self._start = slot * _SLOT_CELLS
        self._places = dict(self._rows(self._start))

    def add(self, series: Series, seconds: float, count: int = 1) -> None:
        if place := self._places.get(series) or self._new_row(series):
            self._cells[place + bisect_left(BUCKETS, seconds)] += count
            self._cells[place + _SUM] += seconds

    def report_alive(self, model_version: int | None) -> None:
        self._cells[self._start + _VERSION] = model_version or 0
        self._cells[self._start + _SEEN_AT] = time.monotonic()

    def totals(self) -> dict[Series, NDArray[np.float64]]:
        """Over all processes: the count in each bucket, then the sum of the seconds."""
        totals: dict[Series, NDArray[np.float64]] = {}
        for start in self._slots():
            for series, place in self._rows(start):
                totals[series] = np.array(self._cells[place : place + _SUM + 1]) + totals.get(series, 0)
        return totals

    def processes_by_version(self) -> Counter[int]:
        since = time.monotonic() - _ALIVE_SECONDS
        alive = (start for start in self._slots() if self._cells[start + _SEEN_AT] > since)
        return Counter(int(self._cells[start + _VERSION]) for start in alive)

    def _slots(self) -> range:
        return range(0, len(self._cells), _SLOT_CELLS)

    def _rows(self, start: int) -> Iterator[tuple[Series, int]]:
        for row in range(1, int(self._cells[start + _USED]) + 1):
            name = start + row * _ROW_CELLS
            method, route, status = self._memory[name * 8 : (name + _NAME_CELLS) * 8].decode().split()
            yield (method, route, int(status)), name + _NAME_CELLS

    def _new_row(self, series: Series) -> int | None:
        row = len(self._places) + 1
        if row == _ROWS:
            return None
        name = self._start + row * _ROW_CELLS
        place = self._places[series] = name + _NAME_CELLS
        self._memory[name * 8 : place * 8] = " ".join(map(str, series)).encode().ljust(_NAME_CELLS * 8)
        self._cells[self._start + _USED] = row  # last, so that nobody reads half a name
        return place
