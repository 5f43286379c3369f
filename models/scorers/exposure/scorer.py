"""The chance that the person has come across an item."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress
from models.data.dataset import Dataset
from models.data.interactions import ANSWER, DONT_KNOW, EVENT, PICK
from models.data.query import Query
from models.ratings.fitting import TRIAL_RESTARTS
from models.scorers.base import Feature, Scorer
from models.scorers.exposure.mixture import Audiences, Settings, fit_audiences

_ITEMS_PER_DEGREE = 3


@dataclass(frozen=True, eq=False)
class ExposureScorer(Scorer):
    """`knows` is log P(the person knows the item)."""

    name = "exposure"
    provides = (Feature("knows", 0.7, (0.1, 2.0), for_responses=0.08, for_strangers=1.0),)

    audiences: Audiences

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        settings = Settings(restarts=TRIAL_RESTARTS) if data.is_trial else Settings()
        if data.event_count:  # short visits, tempered as much, would all fall into one audience
            mild = max(len(data.feedback) / data.feedback.user_count / _ITEMS_PER_DEGREE, 1)
            settings = replace(settings, temperature=min(mild, settings.temperature))
        return cls(fit_audiences(data.feedback, settings, data.seed, progress))

    def memberships(self, query: Query) -> list[Floats]:
        """A picked or visited item is known. One that was passed over may be too, so it tells nothing."""
        own, found = query.summary, []
        is_known = (own.kinds <= PICK) & ((own.kinds != EVENT) | (own.weights > 0))
        is_asked, is_unknown = own.kinds == ANSWER, own.kinds == DONT_KNOW
        for first, end in pairwise(own.starts.tolist()):
            items, known = own.items[first:end], is_known[first:end]
            asked, unknown = is_asked[first:end][known], items[is_unknown[first:end]]
            found.append(self.audiences.memberships(items[known], asked, unknown))
        return found

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [np.log(list(map(self.audiences.knows, query.shared(self.memberships), items)))]
