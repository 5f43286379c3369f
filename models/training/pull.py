"""How far to pull a rating model toward the bias model, learned from held-out users."""

import numpy as np
from scipy.optimize import lsq_linear

from models.compute.arrays import Floats, Ints
from models.ratings.anchored import Pull

_STANDARD_ERRORS = 2.0
_SHARES = np.linspace(0, 1, 21)


def choose_pull(errors: Floats, gaps: Floats, users: Ints) -> Pull:
    """Return the least pull with which the model clearly beats the bias model, or else the most accurate.

    Each hidden rating has the model's error, its `gaps` as [part, rating], and its user. The most accurate
    pull cannot lose to the bias model, which is itself a pull of 1. But it is fitted on short histories, and
    would cost a good model some of what it learns from long ones.
    """
    best = lsq_linear(gaps.T, -errors, bounds=(0, 1), method="bvls").x.clip(0, 1)
    of_biases, shift = (errors + gaps.sum(axis=0)) ** 2, best @ gaps
    share = next((each for each in _SHARES if _is_clear(of_biases - (errors + each * shift) ** 2, users)), 1)
    return Pull(*(share * best).tolist())


def _is_clear(gains: Floats, users: Ints) -> bool:
    """A user's errors go together, so the standard error is over users."""
    return bool(gains.sum() > _STANDARD_ERRORS * np.linalg.norm(np.bincount(users, gains - gains.mean())))
