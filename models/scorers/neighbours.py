"""Item-based collaborative filtering: how near an item is to those that the user rated."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints, Progress
from models.compute.jit import kernel
from models.compute.rows import take
from models.data.scale import Scale
from models.neighbours.pairs import find_neighbours
from models.neighbours.table import Neighbours
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState


@dataclass(frozen=True, eq=False)
class NeighbourScorer(CorpusScorer):
    """Both features come from Σ vote × similarity over the rated items, scaled to lie within ±1.

    `neighbours` is its positive part. `aversion` is its negative part times the cube of the share of
    dislikes. That weight is fixed, so that no fit can answer five dislikes with more of the same.
    """

    name = "neighbours"
    features = (
        Feature("neighbours", 1.2, (0.5, 6.0), for_new_users=1.0, for_answers=0.25),
        Feature("aversion", 3.0, (3.0, 3.0)),
    )
    effort = 0.1

    table: Neighbours

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        return cls(find_neighbours(data.chosen, progress))

    def prepare(self, user: UserState) -> Floats:
        return self.table.scores(user.voters, user.votes)

    def score(self, user: UserState, items: Ints) -> Features:
        near, averse = _by_sign(take(user.prepared(self), items), user.votes)
        return {"neighbours": near, "aversion": averse if len(averse) else 0.0}

    def propose(self, user: UserState) -> Ints:
        return self.table.of_items(user.voters)

    @property
    def item_count(self) -> int:
        return len(self.table.starts) - 1

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self.table, field.name) for field in fields(Neighbours)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        return cls(Neighbours(**arrays))


@kernel
def _by_sign(scores: Floats, votes: Floats) -> tuple[Floats, Floats]:
    """Without dislikes, the second is empty."""
    count = 0
    for vote in votes:
        count += vote < 0
    dislikes = np.float32((count / max(len(votes), 1)) ** 3)
    positive, negative = np.empty_like(scores), np.empty(len(scores) * (dislikes > 0), np.float32)
    for n in range(len(positive)):
        positive[n] = scores[n] if scores[n] > 0 else np.float32(0)
    for n in range(len(negative)):
        negative[n] = dislikes * (scores[n] - positive[n])
    return positive, negative
