"""Item embeddings: items that the same kind of people choose point the same way.

Neighbours know pairs, and favour well-known items. Embeddings know an item's broad kind, however rare it is.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress, round_to_float16
from models.compute.jit import kernel, subroutine
from models.compute.lanes import dot, fetch
from models.compute.shards import LocalShards
from models.compute.svd import leading_vectors
from models.compute.table import MOST_SOURCES, Sets
from models.data.dataset import Dataset
from models.data.embedding import embed, interest
from models.data.interactions import DISLIKE
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import Feature, Links, Scorer, by_span
from models.scorers.sequence.pairs import near_items

_DIMENSIONS = 32
_MOST_DIMENSIONS, _MOST_ENTRIES, _ROUNDS, _ROW_SIZE = 96, 20_000_000, 2, 50  # of those from the log
_MOST_DISLIKED = 20
_AS_UNITS = np.zeros((0, 1), np.float32)


class Embeddings(NamedTuple):
    """The vectors by which items count as being of one kind: for reasons, tastes, variety and new items."""

    vectors: Floats
    least_cosine: float

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """From the log if that has most of the data, since order makes them richer."""
        if len(data.log) and 2 * data.in_log @ data.people > data.people.sum():
            return cls(data.shared(_of_log), 0.6)
        return cls(data.shared(_of_feedback), 0.3)

    def directions(self, rows: Ints) -> Floats:
        vectors = self.vectors[rows]
        found: Floats = vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-9)
        return found


@dataclass(frozen=True, eq=False)
class EmbeddingScorer(Scorer):
    """`affinity` is the item's vector, by an SVD of the feedback, times Σ weight × vector / √(items + 1)."""

    name = "embedding"
    provides = (Feature("affinity", 0.8, (0.2, 3.0), for_responses=0.17, for_strangers=0.5),)
    is_personal = True

    vectors: Floats  # an item that one person chose has zeros, or it would give them away

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(data.shared(_of_feedback))

    def features(self, query: Query, items: Ints) -> Floats:
        own = query.summary
        return _products(self.vectors, own.sets(own.weights[:, None]), items, own.sizes, 1)

    def links(self, summary: Summary, items: Ints) -> Links:
        return dots(self.vectors, summary.items[:MOST_SOURCES], items), summary.weights[:, None]


@dataclass(frozen=True, eq=False)
class OrderEmbeddingScorer(Scorer):
    """The cosine with the history, by an SVD of the log's pairs. It relates what nobody had together.

    `near_dislike` is the cube of the highest cosine with an item that an event marked as disliked.
    """

    name = "order_embedding"
    provides = (
        *by_span("cosine", 0.5, 1.0, 1.0, for_carts=2.0),
        Feature("near_dislike", -6.0, is_fixed=True, for_strangers=-6.0),
    )
    is_personal = True

    vectors: Floats

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        return cls(data.shared(_of_log)) if len(data.log) else None

    def features(self, query: Query, items: Ints) -> Floats:
        own = query.summary
        spans = own.by_span[:, :1].copy() if query.is_cart else own.by_span  # a cart is one step
        found = _products(self.vectors, own.sets(spans), items, _AS_UNITS, len(self.provides))
        for history, alone in enumerate(query if DISLIKE in own.kinds.tobytes() else ()):
            disliked = self.vectors[alone.items_of(DISLIKE)[:_MOST_DISLIKED]]
            found[-1, history] = (self.vectors[items[history]] @ disliked.T).max(axis=1, initial=0) ** 3
        return found

    def links(self, summary: Summary, items: Ints) -> Links:
        return dots(self.vectors, summary.items[:MOST_SOURCES], items), summary.by_span


def _of_feedback(data: Dataset) -> Floats:
    return embed(data.feedback, interest(data.feedback.scale), _DIMENSIONS, data.seed, least_raters=2)


def _of_log(data: Dataset) -> Floats:
    """Vectors from the log's pairs. Their length is the share of the item's people who are in the log."""
    matrix, count = data.shared(near_items).cut(_ROW_SIZE).as_matrix().sqrt(), len(data.items)
    matrix = matrix + matrix.T
    size = min(max(_MOST_ENTRIES // count, _DIMENSIONS), _MOST_DIMENSIONS, count // 4 + 1)
    halves = LocalShards([matrix[: count // 2], matrix[count // 2 :]])
    _, axes = leading_vectors(halves, np.ones(count), size, _ROUNDS, np.random.default_rng(data.seed))
    vectors = matrix @ axes
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    return round_to_float16(vectors * data.in_log[:, None] / lengths)


@kernel
def _products(vectors: Floats, sets: Sets, others: Ints, sizes: Floats, features: int) -> Floats:
    """[column of the weights, history, place]: with the history's weighted sum over √(size + 1).

    Without `sizes`, with its direction. Any further features are left at 0.
    """
    (starts, items, weights), size = sets, vectors.shape[1]
    found = np.zeros((features, len(others), others.shape[1]), np.float32)
    for history in range(len(others)):
        for item in others[history]:
            fetch(vectors, item * size, (item + 1) * size)
        for column in range(weights.shape[1]):
            own, squares = np.zeros(size, np.float32), np.float32(1e-12)
            for row in range(starts[history], starts[history + 1]):
                weight, item = weights[row, column], np.uint32(items[row])
                for n in range(size if weight else 0):
                    own[n] += weight * vectors[item, n]
            for n in range(size):
                squares += own[n] * own[n]
            scale = 1 / math.sqrt(sizes[history, 0] + 1 if len(sizes) else squares)
            for place in range(others.shape[1]):
                found[column, history, place] = scale * dot(own, vectors[others[history, place]])
    return found


@kernel
def dots(vectors: Floats, rows: Ints, others: Ints) -> Floats:
    """[0, other, row]"""
    found = np.empty((1, len(others), len(rows)), np.float32)
    for own, row in enumerate(rows):
        for place, other in enumerate(others):
            found[0, place, own] = dot(vectors[row], vectors[other])
    return found


@subroutine
def cosine(vectors: Floats, row: int, other: int) -> float:
    first, second = vectors[row], vectors[other]
    return float(dot(first, second)) / (math.sqrt(dot(first, first) * dot(second, second)) + 1e-12)
