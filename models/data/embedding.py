"""Each item as a direction, such that items rated by the same kind of people point the same way."""

from typing import Any

import numpy as np
from scipy import sparse

from models.arrays import Floats
from models.compute.lanes import aligned_zeros
from models.compute.svd import leading_vectors
from models.data.corpus import Corpus, shards_for_item_sums
from models.data.ratings import Ratings
from models.data.scale import Scale

_DAMPING = 5  # pseudo-ratings
_ROUNDS = 5


def interest(scale: Scale) -> Floats:
    """How much each value of the scale ties a user to an item."""
    weights = np.where(scale.liked(scale.values), 1, np.where(scale.disliked(scale.values), 0.1, 0.3))
    return weights.astype(np.float32)


def embed(ratings: Corpus, weights: Floats, size: int, seed: int, least_raters: int = 1) -> Floats:
    """As [item, axis], from an SVD in which a rating counts by the weight of its value.

    Over the ratings, the rows have a mean of 0 and a mean squared length of 1. With too few raters: 0.
    """
    item_weights = ((ratings.per_item + _DAMPING) ** -0.5).astype(np.float32)
    matrix = shards_for_item_sums(ratings).map(_weighted, weights.astype(np.float32))
    values, vectors = leading_vectors(matrix, item_weights, size + 1, _ROUNDS, np.random.default_rng(seed))
    rows = aligned_zeros((ratings.item_count, size))
    # The first vector is popularity. Where the data has fewer directions, the rest are rounding noise.
    found = np.count_nonzero(values > 1e-3 * values[0])
    rows[:, : found - 1] = (item_weights[:, None] * vectors * values)[:, 1:found]
    placed = ratings.per_item >= least_raters
    if placed.any():
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        rows /= lengths + 0.2 * np.median(lengths[placed]) + 1e-6
        shares = (ratings.per_item * placed / ratings.per_item[placed].sum()).astype(np.float32)
        rows -= shares @ rows
        rows /= np.sqrt(shares @ np.einsum("ia,ia->i", rows, rows)) + 1e-3
    rows[~placed] = 0
    return rows


def _weighted(ratings: Ratings, weights: Floats) -> "sparse.csr_array[Any]":
    entries = np.repeat(((ratings.per_user + _DAMPING) ** -0.5).astype(np.float32), ratings.per_user)
    entries *= weights[ratings.bins]
    return ratings.as_matrix(entries)
