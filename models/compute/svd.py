"""The leading singular vectors of a sparse matrix whose rows are in shards, by subspace iteration."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from models.arrays import Floats
from models.compute.shards import Shards

_SPARE = 4  # the leading vectors are found sooner with a few to spare


def leading_vectors(
    matrix: "Shards[sparse.csr_array[Any]]",
    column_weights: Floats,
    count: int,
    rounds: int,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Up to `count` values and right vectors of the matrix with its columns scaled."""
    weights = column_weights.astype(np.float32)[:, None]
    columns: Floats = random.standard_normal((len(weights), count + _SPARE), dtype=np.float32)
    facing = columns[:, 0].copy()
    for _ in range(rounds):
        grown = weights * matrix.total(_there_and_back, weights * columns)
        columns = np.ascontiguousarray(linalg.qr(grown, mode="economic", check_finite=False)[0])
    squares, rotation = np.linalg.eigh(matrix.total(_gram, weights * columns))
    vectors = columns @ rotation[:, ::-1][:, :count].astype(np.float32)
    vectors[:, facing @ vectors < 0] *= -1  # or rounding would choose the signs
    return np.sqrt(np.maximum(squares[::-1][:count], 0)).astype(np.float32), vectors


def _there_and_back(rows: "sparse.csr_array[Any]", columns: Floats) -> Floats:
    product: Floats = rows.T @ (rows @ columns)
    return product


def _gram(rows: "sparse.csr_array[Any]", columns: Floats) -> Floats:
    product: Floats = (rows @ columns).astype(np.float64)
    return product.T @ product
