"""Batch lookup of ids, for catalogues so large that each dict lookup would miss the CPU cache."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from models.data.vocabulary import UNKNOWN, Vocabulary


class Lookup:
    """A vectorised hash lookup from ids to positions. Each hit is checked against the id itself."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        hashes = _hashes(vocabulary.ids)
        self._vocabulary = vocabulary
        self._places = hashes.argsort()
        self._hashes = hashes[self._places]
        self._ids = _objects(vocabulary.ids)

    def places(self, ids: Collection[str]) -> NDArray[np.integer]:
        """Return the positions of these ids, in no particular order. Unknown ids are left out."""
        wanted = _hashes(ids)
        order = wanted.argsort()  # so that each search starts near the last
        nearest = np.empty_like(order)
        nearest[order] = self._hashes.searchsorted(wanted[order]).clip(max=len(self._hashes) - 1)
        found = self._hashes[nearest] == wanted
        places, names = self._places[nearest[found]], _objects(ids)[found]
        collided = self._ids[places] != names
        places[collided] = self._vocabulary.positions(names[collided])
        known: NDArray[np.integer] = places[places != UNKNOWN]
        return known


def _hashes(ids: Collection[str]) -> NDArray[np.int64]:
    return np.fromiter((hash(name) for name in ids), np.int64, len(ids))  # unlike `map`, lets threads run


def _objects(ids: Collection[str]) -> NDArray[np.object_]:
    return np.fromiter(ids, object, len(ids))
