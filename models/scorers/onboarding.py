"""What people say in onboarding: the categories that they name, and the covers that they tap."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.top import best_eligible
from models.data.dataset import Dataset
from models.data.query import Query
from models.scorers.base import SHORTLIST, Feature, Scorer

_PSEUDO_PICKS = 10.0
_LEAST_USERS = 2  # so that no single user shows through
NO_COUNT = 1e-300  # stands for 0, which has no logarithm
_LEAST_LIFT, _MOST_LIFT = 3.0, 30.0
_DEPTH = 15
_MOST_SINGLY = 20  # more interests than this get one lift together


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


@dataclass(frozen=True, eq=False)
class InterestScorer(Scorer):
    """`interests` is the log of a lift that lets a category's leading items compete with the most popular.

    So a small category gets a larger one. `live_count` is the log of an item's number of people, so lifted.
    It ranks the list before the first version.
    """

    name = "interests"
    provides = (
        Feature("interests", 1.0, is_fixed=True, for_strangers=1.0),
        Feature("live_count", is_fixed=True),
    )
    turns = 6

    people: Ints

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(data.people)

    def lifts(self, query: Query) -> Floats:
        """The log lift of every row of the catalogue."""
        interests, rows = query.interests, np.arange(len(self.people), query.catalog.row_count)
        counts = np.concatenate([self.people, query.catalog.rating_counts(rows)]) + 1
        lifts, usual = np.zeros(len(counts), np.float32), _at_depth(counts)
        for names in [interests] if len(interests) > _MOST_SINGLY else [[name] for name in interests]:
            if len(own := query.catalog.rows_in(names)):
                lift = min(_LEAST_LIFT * usual / _at_depth(counts[own]), _MOST_LIFT)
                lifts[own] = np.maximum(lifts[own], np.log(lift))
        return lifts

    def features(self, query: Query, items: Ints) -> list[Floats | float] | None:
        return [query.shared(self.lifts)[items], 0.0] if query.interests else None

    def of_new_items(self, query: Query, rows: Ints) -> dict[str, Floats]:
        lifts = query.shared(self.lifts)[rows] if query.interests else np.zeros(len(rows), np.float32)
        counts = query.catalog.rating_counts(rows).astype(np.float64)
        return {"interests": lifts, "live_count": np.log(counts + (counts + 1) * np.expm1(lifts) + NO_COUNT)}

    def propose(self, query: Query, eligible: Mask) -> Ints | None:
        if not query.interests:
            return None
        lifts = query.shared(self.lifts)[: len(self.people)]
        own = np.flatnonzero(lifts)
        return best_eligible(own, np.exp(lifts[own]) * (self.people[own] + 1.0), eligible, SHORTLIST)[None]


def _at_depth(counts: Ints) -> float:
    depth = min(_DEPTH, len(counts))
    return float(np.partition(counts, -depth)[-depth]) if depth else 1.0
