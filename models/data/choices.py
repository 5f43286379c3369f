"""What someone chose to rate says something of their taste, before any rating's value is known.

Each rated item's embedding is taken as a noisy sight of the user's own. Along axes where that noise has
variance 1 and users differ with variance β, n sights have the weight n β / (n β + 1).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from models.arrays import Floats, Ints, normalised
from models.data.features import ItemFeatures
from models.data.ratings import Ratings

_PSEUDO_USERS = 100  # shrink the links toward none


@dataclass(frozen=True, eq=False)
class Choices:
    sights: Floats  # [item, axis]; the last row, which UNKNOWN (-1) selects, is that of a typical rare item
    spreads: Floats  # [axis]: β
    links: Floats  # [axis, parameter]: the covariance of a user's embedding with their parameters

    @classmethod
    def fit(cls, ratings: Ratings, features: ItemFeatures, users: Floats) -> Self:
        """`users` is [user, parameter], as differences from what is otherwise expected of them."""
        weights, rated = say_of_users(ratings), ratings.as_matrix(np.ones(len(ratings), dtype=np.float32))
        embedding = features.embedding
        own = rated @ embedding / ratings.per_user[:, None].astype(np.float32)
        centre = weights @ own
        own, items = own - centre, embedding - centre
        between = (own.T * weights) @ own
        overall = (items.T * (rated.T @ (weights / ratings.per_user).astype(np.float32))) @ items
        spreads, axes = eigh(between, overall - between + 1e-4 * np.eye(len(between)))
        spreads = np.maximum(spreads, 1e-6)
        doubt = _PSEUDO_USERS * np.sqrt(spreads.mean() / spreads) / ratings.user_count
        links = axes.T @ ((own.T * weights) @ users) / (1 + doubt)[:, None]
        sights = np.vstack([items, items[features.rarest].mean(axis=0)]) @ axes
        return cls(*(np.ascontiguousarray(table, dtype=np.float32) for table in (sights, spreads, links)))

    def weights(self, count: int) -> Floats:
        """For each axis, what one sight counts for beside `count` others."""
        return 1 / ((count + 1) * self.spreads + 1)

    def shift(self, items: Ints) -> Floats:
        """How far to move the prior mean of a user who chose to rate these."""
        shift: Floats = (self.sights[items].sum(axis=0) * self.weights(len(items))) @ self.links
        return shift


def say_of_users(ratings: Ratings) -> Floats:
    """Each user's share of the population. Whoever rates more also asks for more predictions."""
    counts = np.minimum(ratings.per_user, np.quantile(ratings.per_user, 0.98))  # but no one speaks for all
    return normalised(counts).astype(np.float32)
