"""Exponential tilting: the least change to a distribution, by KL divergence, that moves its mean."""

import math

import numpy as np

from models.compute.arrays import Floats
from models.compute.jit import kernel

_MOST_OF_THE_WAY = 0.8  # to an end of the scale, at which every other value would be impossible
_MOST_STEPS, _LARGEST_STEP, _TOLERANCE = 30, 2.0, 1e-9  # on a scale from 0 to 1


@kernel
def tilted(probabilities: Floats, values: Floats, shifts: Floats) -> Floats:
    """Add its shift to the mean of each row of [row, value]. `values` ascend."""
    span = values[-1] - values[0]
    table, places = np.empty(probabilities.shape), np.empty(len(values))
    for n in range(len(values)):
        places[n] = (values[n] - values[0]) / span
    for row in range(len(table)):
        slope = target = 0.0
        for step in range(_MOST_STEPS):  # Newton's method
            mass = mean = square = 0.0
            for n, place in enumerate(places):
                table[row, n] = share = probabilities[row, n] * math.exp(slope * place)
                mass, mean, square = mass + share, mean + share * place, square + share * place * place
            mean /= mass
            if step == 0:
                down, up = -_MOST_OF_THE_WAY * mean, _MOST_OF_THE_WAY * (1 - mean)
                target = mean + min(max(shifts[row] / span, down), up)
            if abs(target - mean) < _TOLERANCE:
                break
            variance = max(square / mass - mean * mean, _TOLERANCE)
            slope += min(max((target - mean) / variance, -_LARGEST_STEP), _LARGEST_STEP)
        for n in range(len(places)):
            table[row, n] /= mass
    return table
