"""Poisson regression, for a few weights that start from known ones."""

import numpy as np

from models.compute.arrays import Floats

_PULL_TO_FIXED, _STEPS = 5.0, 20


def fit_poisson(inputs: Floats, exposures: Floats, found: Floats, fixed: Floats) -> Floats:
    """Newton's method, with a ridge toward the fixed weights. A step moves no log rate by more than 1."""
    inputs, weights = inputs.astype(np.float64), fixed.copy()
    for _ in range(_STEPS):
        expected = exposures * np.exp(inputs @ weights)
        gradient = (found - expected) @ inputs - _PULL_TO_FIXED * (weights - fixed)
        step = np.linalg.solve(inputs.T * expected @ inputs + _PULL_TO_FIXED * np.eye(len(fixed)), gradient)
        largest = np.abs(inputs @ step).max()
        weights += step / max(largest, 1)
        if largest < 1e-3:
            break
    return weights
