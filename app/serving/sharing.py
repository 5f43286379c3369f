"""One copy of a version's arrays for all the processes of one `serve`, on Linux.

The first to load a version writes it into a file in memory, and the others find that among its open files.
The file has no path, so the system frees it with its last user, even after kill -9.
"""

import fcntl
import logging
import mmap
import os
import pickle
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from models.version.recommender import Recommender

IS_POSSIBLE = hasattr(os, "memfd_create")

_NUMBER = struct.Struct("q")
_CACHE_LINE = 64

logger = logging.getLogger(__name__)


def process_table() -> BinaryIO:
    """A file that the processes inherit. Each writes its id there."""
    return os.fdopen(os.memfd_create("foretaste-processes"), "r+b")


class SharedVersions:
    def __init__(self, table: int, slot: int) -> None:
        self._table, self._lock = table, threading.Lock()
        os.pwrite(table, _NUMBER.pack(os.getpid()), slot * _NUMBER.size)

    def load(self, key: str, load: Callable[[], Recommender]) -> Recommender:
        """While one process loads, the others wait for it."""
        name = f"foretaste-{os.fstat(self._table).st_ino}-{key}"
        with self._lock:
            fcntl.lockf(self._table, fcntl.LOCK_EX)
            try:
                return self._held_by_any(name) or _shared(name, load())
            finally:
                fcntl.lockf(self._table, fcntl.LOCK_UN)

    def _held_by_any(self, name: str) -> Recommender | None:
        for (process,) in _NUMBER.iter_unpack(os.pread(self._table, os.fstat(self._table).st_size, 0)):
            with suppress(OSError):  # the process has ended
                for link in Path(f"/proc/{process}/fd").iterdir():
                    with suppress(OSError):  # the file has been closed
                        if _is_named(link, name):
                            with link.open("rb") as file:
                                if _is_named(Path(f"/proc/self/fd/{file.fileno()}"), name):
                                    return _mapped(file)
        return None


def _is_named(link: Path, name: str) -> bool:
    return str(link.readlink()) == f"/memfd:{name} (deleted)"


def _shared(name: str, model: Recommender) -> Recommender:
    """The file has the arrays, then their places with a pickle of the rest, and then where those begin."""
    arrays: list[pickle.PickleBuffer] = []
    rest, places = pickle.dumps(model, protocol=5, buffer_callback=arrays.append), []
    try:
        with os.fdopen(os.memfd_create(name), "r+b") as file:
            for array in arrays:
                start = file.seek(-file.tell() % _CACHE_LINE, os.SEEK_CUR)
                places.append(slice(start, start + file.write(array.raw())))
            end = file.tell()
            file.write(pickle.dumps((places, rest)) + _NUMBER.pack(end))
            file.flush()
            return _mapped(file)
    except OSError as error:
        logger.warning("This process keeps a copy of the model of its own: %s", error)
        return model


def _mapped(file: BinaryIO) -> Recommender:
    # Copy on write, because Numba would compile every kernel again for arrays that are read-only.
    memory = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    places, rest = pickle.loads(memory[_NUMBER.unpack(memory[-_NUMBER.size :])[0] :])
    model: Recommender = pickle.loads(rest, buffers=[memory[place] for place in places])
    return model
