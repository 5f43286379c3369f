"""Item embeddings from a truncated SVD of who rated what, as in PureSVD, but normalised by degree."""

from typing import Any

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats
from models.compute.lanes import aligned_zeros
from models.compute.svd import leading_vectors
from models.data.matrix import RatingMatrix, shards_for_item_sums
from models.data.ratings import Ratings
from models.data.scale import Scale

_DAMPING = 5  # pseudo-ratings
_ROUNDS = 5


def interest(scale: Scale) -> Floats:
    """Return the implicit-feedback weight of each scale value: 1 if liked, 0.1 if disliked, else 0.3."""
    weights = np.where(scale.liked(scale.values), 1, np.where(scale.disliked(scale.values), 0.1, 0.3))
    return weights.astype(np.float32)


def embed(ratings: RatingMatrix, weights: Floats, size: int, seed: int, least_raters: int = 1) -> Floats:
    """Return the embeddings as [item, axis]. `weights` gives the matrix entry for each scale value.

    Over the ratings, the rows have a mean of 0 and a mean squared length of 1. An item with fewer than
    `least_raters` raters gets a row of zeros.
    """
    item_weights = ((ratings.per_item + _DAMPING) ** -0.5).astype(np.float32)
    matrix = shards_for_item_sums(ratings).map(_weighted, weights.astype(np.float32))
    values, vectors = leading_vectors(matrix, item_weights, size + 1, _ROUNDS, np.random.default_rng(seed))
    rows = aligned_zeros((ratings.item_count, size))
    # The first vector is popularity. Where the data has fewer directions, the rest are rounding noise.
    found = np.count_nonzero(values > 1e-3 * values[0])
    rows[:, : found - 1] = (item_weights[:, None] * vectors * values)[:, 1:found]
    embedded = ratings.per_item >= least_raters
    if embedded.any():
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        rows /= lengths + 0.2 * np.median(lengths[embedded]) + 1e-6
        shares = (ratings.per_item * embedded / ratings.per_item[embedded].sum()).astype(np.float32)
        rows -= shares @ rows
        rows /= np.sqrt(shares @ np.einsum("ia,ia->i", rows, rows)) + 1e-3
    rows[~embedded] = 0
    return rows


def _weighted(ratings: Ratings, weights: Floats) -> "sparse.csr_array[Any]":
    entries = np.repeat(((ratings.per_user + _DAMPING) ** -0.5).astype(np.float32), ratings.per_user)
    entries *= weights[ratings.bins]
    return ratings.as_matrix(entries)
