"""The chance of liking an item, given every answer and pick. It is what learns from a "no"."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.top import best_eligible
from models.data.dataset import Dataset
from models.data.interactions import ANSWER, DISLIKE, DONT_KNOW, NEAR, PICK, RATING
from models.data.query import Query
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.exposure.mixture import TAIL
from models.scorers.groups.model import GroupPosterior, Groups, Responses, fit_groups

_MOST_READ = 1_000


@dataclass(frozen=True, eq=False)
class GroupScorer(Scorer):
    """`groups` is log P(the person knows and likes the item). What was volunteered does without it."""

    name = "groups"
    provides = (Feature("groups", is_fixed=True, for_responses=0.9),)
    turns = 6

    groups: Groups

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(fit_groups(data.sample, data.seed))

    def posterior(self, query: Query) -> GroupPosterior:
        own = query.summary
        places = self.groups.places[own.items]
        kept = np.flatnonzero((places != TAIL) & (own.kinds != DISLIKE) & (own.kinds != NEAR))[:_MOST_READ]
        kinds = own.kinds[kept]
        is_cover = (kinds != RATING) & (kinds != ANSWER) & (kinds != DONT_KNOW)
        knows = (kinds <= PICK).astype(np.float32)
        return GroupPosterior(self.groups, Responses(places[kept], own.likes[kept], knows, is_cover))

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [np.log(query.for_each(items, lambda each, own: each.shared(self.posterior).likes_of(own)))]

    def propose(self, query: Query, eligible: Mask) -> Ints:
        head = self.groups.head
        likes = (each.shared(self.posterior).likes for each in query)
        return np.array([best_eligible(head, own, eligible, SHORTLIST) for own in likes])
