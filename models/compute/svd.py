"""The leading singular vectors of a sparse matrix, by subspace iteration."""

from typing import Any

import numpy as np
from scipy import sparse

from models.arrays import Floats

_SPARE = 4  # the leading vectors are found sooner with a few to spare


def leading_vectors(
    matrix: "sparse.csr_array[Any]",
    row_weights: Floats,
    column_weights: Floats,
    count: int,
    rounds: int,
    random: np.random.Generator,
) -> tuple[Floats, Floats, Floats]:
    """Up to `count` left vectors, values and right vectors of the matrix with its rows and columns scaled."""
    left, right = (weights.astype(np.float32)[:, None] for weights in (row_weights, column_weights))
    columns: Floats = random.standard_normal((matrix.shape[1], count + _SPARE), dtype=np.float32)
    for _ in range(rounds):
        columns = np.linalg.qr(right * (matrix.T @ (left**2 * (matrix @ (right * columns))))).Q
    rows, values, rotation = np.linalg.svd(left * (matrix @ (right * columns)), full_matrices=False)
    return rows[:, :count], values[:count], columns @ rotation[:count].T
