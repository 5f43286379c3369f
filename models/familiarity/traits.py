"""Each item as a direction: items that the same kind of people rate and like point the same way.

Neighbours know pairs, and favour the famous. Traits know the broad kind of an item, famous or not.
"""

import numpy as np

from models.arrays import Floats
from models.compute.lanes import aligned_zeros
from models.compute.svd import leading_vectors
from models.data.ratings import Ratings

TRAITS = 32
_DAMPING = 5  # pseudo-ratings
_ROUNDS = 5


def interest(ratings: Ratings) -> Floats:
    """How much each value of the scale ties a user to an item."""
    scale = ratings.scale
    weights = np.where(scale.liked(scale.values), 1, np.where(scale.disliked(scale.values), 0.1, 0.3))
    return weights.astype(np.float32)


def find_traits(ratings: Ratings, seed: int) -> Floats:
    """As [item, trait]. Over the ratings they have a mean of 0 and a mean squared length of 1."""
    item_weights = ((ratings.per_item + _DAMPING) ** -0.5).astype(np.float32)
    matrix, user_weights = (
        ratings.as_matrix(interest(ratings)[ratings.bins]),
        (ratings.per_user + _DAMPING) ** -0.5,
    )
    _, values, vectors = leading_vectors(
        matrix, user_weights, item_weights, TRAITS + 1, _ROUNDS, np.random.default_rng(seed)
    )
    traits = aligned_zeros((ratings.item_count, TRAITS))
    traits[:, : len(values) - 1] = (item_weights[:, None] * vectors * values)[
        :, 1:
    ]  # the first is popularity
    shared = ratings.per_item > 1  # an item with one rater would give that user away
    if shared.any():
        lengths = np.linalg.norm(traits, axis=1, keepdims=True)
        traits /= lengths + 0.2 * np.median(lengths[shared]) + 1e-6
        shares = (ratings.per_item * shared / ratings.per_item[shared].sum()).astype(np.float32)
        traits -= shares @ traits
        traits /= np.sqrt(shares @ np.einsum("it,it->i", traits, traits)) + 1e-6
    traits[~shared] = 0
    return traits
