"""Each item as a direction: items that the same kind of people rate and like point the same way.

Neighbours know pairs, and favour the famous. Traits know the broad kind of an item, famous or not.
"""

import numpy as np

from models.arrays import Floats
from models.data.corpus import Corpus
from models.data.embedding import embed
from models.data.scale import Scale

TRAITS = 32


def interest(scale: Scale) -> Floats:
    """How much each value of the scale ties a user to an item."""
    weights = np.where(scale.liked(scale.values), 1, np.where(scale.disliked(scale.values), 0.1, 0.3))
    return weights.astype(np.float32)


def find_traits(ratings: Corpus, seed: int) -> Floats:
    """As [item, trait]. An item with one rater has none, as they would give that user away."""
    return embed(ratings, interest(ratings.scale), TRAITS, seed, least_raters=2)
