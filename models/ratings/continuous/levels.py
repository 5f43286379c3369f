"""The ordinal probit link: fixed cuts divide a real-valued liking into levels, which emit ratings."""

import numpy as np
from scipy.special import ndtr, ndtri

from models.compute.arrays import Floats, normalised

_OUTER_CUT = 2.6


def cuts_for(levels: int) -> Floats:
    return np.linspace(-_OUTER_CUT, _OUTER_CUT, levels - 1)


def level_chances(means: Floats, deviations: Floats | float, cuts: Floats) -> Floats:
    """P(level) of a normally distributed liking, along a new last axis."""
    return _steps(ndtr((cuts - means[..., None]) / deviations), 1)


def level_slopes(means: Floats, cuts: Floats) -> Floats:
    """The derivative of `level_chances` in the mean, at a deviation of 1."""
    return _steps(-np.exp(-((cuts - means[..., None]) ** 2) / 2) / np.sqrt(2 * np.pi), 0)


def initial_emission(rating_counts: Floats, styles: int, levels: int) -> Floats:
    """Return the initial emission table, [style, level, rating].

    Styles run from narrow to wide use of the scale.
    """
    shares = normalised(rating_counts + 0.5)
    edges = 1.3 * ndtri(shares.cumsum()[:-1])
    reach = _OUTER_CUT * (levels - 1) / (levels - 2)
    widths = np.geomspace(0.55, 1.8, styles) if styles > 1 else np.ones(1)
    centres = np.outer(widths, np.linspace(-reach, reach, levels)) + np.resize([-0.3, 0.3], (styles, 1))
    return normalised(level_chances(centres, 0.35, edges) + 2e-3 * shares)


def _steps(below: Floats, last: float) -> Floats:
    """The differences between 0, the entries along the last axis, and `last`."""
    steps = np.empty((*below.shape[:-1], below.shape[-1] + 1))
    steps[..., :-1], steps[..., -1] = below, last
    steps[..., 1:] -= below
    return steps
