"""Array types and the few array helpers that every model needs."""

import threading
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Progress: TypeAlias = Callable[[float], None]

_NONE, _lent = np.empty(0, np.int64), threading.local()


def normalised(weights: Floats, axis: int = -1) -> Floats:
    shares: Floats = weights / weights.sum(axis=axis, keepdims=True)
    return shares


def find_sorted(rows: Ints, ascending: Ints, places: Ints | None = None) -> tuple[Ints, Ints]:
    """Look `rows` up in `ascending`. Return the positions of those found, and their positions there.

    With `places`, which has an entry for each of `ascending`, the second result is their entries instead.
    """
    if not len(ascending):
        return _NONE, _NONE
    found = ascending.searchsorted(rows).clip(max=len(ascending) - 1)
    own = np.flatnonzero(ascending[found] == rows)
    return own, found[own] if places is None else places[found[own]]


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


def three_digits(values: Floats) -> Floats:
    """Rounded so that they are stored at half the size."""
    return np.ascontiguousarray(values, np.float16).astype(np.float32)


def lent_zeros(size: int, dtype: type[np.generic]) -> NDArray[Any]:
    """This thread's, for one kernel that leaves them as zeros. Fresh ones are slow for many items."""
    if len(own := getattr(_lent, "words", ())) < size:
        own = _lent.words = np.zeros(size, np.int32)
    return np.asarray(own).view(dtype)[:size]
