"""The categories that the user says they like. They are looked up in the live catalogue."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress
from models.compute.top import leading
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState

_LEAST_LIFT, _MOST_LIFT = 3.0, 30.0
_DEPTH = 15
_PROPOSED = 1_000
_MOST_SINGLY = 20  # more interests than this get one lift together


@dataclass(frozen=True, eq=False)
class InterestScorer(CorpusScorer):
    """`interests` is the log of a lift that lets a category's leading items compete with the most rated.

    So a small category gets a larger one. `lifted_raters` is for the list before the first version.
    """

    name = "interests"
    features = (Feature("interests", 1.0, (1.0, 1.0)), Feature("lifted_raters", 0.0, (0.0, 0.0)))

    raters: Ints

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        return cls(data.chosen.per_item)

    def prepare(self, user: UserState) -> Floats:
        """The log lift of every row of the catalogue."""
        interests, rows = user.history.interests, np.arange(len(self.raters), self._size(user))
        counts = np.concatenate([self.raters, user.catalog.rating_counts(rows)]) + 1
        lifts, usual = np.zeros(len(counts), np.float32), _at_depth(counts)
        for names in [interests] if len(interests) > _MOST_SINGLY else [[name] for name in interests]:
            if len(own := user.catalog.rows_in(names)):
                lift = min(_LEAST_LIFT * usual / _at_depth(counts[own]), _MOST_LIFT)
                lifts[own] = np.maximum(lifts[own], np.log(lift))
        return lifts

    def score(self, user: UserState, items: Ints) -> Features:
        return {"interests": user.prepared(self)[items] if user.history.interests else 0.0}

    def score_new(self, user: UserState, items: Ints) -> Features:
        if not user.history.interests:
            return {}
        lifts = user.prepared(self)[items]
        extra = (user.catalog.rating_counts(items) + 1) * np.expm1(lifts)
        return {"interests": lifts, "lifted_raters": extra.astype(np.float32)}

    def propose(self, user: UserState) -> Ints:
        if not user.history.interests:
            return super().propose(user)
        own = np.flatnonzero(user.prepared(self)[: len(self.raters)])
        return own[leading(self.raters[own].astype(np.float64), _PROPOSED)]

    def _size(self, user: UserState) -> int:
        return len(self.raters) + len(user.catalog.new_rows)


def _at_depth(counts: Ints) -> float:
    depth = min(_DEPTH, len(counts))
    return float(np.partition(counts, -depth)[-depth]) if depth else 1.0
