"""Item embeddings from an SVD of the item-to-item tables. They relate items that no user has put together."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints
from models.compute.jit import kernel
from models.compute.shards import LocalShards
from models.compute.svd import leading_vectors
from models.data.scale import Scale
from models.scorers.events.base import EventScorer, by_weighting
from models.sequence.data import EventData
from models.sequence.visits import MOST_READ, Visits

_DIMENSIONS, _FEWEST_DIMENSIONS, _MOST_ENTRIES = 96, 32, 20_000_000
_ROUNDS, _ROW_SIZE = 2, 50


@dataclass(frozen=True, eq=False)
class EventEmbeddingScorer(EventScorer):
    """The cosine between an item's vector and the weighted sum of the history's."""

    name = "event_embedding"
    features = by_weighting("cosine", 0.5, 1.0, 1.0)

    vectors: Floats  # [item, dimension], of length 1, or 0 for an item with no neighbour

    @classmethod
    def fit(cls, data: EventData) -> Self:
        matrix, count = data.near.cut(_ROW_SIZE).as_matrix().sqrt(), data.near.row_count
        matrix = matrix + matrix.T
        size = min(max(_MOST_ENTRIES // count, _FEWEST_DIMENSIONS), _DIMENSIONS, count // 4 + 1)
        halves = LocalShards([matrix[: count // 2], matrix[count // 2 :]])
        _, axes = leading_vectors(halves, np.ones(count), size, _ROUNDS, np.random.default_rng(data.seed))
        vectors = matrix @ axes
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
        return cls(np.ascontiguousarray(vectors, np.float32))

    def describe(self, visits: Visits, candidates: Ints) -> Floats:
        return _cosines(self.vectors, visits.starts, visits.items, visits.weights, candidates)

    def to_arrays(self) -> Arrays:
        return {"vectors": self.vectors.astype(np.float16)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        return cls(arrays["vectors"].astype(np.float32))

    def likeness(self, items: Ints, others: Ints) -> Floats:
        """Each item's highest cosine with any of the others, and at least 0."""
        likeness: Floats = (self.vectors[items] @ self.vectors[others].T).max(axis=1, initial=0)
        return likeness


@kernel
def _cosines(vectors: Floats, starts: Ints, items: Ints, weights: Floats, candidates: Ints) -> Floats:
    cosines, size = np.empty((len(candidates), candidates.shape[1], 3), np.float32), vectors.shape[1]
    for visit in range(len(candidates)):
        for weighting in range(3):
            own, squares = np.zeros(size, np.float32), np.float32(1e-12)
            for row in range(starts[visit], min(starts[visit + 1], starts[visit] + MOST_READ)):
                weight, vector = weights[row, weighting], vectors[items[row]]
                for n in range(size):
                    own[n] += weight * vector[n]
            for n in range(size):
                squares += own[n] * own[n]
            for slot in range(candidates.shape[1]):
                product, vector = np.float32(0), vectors[candidates[visit, slot]]
                for n in range(size):
                    product += own[n] * vector[n]
                cosines[visit, slot, weighting] = product / math.sqrt(squares)
    return cosines
