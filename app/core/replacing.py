"""Writing a file that appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: Path, *, keep_mode: bool) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it atomically once it is on the disk."""
    if path.exists() and not path.is_file():
        raise OSError("it is not a regular file")
    path = Path(os.path.realpath(path))
    with TemporaryDirectory(prefix=".foretaste-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if keep_mode and path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
