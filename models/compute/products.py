"""Products that NumPy would make with a copy."""

import numpy as np

from models.arrays import Floats, Ints
from models.compute.jit import kernel


@kernel
def rows_times(table: Floats, rows: Ints, weights: Floats) -> Floats:
    """table[rows] @ weights"""
    sums = np.empty(len(rows), np.float32)
    for n, row in enumerate(rows):
        weighted = np.float32(0)
        for lane in range(len(weights)):
            weighted += table[row, lane] * weights[lane]
        sums[n] = weighted
    return sums
