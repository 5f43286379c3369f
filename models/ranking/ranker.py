"""The ranker: a weight for each feature by name, and a network for events. A version stores it whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel
from models.data.history import History
from models.data.scale import Scale
from models.ranking.network import Network
from models.scorers.base import Feature, Votes

Weights: TypeAlias = Mapping[str, float]  # a feature that is not named has the weight 0

_ALMOST = 0.9
_LEAST_NETWORK_SHARE = 0.3  # so that a list follows the visit, however much was rated before it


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
    middling_answer_vote: float = 0.0  # the user did not choose that item, so it shows no interest
    # Responses count for at most so many ratings, so that they cannot wash out what was volunteered.
    most_responses: int = 5
    counts_noes: bool = True  # whether "don't know it" and an untapped cover are responses
    network: Network | None = None  # ranks a shortlist again, for a user who has events
    likeness_to_disliked: float = -6.0  # its weight there

    @classmethod
    def default(cls, used: Sequence[Feature]) -> Self:
        return cls(
            {each.name: each.weight for each in used},
            {each.name: each.for_new_users for each in used if each.for_new_users is not None},
            {each.name: each.for_answers for each in used if each.for_answers is not None},
        )

    def weights_for(self, history: History) -> Weights:
        """Each set counts by its share of the history. What is missing counts for a new user's."""
        answers = int(np.count_nonzero(history.asked))
        volunteered = len(history.items) - answers + len(history.visited) + len(history.disliked)
        responses = history.response_count if self.counts_noes else answers + len(history.picked)
        if volunteered >= self.enough_ratings and not responses:
            return self.weights
        responses = min(responses, self.most_responses)
        whole = max(volunteered + responses, self.enough_ratings)
        return {
            name: (
                volunteered * weight
                + responses * self.for_answers.get(name, weight)
                + (whole - volunteered - responses) * self.for_new_users.get(name, weight)
            )
            / whole
            for name, weight in self.weights.items()
        }

    def network_share(self, history: History) -> float:
        """The network's part in the score, beside the weights': that of the events in the history."""
        events = np.count_nonzero(history.events.items >= 0)
        others = len(history.items) + min(history.response_count, self.most_responses)
        return float(max(events / (events + others), _LEAST_NETWORK_SHARE))

    def votes(self, history: History, scale: Scale | None, leniency: float = 0.0) -> Votes:
        """With `leniency`, ratings so far below the scale's top quarter are partly likes.

        Without a scale, all that is in a history counts as liked.
        """
        limits = (
            (-np.inf, -np.inf, 1.0) if scale is None else (scale.least_liked, scale.most_disliked, scale.span)
        )
        constants = self.like_vote, self.middling_vote, self.middling_answer_vote, self.dislike_vote
        voters, votes, likes = _votes(
            history.items, history.values, history.asked, *limits, leniency, constants
        )
        for others, vote in ((history.chosen, self.like_vote), (history.disliked, self.dislike_vote)):
            if len(others):
                voters = np.concatenate([voters, others])
                votes = np.concatenate([votes, np.full(len(others), vote, np.float32)])
        return Votes(voters, votes, likes)


@kernel
def _votes(
    items: Ints,
    values: Floats,
    asked: Mask,
    least_liked: float,
    most_disliked: float,
    span: float,
    leniency: float,
    constants: tuple[float, float, float, float],
) -> tuple[Ints, Floats, Floats]:
    like, middling, middling_answer, dislike = constants
    voters, votes, likes = (
        np.empty_like(items),
        np.empty(len(items), np.float32),
        np.zeros(len(items), np.float32),
    )
    count = 0
    for n, value in enumerate(values):
        if value >= least_liked:
            likes[n], vote = 1, like
        elif value <= most_disliked:
            vote = dislike
        else:
            # From 0 at the middle of the scale to 1 at its top quarter, for a user of no leniency.
            likes[n] = min(max(1 - 4 * (least_liked - leniency - value) / span, 0), _ALMOST)
            vote = max(middling_answer, likes[n] * middling) if asked[n] else middling
        if vote != 0:
            voters[count], votes[count] = items[n], vote
            count += 1
    return voters[:count], votes[:count], likes
