"""A matrix-vector product over selected rows, without the copy that NumPy's indexing makes."""

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.lanes import LANES, ONE_VECTOR, load, total


@kernel
def rows_times(table: Floats, rows: Ints, weights: Floats) -> Floats:
    """table[rows] @ weights, where a row is a whole number of vectors. A row may be -1, the last."""
    vectors = weights.size // LANES
    parts, by = table.reshape(-1, vectors, LANES), weights.reshape(vectors, LANES)
    sums = np.empty(len(rows), np.float32)
    for n in range(len(rows)):
        row = rows[n] + len(parts) * (rows[n] < 0)
        weighted = load(parts, (row, 0), ONE_VECTOR) * load(by, 0, ONE_VECTOR)
        for vector in range(1, vectors):
            weighted += load(parts, (row, vector), ONE_VECTOR) * load(by, vector, ONE_VECTOR)
        sums[n] = total(weighted)
    return sums
