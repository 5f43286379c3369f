"""Item embeddings from an SVD: items that the same kind of people like point the same way.

Neighbours know pairs, and favour well-known items. Embeddings know an item's broad kind, however rare it is.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints, Progress
from models.compute.jit import kernel
from models.compute.lanes import as_vectors, width_for
from models.compute.products import rows_times
from models.data.embedding import embed, interest
from models.data.scale import Scale
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState

DIMENSIONS = 32


@dataclass(frozen=True, eq=False)
class EmbeddingScorer(CorpusScorer):
    """`embedding` is the item's vector times the user's, which is Σ vote × vector / √(ratings + 1)."""

    name = "embedding"
    features = (Feature("embedding", 0.8, (0.2, 3.0), for_new_users=0.5, for_answers=0.17),)
    effort = 0.05

    vectors: Floats  # [item, dimension]. An item with one rater has zeros, or it would give that user away

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        return cls(embed(data.chosen, interest(data.chosen.scale), DIMENSIONS, data.seed, least_raters=2))

    def score(self, user: UserState, items: Ints) -> Features:
        own = _user_vector(self.vectors, user.voters, user.votes)
        return {"embedding": rows_times(self.vectors, items, own)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        return cls(as_vectors(arrays["vectors"], width_for(DIMENSIONS)))


@kernel
def _user_vector(vectors: Floats, items: Ints, votes: Floats) -> Floats:
    own = np.zeros(vectors.shape[1], np.float32)
    for n, item in enumerate(items):
        share = np.float32(votes[n] / math.sqrt(len(items) + 1))
        for dimension in range(len(own)):
            own[dimension] += share * vectors[item, dimension]
    return own
