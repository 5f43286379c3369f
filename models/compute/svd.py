"""The leading singular vectors of a sparse matrix whose rows are in shards, by subspace iteration."""

from typing import Any

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats
from models.compute.jit import kernel
from models.compute.lanes import LANES, ONE_VECTOR, add_to, aligned_zeros, load, padded, zero
from models.compute.shards import Shards
from models.compute.table import Table

_OVERSAMPLING = 4  # extra vectors, with which the leading ones converge sooner
_RESOLUTION = 1e-13  # a direction with less of the largest square is the rounding of float32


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
        columns = _orthonormal(weights * matrix.total(_gram_times, weights * columns))
    squares, rotation = np.linalg.eigh(matrix.total(_gram, weights * columns))
    vectors = columns @ rotation[:, ::-1][:, :count].astype(np.float32)
    vectors[:, sign_reference @ vectors < 0] *= -1  # or rounding would choose the signs
    return np.sqrt(np.maximum(squares[::-1][:count], 0)).astype(np.float32), vectors


def _orthonormal(columns: Floats) -> Floats:
    """A basis of the same space, from their Gram matrix, which for long columns is far quicker than QR."""
    precise = columns.astype(np.float64)
    squares, axes = np.linalg.eigh(precise.T @ precise)
    count = min(columns.shape)
    squares, axes = squares[-count:], axes[:, -count:]
    scales = np.where(squares > _RESOLUTION * squares[-1], np.maximum(squares, 1e-300) ** -0.5, 0)
    basis: Floats = precise @ (axes * scales)
    return basis.astype(np.float32)


def _gram_times(rows: "sparse.csr_array[Any]", columns: Floats) -> Floats:
    """rows.T @ rows @ columns"""
    own = padded(columns, (0,) * -(-columns.shape[1] // LANES))
    _add_products(Table.of(rows), own, found := aligned_zeros(own.shape))
    return found[:, : columns.shape[1]]


@kernel
def _add_products(rows: Table, columns: Floats, found: Floats) -> None:
    (starts, places, values), parts = rows, columns.shape[1] // LANES
    for row in range(len(starts) - 1):
        for part in range(parts):
            product = zero(columns, ONE_VECTOR)
            for n in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                product += load(columns, places[n] * parts + part, ONE_VECTOR) * values[n]
            for n in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                add_to(found, places[n] * parts + part, product * values[n])


def _gram(rows: "sparse.csr_array[Any]", columns: Floats) -> Floats:
    product: Floats = (rows @ columns).astype(np.float64)
    return product.T @ product
