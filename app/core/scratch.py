"""Temporary folders, which hold users' data and so must not outlast a killed process for long."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

_PREFIX = "foretaste-import-"
_NEW_SECONDS = 10  # a folder this new may not be locked yet


@contextmanager
def scratch_folder() -> Iterator[Path]:
    remove_abandoned_folders()
    with TemporaryDirectory(prefix=_PREFIX) as folder, _opened(Path(folder)) as descriptor:
        with suppress(OSError):  # where nothing can be locked, nothing is removed either
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield Path(folder)


def remove_abandoned_folders() -> None:
    """Delete scratch folders that nobody has locked. A lock ends with its process, however that ends."""
    for folder in Path(gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), _opened(folder) as descriptor:
            status = os.fstat(descriptor)
            if status.st_uid == os.geteuid() and status.st_mtime < time.time() - _NEW_SECONDS:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
