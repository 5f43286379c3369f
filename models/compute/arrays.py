"""Array types and the few array helpers that every model needs."""

import threading
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Progress: TypeAlias = Callable[[float], None]

Value = TypeVar("Value")

NO_ROWS = np.empty(0, np.int64)


class lazy(Generic[Value]):
    """`cached_property` for a request's objects. Before Python 3.12, that has all threads share a lock."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _kind: type | None = None) -> Value:
        found = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return found


def normalised(weights: Floats, axis: int = -1) -> Floats:
    shares: Floats = weights / weights.sum(axis=axis, keepdims=True)
    return shares


def find_sorted(
    rows: Ints | Floats, ascending: Ints | Floats, places: Ints | None = None
) -> tuple[Ints, Ints]:
    """Look `rows` up in `ascending`. Return the positions of those found, and their positions there.

    With `places`, which has an entry for each of `ascending`, the second result is their entries instead.
    """
    if not len(ascending):
        return NO_ROWS, NO_ROWS
    found = ascending.searchsorted(rows).clip(max=len(ascending) - 1)
    own = np.flatnonzero(ascending[found] == rows)
    return own, found[own] if places is None else places[found[own]]


def starts_of(sizes: Ints | Mask) -> Ints:
    """Where each of some consecutive ranges of these sizes starts, and then where the last ends."""
    return np.concatenate([[0], sizes.cumsum()])


def joined_starts(parts: Iterable[Ints]) -> Ints:
    """The starts of several such sets of ranges, laid end to end."""
    return np.concatenate([[0], *map(np.diff, parts)]).cumsum()


def rows_between(begins: Ints, ends: Ints) -> Ints:
    """The rows of each range, one range after another."""
    sizes = ends - begins
    rows: Ints = np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    return rows


def no_progress(_done: float) -> None:
    """For callers that do not watch."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a step's own 0 to 1 as the span from `start` to `end` of the whole."""
    return lambda done: progress(min(start + (end - start) * done, end) if done < 1 else end)


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The reverse of `prefixed`."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def between(values: Floats, low: float, high: float) -> Floats:
    """0 up to `low`, rising to 1 at `high`."""
    shares: Floats = np.clip((values - low) / (high - low), 0, 1)
    return shares


def round_to_float16(values: Floats) -> Floats:
    """As float32 that float16 holds exactly, so that a version stores them at half the size."""
    return np.ascontiguousarray(values, np.float16).astype(np.float32)


def round_to_bfloat16(values: Floats) -> Floats:
    """The same for bfloat16, which has fewer digits but the range of float32."""
    bits = np.ascontiguousarray(values, np.float32).view(np.uint32) + np.uint32(0x8000)
    bits &= np.uint32(0xFFFF0000)
    return bits.view(np.float32)


def to_bfloat16(values: Floats) -> Ints:
    """The upper halves of float32, as uint16. A table of them takes half as long to read."""
    bits = np.ascontiguousarray(values, np.float32).view(np.uint32) + np.uint32(0x8000)
    bits >>= 16
    return bits.astype(np.uint16)


class _Workspace(threading.local):
    size = 0
    floats: Floats = np.zeros(0, np.float32)
    slots: Ints = np.zeros(0, np.int32)


_workspace = _Workspace()


def workspace(size: int) -> _Workspace:
    """At least `size` zeros that this thread reuses, to save allocating. A kernel must leave them zero."""
    if _workspace.size < size:
        _workspace.size, _workspace.floats = size, np.zeros(size, np.float32)
        _workspace.slots = _workspace.floats.view(np.int32)
    return _workspace
