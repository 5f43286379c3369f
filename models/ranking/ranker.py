"""A linear ranker: a weight for each feature, by name. It is stored in the version with its constants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from models.arrays import Floats
from models.compute.jit import kernel
from models.data.history import History
from models.data.scale import Scale
from models.scorers.base import Feature

Weights: TypeAlias = Mapping[str, float]  # a feature that is not named has the weight 0


@dataclass(frozen=True)
class Ranker:
    """A user's weights are a mix of three sets. The last two name only the features that differ."""

    weights: Weights  # fitted on volunteered ratings
    for_new_users: Weights  # a user without ratings is best served by what is both known and liked
    for_answers: Weights
    is_log: bool = True  # whether the weighted sum is the score's logarithm, or the score itself
    enough_ratings: int = 5  # from so many on, `for_new_users` has no part
    # How far a liked, a middling and a disliked rating speak for similar items.
    # Having seen an item at all shows interest in its kind.
    like_vote: float = 1.0
    middling_vote: float = 0.5
    dislike_vote: float = -0.25

    @classmethod
    def default(cls, used: Sequence[Feature]) -> Self:
        return cls(
            {each.name: each.weight for each in used},
            {each.name: each.for_new_users for each in used if each.for_new_users is not None},
            {each.name: each.for_answers for each in used if each.for_answers is not None},
        )

    def weights_for(self, history: History) -> Weights:
        """Each set counts by its share of the ratings. Missing ratings count for a new user's."""
        count, answers = len(history.items), int(np.count_nonzero(history.asked))
        if count >= self.enough_ratings and not answers:
            return self.weights
        whole = max(count, self.enough_ratings)
        return {
            name: (
                (count - answers) * weight
                + answers * self.for_answers.get(name, weight)
                + (whole - count) * self.for_new_users.get(name, weight)
            )
            / whole
            for name, weight in self.weights.items()
        }

    def votes(self, history: History, scale: Scale | None) -> Floats:
        """Without a scale, all that is in a history counts as liked."""
        limits = (-np.inf, -np.inf) if scale is None else (scale.least_liked, scale.most_disliked)
        return _votes(history.values, *limits, self.like_vote, self.middling_vote, self.dislike_vote)


@kernel
def _votes(
    values: Floats, least_liked: float, most_disliked: float, like: float, middling: float, dislike: float
) -> Floats:
    votes = np.empty(len(values), np.float32)
    for n, value in enumerate(values):
        votes[n] = like if value >= least_liked else dislike if value <= most_disliked else middling
    return votes
