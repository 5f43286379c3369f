"""The catalogue in segments, by the values of one attribute or by categories."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.catalog.attributes import Scalar, Value
from app.serving.column import Column
from app.serving.index import CatalogIndex
from app.serving.keys import VALUED_KINDS, value_with
from models.compute.arrays import Ints
from models.ranking.segments import Segments


@dataclass(frozen=True)
class Segmenting:
    segments: Segments
    kinds: Ints  # of each segment's value, and its key
    keys: Ints
    usual_size: float  # of the segment that an item is in

    @staticmethod
    def of(catalog: CatalogIndex, by: str) -> "Segmenting":
        return _of_columns(tuple(catalog.attributes.columns.get((by, kind)) for kind in VALUED_KINDS))

    def value(self, number: int, given: Value | None) -> Scalar | None:
        """A segment's value, found in `given`, which is the attribute of one of its members."""
        return value_with((VALUED_KINDS[self.kinds[number]], int(self.keys[number])), given)


@lru_cache(maxsize=32)
def _of_columns(columns: tuple[Column | None, ...]) -> Segmenting:
    rows, numbers, kinds, keys = [], [], list[int](), []
    for kind, column in enumerate(columns):
        entries = (column or Column()).entries()
        distinct, places = np.unique(entries.keys, return_inverse=True)
        rows.append(entries.rows)
        numbers.append(places + len(kinds))
        kinds += [kind] * len(distinct)
        keys.append(distinct)
    pairs = np.unique(np.concatenate(rows).astype(np.int64) << 32 | np.concatenate(numbers))
    # Numbered by their first rows, since hashes differ between processes and would break ties differently.
    order = np.argsort(np.unique(pairs & 2**32 - 1, return_index=True)[1])
    segments = Segments(pairs >> 32, np.argsort(order)[pairs & 2**32 - 1])
    size = float(np.square(np.bincount(segments.numbers)).sum() / max(len(pairs), 1))
    return Segmenting(segments, np.array(kinds, np.int8)[order], np.concatenate(keys)[order], size)
