"""Text ids and their positions in a model's arrays."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np

from models.compute.arrays import Ints

UNKNOWN = -1


class Vocabulary:
    """Ids in sorted order, so that a tie broken by position is broken by id."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = tuple(sorted(ids))
        self._positions = {name: position for position, name in enumerate(self.ids)}
        self.find = self._positions.get

    def __reduce__(self) -> tuple[type["Vocabulary"], tuple[tuple[str, ...]]]:
        return Vocabulary, (self.ids,)

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def positions(self, ids: Iterable[str], dtype: type[np.integer[Any]] = np.int64) -> Ints:
        """The position of each id, or UNKNOWN."""
        return np.fromiter(map(self.find, ids, repeat(UNKNOWN)), dtype)

    def at(self, positions: Ints) -> list[str]:
        return [self.ids[position] for position in positions.tolist()]
