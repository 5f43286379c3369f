"""Finds thousands of ids at once. In a dict of a million, each would wait for memory several times."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray


class Lookup:
    """Ids go by Python's keyed 64-bit hash: an unknown one passes for a given other once in 10¹⁹."""

    def __init__(self, ids: Collection[str]) -> None:
        hashes = _hashes(ids)
        self._places = hashes.argsort()
        self._hashes = hashes[self._places]

    def places(self, ids: Collection[str]) -> NDArray[np.intp]:
        """Of those that are known, in no order."""
        wanted = np.sort(_hashes(ids))  # so that each search starts near the last
        nearest = self._hashes.searchsorted(wanted).clip(max=len(self._hashes) - 1)
        places: NDArray[np.intp] = self._places[nearest[self._hashes[nearest] == wanted]]
        return places


def _hashes(ids: Collection[str]) -> NDArray[np.int64]:
    return np.fromiter((hash(name) for name in ids), np.int64, len(ids))  # unlike `map`, lets threads run
