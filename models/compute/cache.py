"""Numba's cache on disk, made so that no fault of it stops a kernel from running.

Numba has no public hook for this, so pyproject.toml bounds its version.
"""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_DIGEST_MARK = b"\nsha256 of the above:"

logger = logging.getLogger(__name__)


def keep_on_disk(dispatcher: Any) -> None:
    """Cache a kernel's compiled code. This replaces Numba's `cache=True`."""
    try:
        dispatcher._cache = _TolerantCache(dispatcher.py_func)
    except RuntimeError:  # none of the folders that Numba tries is writable
        _warn_once()


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code would crash the process or give wrong numbers, so each file ends in a digest.

    Pickle ignores what follows its data. Files without a digest, which Numba itself wrote, are thus read too.
    """

    def _dump(self, value: object) -> bytes:
        data: bytes = super()._dump(value)
        return data + _DIGEST_MARK + hashlib.sha256(data).digest()

    def _load_data(self, name: str) -> Any:
        data, mark, digest = Path(self._data_path(name)).read_bytes().rpartition(_DIGEST_MARK)
        if mark and digest != hashlib.sha256(data).digest():
            raise ValueError(f"{name} is damaged")
        return super()._load_data(name)


class _TolerantCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: object, context: object) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            self._forget()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # it reads the index first, which may be damaged and not writable
            self._forget()  # the index is written first, and may now name a file with other code
            _warn_once()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


@cache
def _warn_once() -> None:
    logger.warning(
        "Compiled code cannot be saved, so every start compiles it again. "
        "Set NUMBA_CACHE_DIR to a writable folder with free space."
    )
