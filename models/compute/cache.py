"""Numba's cache on disk, made so that it never gives stale code and no fault of it stops a kernel.

Numba has no public hook for this, so pyproject.toml bounds its version.
"""

import ast
import hashlib
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numpy as np
import scipy
from numba.core.caching import FunctionCache, IndexDataCacheFile

import models

_DIGEST_MARK = b"\nsha256 of the above:"
# They shape the code or compute its constants. Numba checks its own version.
_LIBRARIES = (llvmlite.__version__, np.__version__, scipy.__version__)

logger = logging.getLogger(__name__)


class SourceChanged(Exception):
    """A file is newer than this process, so it does not say what the process runs."""


class _Source(NamedTuple):
    digest: bytes
    imports: frozenset[str]  # some of these names are no modules


@cache
def source_digest(module: str) -> bytes:
    """Of this module and all that it imports, directly or not, from its own package and from `models`.

    A kernel holds copies of the functions and constants that it uses, and only imports can bring it those.
    """
    packages = {module.partition(".")[0], models.__name__}
    found: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in found and name.partition(".")[0] in packages and (source := _read(name)):
            found[name] = source.digest
            waiting += source.imports
    return hashlib.sha256(repr(sorted(found.items())).encode()).digest()


@cache
def _read(module: str) -> _Source | None:
    if (path := _file_of(module)) is None:
        return None
    text = path.read_bytes()
    if path.stat().st_ctime_ns > models.IMPORTED_AT_NS:  # unlike mtime, no installer sets it back
        raise SourceChanged(path)
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return _Source(hashlib.sha256(text).digest(), frozenset(_imports(ast.parse(text), package)))


def _file_of(module: str) -> Path | None:
    """Without importing anything."""
    package, *parts = module.split(".")
    top = Path(sys.modules[package].__file__ or "")
    if not parts:
        return top
    place = top.parent.joinpath(*parts)
    return next(filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))), None)


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (each.name for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        yield from (origin, *(f"{origin}.{each.name}" for each in node.names))
    else:
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imports(child, package)


def keep_on_disk(dispatcher: Any) -> None:
    """Cache a kernel's compiled code. This replaces Numba's `cache=True`."""
    try:
        dispatcher._cache = _TolerantCache(dispatcher.py_func)
    except RuntimeError:  # none of the folders that Numba tries is writable
        _warn_once()


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code would crash the process or give wrong numbers, so each file ends in a digest.

    Each also says what it was compiled from and for. The index is written first and file names are reused,
    so after a crash or a race the index may name a file with other code.
    """

    def save(self, key: object, data: object) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: object) -> Any:
        found = super().load(key)
        return found[2] if found and found[:2] == (self._source_stamp, key) else None

    def _dump(self, value: object) -> bytes:
        data: bytes = super()._dump(value)
        return data + _DIGEST_MARK + hashlib.sha256(data).digest()

    def _load_data(self, name: str) -> Any:
        data, _, digest = Path(self._data_path(name)).read_bytes().rpartition(_DIGEST_MARK)
        if digest != hashlib.sha256(data).digest():
            raise ValueError(f"{name} is damaged")
        return pickle.loads(data)


class _TolerantCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._module = function.__module__

    def load_overload(self, signature: object, context: object) -> Any:
        """Numba calls this before it compiles, and so before it saves."""
        try:
            # Numba's own stamp covers only the kernel's file.
            stamp = source_digest(self._module), _LIBRARIES
        except (SourceChanged, OSError):  # an upgrade is under way, and the cache is the new release's
            self.disable()
        else:
            self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # it reads the index first, which may be damaged and not writable
            _warn_once()


@cache
def _warn_once() -> None:
    logger.warning(
        "Compiled code cannot be saved, so every start compiles it again. "
        "Set NUMBA_CACHE_DIR to a writable folder with free space."
    )
