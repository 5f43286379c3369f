"""The few directions along which users disagree most: a cheap first look at taste, to start from."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.compute.svd import leading_vectors
from models.data.biases import Biases
from models.data.ratings import Ratings

_DAMPING = 10  # pseudo-ratings, which keep the rarely rated near the centre
_ROUNDS = 8


@dataclass(frozen=True)
class Axes:
    """Coordinates have a mean square of 1 over the ratings. The strongest axis comes first, at 1."""

    users: Floats  # [user, axis]
    items: Floats  # [item, axis]
    strengths: Floats


def find_axes(ratings: Ratings, biases: Biases, count: int, random: np.random.Generator) -> Axes:
    """Up to `count` singular vectors of what the biases leave unexplained, with the busiest rows damped."""
    user_weights = ((ratings.per_user + _DAMPING) ** -0.5).astype(np.float32)
    item_weights = ((ratings.per_item + _DAMPING) ** -0.25).astype(np.float32)
    residuals = ratings.values - (biases.mean + biases.items).astype(np.float32)[ratings.items]
    residuals -= np.repeat(biases.users.astype(np.float32), ratings.per_user)
    residuals /= ratings.scale.span
    users, strengths, items = leading_vectors(
        ratings.as_matrix(residuals), user_weights, item_weights, count, _ROUNDS, random
    )
    return Axes(
        _standardised(user_weights[:, None] * users, ratings.per_user),
        _standardised(item_weights[:, None] ** 3 * items, ratings.per_item),
        (strengths + 1e-9) / (strengths[0] + 1e-9),
    )


def _standardised(coordinates: Floats, weights: Ints) -> Floats:
    spread: Floats = np.sqrt(np.average(coordinates**2, axis=0, weights=weights)) + 1e-12
    return (coordinates / spread).astype(np.float32)
