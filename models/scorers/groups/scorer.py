"""The groups as a scorer."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.jit import kernel
from models.compute.top import best_eligible
from models.data.dataset import Dataset
from models.data.interactions import ANSWER, DISLIKE, DONT_KNOW, NEAR, PICK, RATING
from models.data.query import Query
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.exposure import TAIL
from models.scorers.groups.fitting import fit_groups
from models.scorers.groups.posterior import GroupPosterior, Groups, Responses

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
        return GroupPosterior(
            self.groups, Responses(*_responses(own.items, own.kinds, own.likes, self.groups.places))
        )

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [np.log(query.for_each(items, lambda each, own: each.shared(self.posterior).likes_of(own)))]

    def propose(self, query: Query, eligible: Mask) -> Ints:
        head = self.groups.head
        likes = (each.shared(self.posterior).likes for each in query)
        return np.array([best_eligible(head, own, eligible, SHORTLIST) for own in likes])


@kernel
def _responses(items: Ints, kinds: Ints, likes: Floats, places: Ints) -> tuple[Ints, Floats, Floats, Mask]:
    found, is_cover, count = np.empty(len(items), np.int32), np.empty(len(items), np.bool_), 0
    liked, known = np.empty_like(likes), np.empty_like(likes)
    for at, kind in enumerate(kinds):
        found[count], liked[count], known[count] = places[items[at]], likes[at], kind <= PICK
        is_cover[count] = kind not in (RATING, ANSWER, DONT_KNOW)
        count += found[count] != TAIL and kind not in (DISLIKE, NEAR) and count < _MOST_READ
    return found[:count], liked[:count], known[:count], is_cover[:count]
