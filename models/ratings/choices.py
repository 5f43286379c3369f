"""Implicit feedback as a prior, as in SVD++: which items a user chose to rate shifts their prior mean.

Each rated item's embedding is taken as a noisy sample of the user's own. Along axes where that noise has
variance 1 and users differ with variance β, n projections have the weight n β / (n β + 1).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.shards import Shards
from models.data.matrix import RatingMatrix
from models.data.ratings import Ratings
from models.ratings.features import ItemFeatures

_PSEUDO_USERS = 100  # shrink the links toward none


@dataclass(frozen=True, eq=False)
class Choices:
    projections: Floats  # [item, axis]; the last row, which UNKNOWN (-1) selects, is a typical rare item's
    spreads: Floats  # [axis]: β
    links: Floats  # [axis, parameter]: the covariance of a user's embedding with their parameters

    @classmethod
    def fit(
        cls, ratings: RatingMatrix, features: ItemFeatures, users: Shards[tuple[Ratings, Floats]]
    ) -> Self:
        """Fit the prior.

        `users` pairs each shard's ratings with its users' parameters, as [user, parameter].
        """
        # Only volunteered ratings were chosen, so a user who has none has no weight here.
        weight, *sums = users.total(_moments, features.embedding, UserWeights.of(ratings))
        share = max(float(weight[0]), 1e-9)
        centre, squares, typical, products, item_shares = (each / share for each in sums)
        items = features.embedding - centre.astype(np.float32)
        between, overall = squares - np.outer(centre, centre), (items.T * item_shares) @ items
        spreads, axes = eigh(between, overall - between + 1e-4 * np.eye(len(between)))
        spreads = np.maximum(spreads, 1e-6)
        shrinkage = _PSEUDO_USERS * np.sqrt(spreads.mean() / spreads) / (ratings.user_count * share)
        links = axes.T @ (products - np.outer(centre, typical)) / (1 + shrinkage)[:, None]
        projections = np.vstack([items, items[features.rarest].mean(axis=0)]) @ axes
        return cls(
            *(np.ascontiguousarray(table, dtype=np.float32) for table in (projections, spreads, links))
        )

    def weights(self, count: int) -> Floats:
        """Return, for each axis, the weight of each projection of a user who chose `count` items."""
        return 1 / ((count + 1) * self.spreads + 1)

    def shift(self, items: Ints) -> Floats:
        """Return the shift of the prior mean for a user who chose to rate these items."""
        shift = np.zeros(self.links.shape[1], np.float32)
        add_shift(shift, items, self.projections, self.spreads, self.links)
        return shift


@kernel
def add_shift(mean: Floats, items: Ints, projections: Floats, spreads: Floats, links: Floats) -> None:
    """Add `Choices.shift` to `mean` in place. Other kernels can call this directly."""
    projected = np.zeros(len(spreads))
    for item in items:
        for axis in range(len(spreads)):
            projected[axis] += projections[item, axis]
    for axis in range(len(spreads)):
        weight = np.float32(projected[axis] / ((len(items) + 1) * spreads[axis] + 1))
        for cell in range(len(mean)):
            mean[cell] += weight * links[axis, cell]


@dataclass(frozen=True)
class UserWeights:
    """Weights for averages over users, in proportion to their numbers of ratings.

    Users who rate more also ask for more predictions.
    """

    most_ratings: float  # a cap, so that no one user dominates
    counted: float

    @classmethod
    def of(cls, matrix: RatingMatrix) -> Self:
        most = float(np.quantile(matrix.per_user, 0.98))
        return cls(most, float(np.minimum(matrix.per_user, most).sum()))

    def of_users(self, ratings: Ratings) -> Floats:
        shares: Floats = np.minimum(ratings.per_user, self.most_ratings) / self.counted
        return shares


def _moments(
    shard: tuple[Ratings, Floats], embedding: Floats, user_weights: UserWeights
) -> tuple[Floats, ...]:
    ratings, users = shard
    chosen = np.ones(len(ratings), dtype=np.float32) if ratings.asked is None else 1 - ratings.asked
    rated = ratings.as_matrix(chosen.astype(np.float32, copy=False))
    counts = ratings.per_user if ratings.asked is None else rated.sum(axis=1)
    weights, counts = user_weights.of_users(ratings) * (counts > 0), np.maximum(counts, 1)
    own = rated @ embedding / counts[:, None]
    weighted, item_shares = own.T * weights, rated.T @ (weights / counts).astype(np.float32)
    return (
        weights.sum(keepdims=True),
        weights @ own,
        weighted @ own,
        weights @ users,
        weighted @ users,
        item_shares,
    )
