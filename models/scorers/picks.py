"""What linked users' picks say about an item: whether its cover is tapped more than its ratings suggest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress
from models.compute.rows import take
from models.data.history import History
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState

_PSEUDO_PICKS = 10.0
_LEAST_USERS = 2  # so that no single user shows through


@dataclass(frozen=True, eq=False)
class PickScorer(CorpusScorer):
    """`pick_rate` is log(picks / expected picks), shrunk toward 0.

    A user's picks are expected to fall on the covers that they were shown in proportion to the items' likes.
    """

    name = "picks"
    features = (Feature("pick_rate", 0.0, (0.0, 0.0), for_answers=1.0),)
    in_trials = False

    log_ratios: Floats

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        likes = data.chosen.likes_per_item + 1
        found, expected, users = np.zeros((3, len(likes)))
        for profile in data.onboarded:
            history = History.of(profile, data.chosen.vocabulary)
            if len(history.picked):
                shown = np.concatenate([history.picked, history.unpicked])
                found[history.picked] += 1
                expected[shown] += len(history.picked) * likes[shown] / likes[shown].sum()
                users[shown] += 1
        logs = np.log((found + _PSEUDO_PICKS) / (expected + _PSEUDO_PICKS)) * (users >= _LEAST_USERS)
        return cls(logs.astype(np.float32))

    def score(self, user: UserState, items: Ints) -> Features:
        return {"pick_rate": take(self.log_ratios, items)}
