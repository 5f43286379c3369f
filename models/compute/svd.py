"""The leading singular vectors of a sparse matrix whose rows are in shards, by subspace iteration."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from models.compute.arrays import Floats
from models.compute.shards import Shards

_OVERSAMPLING = 4  # extra vectors, with which the leading ones converge sooner


def leading_vectors(
    matrix: "Shards[sparse.csr_array[Any]]",
    column_weights: Floats,
    count: int,
    rounds: int,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Return up to `count` singular values and right singular vectors of the column-scaled matrix."""
    weights = column_weights.astype(np.float32)[:, None]
    columns: Floats = random.standard_normal((len(weights), count + _OVERSAMPLING), dtype=np.float32)
    sign_reference = columns[:, 0].copy()
    for _ in range(rounds):
        grown = weights * matrix.total(_gram_times, weights * columns)
        columns = np.ascontiguousarray(linalg.qr(grown, mode="economic", check_finite=False)[0])
    squares, rotation = np.linalg.eigh(matrix.total(_gram, weights * columns))
    vectors = columns @ rotation[:, ::-1][:, :count].astype(np.float32)
    vectors[:, sign_reference @ vectors < 0] *= -1  # or rounding would choose the signs
    return np.sqrt(np.maximum(squares[::-1][:count], 0)).astype(np.float32), vectors


def _gram_times(rows: "sparse.csr_array[Any]", columns: Floats) -> Floats:
    product: Floats = rows.T @ (rows @ columns)
    return product


def _gram(rows: "sparse.csr_array[Any]", columns: Floats) -> Floats:
    product: Floats = (rows @ columns).astype(np.float64)
    return product.T @ product
