"""How many users rated each item."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress
from models.compute.rows import take
from models.exposure.mixture import LEAST_RATE
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState

_LEAST_SHARE = 1e-7


@dataclass(frozen=True, eq=False)
class PopularityScorer(CorpusScorer):
    """`popularity` is the log of the share of users who rated the item, and `raters` their number."""

    name = "popularity"
    features = (
        Feature("popularity", 0.1, (-0.3, 0.6), for_new_users=0.0, for_answers=0.0),
        Feature("raters", 0.0, (0.0, 0.0)),  # for lists of the most rated
    )

    raters: Ints
    shares: Floats

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        return cls(data.chosen.per_item, (data.chosen.per_item / data.chosen.user_count).astype(np.float32))

    def score(self, user: UserState, items: Ints) -> Features:
        return {"popularity": take(self._log_shares, items), "raters": take(self._counts, items)}

    def score_new(self, user: UserState, items: Ints) -> Features:
        return {"popularity": self._rarest, "raters": user.catalog.rating_counts(items).astype(np.float32)}

    @cached_property
    def most_rated_first(self) -> Ints:
        return np.argsort(-self.raters, kind="stable")

    @cached_property
    def _log_shares(self) -> Floats:
        logs: Floats = np.log(np.maximum(self.shares, np.float32(_LEAST_SHARE)))
        return logs

    @cached_property
    def _rarest(self) -> float:
        """As rare as exposure takes a new item to be, so that a negative weight cannot favour it."""
        return float(self._log_shares.min(initial=math.log(LEAST_RATE), where=self.raters > 0))

    @cached_property
    def _counts(self) -> Floats:
        return self.raters.astype(np.float32)
