"""Item embeddings: items that the same kind of people choose point the same way.

Neighbours know pairs, and favour well-known items. Embeddings know an item's broad kind, however rare it is.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress, three_digits
from models.compute.jit import kernel
from models.compute.shards import LocalShards
from models.compute.svd import leading_vectors
from models.compute.table import Table
from models.data.dataset import Dataset
from models.data.embedding import embed, interest
from models.data.interactions import DISLIKE
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import Feature, Scorer, by_span
from models.scorers.sequence.pairs import near_items

_DIMENSIONS = 32
_MOST_DIMENSIONS, _MOST_ENTRIES, _ROUNDS, _ROW_SIZE = 96, 20_000_000, 2, 50  # of those from the log
_MOST_DISLIKED = 20


class Embeddings(NamedTuple):
    """Those by which items count as being of one kind: for reasons, tastes, variety and new items."""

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

    vectors: Floats  # an item that one person chose has zeros, or it would give them away

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(data.shared(_of_feedback))

    def features(self, query: Query, items: Ints) -> Floats:
        return self.sums(query.summary, items) / np.sqrt(query.sizes + 1)

    def sums(self, summary: Summary, items: Ints) -> Floats:
        return _products(self.vectors, summary.sets(summary.weights[:, None]), items, False)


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

    vectors: Floats

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        return cls(data.shared(_of_log)) if len(data.log) else None

    def features(self, query: Query, items: Ints) -> list[Floats | float]:
        own, near = query.summary, np.zeros(items.shape, np.float32)
        for history, alone in enumerate(query if (own.kinds == DISLIKE).any() else ()):
            disliked = self.vectors[alone.items_of(DISLIKE)[:_MOST_DISLIKED]]
            near[history] = (self.vectors[items[history]] @ disliked.T).max(axis=1, initial=0) ** 3
        return [*_products(self.vectors, own.sets(own.by_span), items, True), near]

    def sums(self, summary: Summary, items: Ints) -> Floats:
        return _products(self.vectors, summary.sets(summary.by_span), items, False)


def _of_feedback(data: Dataset) -> Floats:
    return embed(data.feedback, interest(data.feedback.scale), _DIMENSIONS, data.seed, least_raters=2)


def _of_log(data: Dataset) -> Floats:
    """Of length 1 for an item that only the log knows, and shorter as far as ratings know more of it."""
    matrix, count = data.shared(near_items).cut(_ROW_SIZE).as_matrix().sqrt(), len(data.items)
    matrix = matrix + matrix.T
    size = min(max(_MOST_ENTRIES // count, _DIMENSIONS), _MOST_DIMENSIONS, count // 4 + 1)
    halves = LocalShards([matrix[: count // 2], matrix[count // 2 :]])
    _, axes = leading_vectors(halves, np.ones(count), size, _ROUNDS, np.random.default_rng(data.seed))
    vectors = matrix @ axes
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    return three_digits(vectors * data.in_log[:, None] / lengths)


@kernel
def _products(vectors: Floats, sets: Table, others: Ints, as_unit: bool) -> Floats:
    """[column of `weights`, history, place]: with the history's weighted sum, or its direction."""
    starts, items, weights = sets
    found, size = np.empty((weights.shape[1], len(others), others.shape[1]), np.float32), vectors.shape[1]
    for history in range(len(others)):
        for column in range(len(found)):
            own, squares = np.zeros(size, np.float32), np.float32(1e-12)
            for row in range(starts[history], starts[history + 1]):
                weight, vector = weights[row, column], vectors[items[row]]
                for n in range(size if weight else 0):
                    own[n] += weight * vector[n]
            for n in range(size):
                squares += own[n] * own[n]
            for place in range(others.shape[1]):
                product, vector = np.float32(0), vectors[others[history, place]]
                for n in range(size):
                    product += own[n] * vector[n]
                found[column, history, place] = product / math.sqrt(squares) if as_unit else product
    return found


@kernel
def cosines(vectors: Floats, rows: Ints, others: Ints) -> Floats:
    """[row, other]"""
    found = np.empty((len(rows), len(others)), np.float32)
    for place, other in enumerate(others):
        for own, row in enumerate(rows):
            product = squares = their_squares = np.float32(0)
            for n in range(vectors.shape[1]):
                product += vectors[row, n] * vectors[other, n]
                squares += vectors[row, n] * vectors[row, n]
                their_squares += vectors[other, n] * vectors[other, n]
            found[own, place] = product / (np.sqrt(squares * their_squares) + np.float32(1e-12))
    return found
