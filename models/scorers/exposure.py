"""The chance that the user has come across an item."""

import math
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints, Progress
from models.data.scale import Scale
from models.exposure.mixture import LEAST_RATE, Audiences
from models.exposure.training import Settings, fit_audiences
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState

_ITEMS_PER_DEGREE = 3


@dataclass(frozen=True, eq=False)
class ExposureScorer(CorpusScorer):
    """`exposure` is log P(the user knows the item). A new item has the lowest chance that any can have."""

    name = "exposure"
    features = (Feature("exposure", 0.7, (0.1, 2.0), for_new_users=1.0, for_answers=0.08),)
    effort = 0.1

    audiences: Audiences

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        settings = replace(Settings(), restarts=data.most_restarts or Settings.restarts)
        if data.has_events:  # short visits, tempered as much, would all fall into one audience
            mild = max(len(data.chosen) / data.chosen.user_count / _ITEMS_PER_DEGREE, 1)
            settings = replace(settings, temperature=min(mild, settings.temperature))
        return cls(fit_audiences(data.chosen, settings, data.seed, progress))

    def prepare(self, user: UserState) -> Floats:
        """A picked or visited item is known. One that was passed over may be too, so it tells nothing."""
        known, asked = user.history.items, user.history.asked
        if len(picked := user.history.chosen):
            known, asked = np.concatenate([known, picked]), np.pad(asked, (0, len(picked)))
        return self.audiences.memberships(known, asked, user.history.unknown)

    def score(self, user: UserState, items: Ints) -> Features:
        return {"exposure": np.log(self.audiences.knows(user.prepared(self), items))}

    def bound(self, user: UserState, items: Ints) -> Features:
        return {"exposure": np.log(self.audiences.knows_at_most(user.prepared(self), items))}

    def score_new(self, user: UserState, items: Ints) -> Features:
        return {"exposure": math.log(LEAST_RATE)}

    @property
    def item_count(self) -> int:
        return len(self.audiences.popularity)

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self.audiences, field.name) for field in fields(Audiences)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        return cls(Audiences(**arrays))
