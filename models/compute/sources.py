"""A digest of all the source that a module's kernels can be compiled from.

A kernel holds copies of the functions and constants that it uses, and only imports can bring it those.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

import models


class SourceChanged(Exception):
    """A file is newer than this process, so it does not say what the process runs."""


class _Source(NamedTuple):
    digest: bytes
    imports: frozenset[str]  # some of these names are no modules


@cache
def source_digest(module: str) -> bytes:
    """Of this module and all that it imports, directly or not, from its own package and from `models`."""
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
