"""What linked users' picks say about an item: whether its cover is tapped more than its ratings suggest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress
from models.data.dataset import Dataset
from models.data.query import Query
from models.scorers.base import Feature, Scorer

_PSEUDO_PICKS = 10.0
_LEAST_USERS = 2  # so that no single user shows through


@dataclass(frozen=True, eq=False)
class PickScorer(Scorer):
    """`pick_rate` is log(picks / expected picks), shrunk toward 0.

    A user's picks are expected to fall on the covers that they were shown in proportion to the items' likes.
    """

    name = "picks"
    provides = (Feature("pick_rate", is_fixed=True, for_responses=1.0),)

    log_ratios: Floats

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if not data.onboarded:
            return None
        likes = data.feedback.likes_per_item + 1
        found, expected, users = np.zeros((3, len(likes)))
        for profile in data.onboarded:
            picks = {item: each for item, each in profile.picks.items() if item in data.items}
            shown, is_picked = data.items.positions(picks), np.array(list(picks.values()), np.bool_)
            if is_picked.any():
                found[shown] += is_picked
                expected[shown] += is_picked.sum() * likes[shown] / likes[shown].sum()
                users[shown] += 1
        logs = np.log((found + _PSEUDO_PICKS) / (expected + _PSEUDO_PICKS)) * (users >= _LEAST_USERS)
        return cls(logs.astype(np.float32))

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [self.log_ratios[items]]
