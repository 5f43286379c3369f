"""The few directions along which users disagree most: a cheap first look at taste, to start from."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.data.biases import Biases
from models.data.ratings import Ratings

_DAMPING = 10  # pseudo-ratings, which keep the rarely rated near the centre
_SPARE_AXES = 4  # subspace iteration finds the leading axes sooner with a few to spare
_ROUNDS = 8


@dataclass(frozen=True)
class Axes:
    """Coordinates have a mean square of 1 over the ratings. The strongest axis comes first, at 1."""

    users: Floats  # [user, axis]
    items: Floats  # [item, axis]
    strengths: Floats


def find_axes(ratings: Ratings, biases: Biases, count: int, random: np.random.Generator) -> Axes:
    """Up to `count` singular vectors of what the biases leave unexplained, with the busiest rows damped."""
    user_weights = ((ratings.per_user + _DAMPING) ** -0.5).astype(np.float32)[:, None]
    item_weights = ((ratings.per_item + _DAMPING) ** -0.25).astype(np.float32)[:, None]
    residuals = ratings.values - (biases.mean + biases.items).astype(np.float32)[ratings.items]
    residuals -= np.repeat(biases.users.astype(np.float32), ratings.per_user)
    residuals /= ratings.scale.span
    matrix = ratings.as_matrix(residuals)

    def of_users(items: Floats) -> Floats:
        users: Floats = user_weights * (matrix @ (item_weights * items))
        return users

    items: Floats = random.standard_normal((ratings.item_count, count + _SPARE_AXES), dtype=np.float32)
    for _ in range(_ROUNDS):
        items = np.linalg.qr(item_weights * (matrix.T @ (user_weights * of_users(items)))).Q
    users, strengths, rotation = np.linalg.svd(of_users(items), full_matrices=False)
    return Axes(
        _standardised(user_weights * users[:, :count], ratings.per_user),
        _standardised(item_weights**3 * (items @ rotation[:count].T), ratings.per_item),
        (strengths[:count] + 1e-9) / (strengths[0] + 1e-9),
    )


def _standardised(coordinates: Floats, weights: Ints) -> Floats:
    spread: Floats = np.sqrt(np.average(coordinates**2, axis=0, weights=weights)) + 1e-12
    return (coordinates / spread).astype(np.float32)
