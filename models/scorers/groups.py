"""The chance of liking an item, given every answer and pick. It is what learns from a "no"."""

import math
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Ints, Progress
from models.data.scale import Scale
from models.exposure.mixture import LEAST_RATE, TAIL
from models.groups.model import GroupPosterior, Groups, Responses
from models.groups.training import fit_groups
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState

_MOST_RESPONSES = 1_000


@dataclass(frozen=True, eq=False)
class GroupScorer(CorpusScorer):
    """`groups` is log P(the user knows and likes the item). Volunteered ratings alone do without it."""

    name = "groups"
    features = (Feature("groups", 0.0, (0.0, 0.0), for_answers=0.9),)
    effort = 0.1
    in_trials = False

    groups: Groups

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        return cls(fit_groups(data.sample, data.seed))

    def prepare(self, user: UserState) -> GroupPosterior:
        history = user.history
        parts = (history.items, history.unknown, history.chosen, history.unpicked)
        kinds = np.repeat(np.arange(4), [len(part) for part in parts])
        places = self.groups.places[np.concatenate(parts)]
        likes = (kinds == 2).astype(np.float32)
        likes[: len(history.items)] = user.likes
        kept = np.flatnonzero(places != TAIL)[:_MOST_RESPONSES]
        knows = (kinds[kept] % 2 == 0).astype(np.float32)
        return GroupPosterior(self.groups, Responses(places[kept], likes[kept], knows, kinds[kept] >= 2))

    def score(self, user: UserState, items: Ints) -> Features:
        return {"groups": np.log(user.prepared(self).likes_of(items))}

    def score_new(self, user: UserState, items: Ints) -> Features:
        return {"groups": math.log(LEAST_RATE)}

    @property
    def item_count(self) -> int:
        return len(self.groups.popularity)

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self.groups, field.name) for field in fields(Groups)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        return cls(Groups(**arrays))
