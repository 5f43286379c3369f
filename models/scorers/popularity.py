"""How many people chose each item: ever, and lately."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.top import first_eligible
from models.data.dataset import Dataset
from models.data.interactions import Interactions
from models.data.query import Query
from models.data.scale import Scale
from models.data.worths import Worths
from models.scorers.base import SHORTLIST, Feature, Scorer

_REACHES = (np.inf, 0.1, 0.01)  # as shares of the log
_SAMPLED, _IMPORTED_SHARE = 10_000, 0.1
_LEAST_SHARE = np.float32(1e-7)


@dataclass(frozen=True, eq=False)
class PopularityScorer(Scorer):
    """`popularity` is the log of the share of people who chose the item."""

    name = "popularity"
    provides = (
        Feature(
            "popularity",
            0.1,
            (-0.3, 0.6),
            for_responses=0,
            for_strangers=1,
            for_carts=0.002,
            for_complements=0.002,
        ),
    )

    people_shares: Floats

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(data.people_shares)

    def features(self, query: Query, items: Ints) -> Floats:
        return self._logs.take(items)[None]

    @cached_property
    def _logs(self) -> Floats:
        return np.log(np.maximum(self.people_shares, _LEAST_SHARE))


@dataclass(frozen=True, eq=False)
class RecencyScorer(Scorer):
    """log(1 + people in the log), where a person's last row on the item fades over each span.

    `momentum` is how much more of its people came lately than is usual. Ids with one event make none.
    """

    name = "recency"
    provides = (
        *(Feature(f"people_{span}") for span in ("ever", "lately", "just_now")),
        Feature("momentum", 0.3, for_responses=0, for_strangers=0.7),
    )

    counts: Floats  # [item, feature]

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if not len(data.log):
            return None
        ever, lately, _ = faded_people(data, least=2)
        momentum = np.log((lately + 1) / (ever * lately.sum() / max(ever.sum(), 1) + 1)) * data.in_log
        return cls(np.column_stack([*np.log1p(faded_people(data)), momentum]).astype(np.float32))

    def features(self, query: Query, items: Ints) -> Floats:
        return self.counts.take(items, axis=0).transpose(2, 0, 1)

    def propose(self, query: Query, eligible: Mask) -> Ints:
        return first_eligible(self._best_first, eligible, SHORTLIST)[None]

    @cached_property
    def _best_first(self) -> Ints:
        return np.argsort(-self.counts[:, 1:3].sum(axis=1), kind="stable")


def faded_people(data: Dataset, least: int = 1) -> Floats:
    """[span, item], of the people with at least so many rows."""
    return data.log.pieces.total(_faded, data.worths, data.scale, len(data.items), least)


def _faded(log: Interactions, worths: Worths, scale: Scale | None, item_count: int, least: int) -> Floats:
    weights = worths.weigh(log, scale).worths * (np.diff(log.starts) >= least)[log.users]
    items, ages, own = (each[log.is_latest] for each in (log.items, log.ages, weights))
    fadings = np.exp(-ages / np.array(_REACHES, ages.dtype)[:, None])
    # An import dates all rows that have no time alike. Their order is by user, and shows no trend.
    times, counts = np.unique_counts(log.times[:: len(log) // _SAMPLED + 1])
    for time in times[counts > _IMPORTED_SHARE * counts.sum()]:
        if (is_tied := log.times[log.is_latest] == time).any():
            fadings[:, is_tied] = fadings[:, is_tied].mean(axis=1, keepdims=True)
    return np.array([np.bincount(items, own * each, item_count) for each in fadings])
