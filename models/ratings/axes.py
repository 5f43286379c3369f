"""A truncated SVD of the rating residuals, which initialises the rating models."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats
from models.compute.svd import leading_vectors
from models.data.biases import Biases
from models.data.matrix import RatingMatrix, shards_for_item_sums
from models.data.ratings import Ratings

_DAMPING = 10  # pseudo-ratings, which keep rarely rated items near the origin
_ROUNDS = 8


@dataclass(frozen=True)
class Axes:
    """The principal axes along which users disagree, strongest first.

    Coordinates have a mean square of 1 over the ratings. Strengths are relative to the first axis.
    """

    items: Floats  # [item, axis]
    strengths: Floats
    biases: Biases
    loadings: Floats  # [item, axis]: what a rating's residual adds to its user's coordinates

    def of_users(self, ratings: Ratings) -> Floats:
        coordinates: Floats = _residuals(ratings, self.biases) @ self.loadings
        return coordinates * _user_weights(ratings)[:, None]


def find_axes(matrix: RatingMatrix, biases: Biases, count: int, random: np.random.Generator) -> Axes:
    """Find up to `count` singular vectors of the bias model's residuals.

    Active users and popular items are weighted down, so that they do not dominate.
    """
    shards = shards_for_item_sums(matrix)
    weights = ((matrix.per_item + _DAMPING) ** -0.25).astype(np.float32)
    strengths, vectors = leading_vectors(shards.map(_residuals, biases), weights, count, _ROUNDS, random)
    items = weights[:, None] ** 3 * vectors
    axes = Axes(
        _standardised(items, matrix.per_item @ items**2 / len(matrix)),
        (strengths + 1e-9) / (strengths[0] + 1e-9),
        biases,
        weights[:, None] * vectors,
    )
    return replace(axes, loadings=_standardised(axes.loadings, shards.total(_squares, axes) / len(matrix)))


def _user_weights(ratings: Ratings) -> Floats:
    return ((ratings.per_user + _DAMPING) ** -0.5).astype(np.float32)


def _residuals(ratings: Ratings, biases: Biases) -> "sparse.csr_array[Any]":
    residuals = ratings.values - (biases.mean + biases.items).astype(np.float32)[ratings.items]
    residuals -= np.repeat(biases.of_users(ratings).astype(np.float32), ratings.per_user)
    residuals *= np.repeat(_user_weights(ratings) / np.float32(ratings.scale.span), ratings.per_user)
    return ratings.as_matrix(residuals)


def _squares(ratings: Ratings, axes: Axes) -> Floats:
    squares: Floats = ratings.per_user @ axes.of_users(ratings) ** 2
    return squares


def _standardised(table: Floats, mean_squares: Floats) -> Floats:
    standardised: Floats = (table / (np.sqrt(mean_squares) + 1e-12)).astype(np.float32)
    return standardised
