"""A belief about which category the person loves, and the lift that it gives the category's items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.top import best, best_eligible
from models.data.dataset import Dataset
from models.data.interactions import DONT_KNOW, NO_PICK, PICK
from models.data.matrix import chosen_ratings
from models.data.query import Query
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.loved_category.model import (
    EXPOSURE,
    Affinities,
    AffinityPosterior,
    Statistics,
    fit_affinities,
)

_STATED_SHARE = 0.7  # of the prior, for the categories that the user named
_SURE = 0.8
_PROBES, _PROPOSED = 15, 100  # of each category


@dataclass(frozen=True, eq=False)
class LovedCategoryScorer(Scorer):
    """`loved_category` is the log of the expected factor by which the love raises P(likes)."""

    name = "loved_category"
    provides = (Feature("loved_category", is_fixed=True, for_responses=1.0),)
    turns = 2

    model: Affinities
    names: Vocabulary
    reads_values: bool  # false if it was fitted on no scale that ratings are on

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if not len(data.categories.names):
            return None
        # It learns from the ratings' values, which events would blur.
        ratings = data.ratings if data.event_count else None
        sample = data.sampled(chosen_ratings(ratings)) if ratings else data.sample
        model, covered = fit_affinities(sample, data.onboarded)
        return cls(model, Vocabulary(data.categories.names.at(covered)), data.ratings is not None)

    def posterior(self, query: Query) -> AffinityPosterior:
        history, model, prior = query.ratings, self.model, self.model.prior
        stated = self.names.positions(query.interests)
        if len(stated := stated[stated != UNKNOWN]):
            prior = prior * (1 - _STATED_SHARE)
            prior[stated] += _STATED_SHARE / len(stated) * model.prior.sum(axis=0) / model.prior.sum()
        inside, chosen = model.membership(history.items), ~history.asked
        residuals = (history.values - model.item_means[history.items]) / model.noise * self.reads_values
        count, total, chosen_count = np.array([[len(residuals)], [residuals.sum()], [chosen.sum()]])
        seen = Statistics(count, total, inside.sum(axis=0), residuals @ inside, chosen_count, chosen @ inside)
        unknown, picked, unpicked = map(query.items_of, (DONT_KNOW, PICK, NO_PICK))
        answered = history.items[history.asked]
        of_knowing = model.response_log_ratios(answered, unknown, model.item_shares, EXPOSURE)
        of_picking = model.response_log_ratios(picked, unpicked, model.like_shares, self._lifts)
        return AffinityPosterior(model, prior, seen, of_knowing + of_picking)

    def features(self, query: Query, items: Ints) -> list[Floats]:
        inside = self.model.membership
        lifts = query.for_each(items, lambda each, own: inside(own) @ each.shared(self.posterior).lifts)
        return [np.log1p(lifts)]

    def propose(self, query: Query, eligible: Mask) -> Ints:
        items, inside = self._well_known
        lifts = (inside @ each.shared(self.posterior).lifts for each in query)
        scores = (self.model.like_shares[items] * each for each in lifts)
        return np.array([best_eligible(items, each, eligible, SHORTLIST) for each in scores])

    def loved(self, query: Query) -> list[str]:
        """The category that the person all but surely loves, if there is one."""
        return self.names.at(np.flatnonzero(query.shared(self.posterior).chances.sum(axis=1) > _SURE))

    @cached_property
    def probes(self) -> Ints:
        """The best-known items of every category, by which its love can be tested."""
        return self._best_of_each(_PROBES)

    @cached_property
    def _well_known(self) -> tuple[Ints, Floats]:
        items = self._best_of_each(_PROPOSED)
        return items, self.model.membership(items)

    def _best_of_each(self, count: int) -> Ints:
        members, shares = self.model.members, self.model.item_shares
        inside = (np.flatnonzero(members >> np.uint64(bit) & np.uint64(1)) for bit in range(len(self.names)))
        return np.unique(np.concatenate([own[best(shares[own], count)] for own in inside]))

    @cached_property
    def _lifts(self) -> Floats:
        lifts: Floats = EXPOSURE * self.model.like_ratios(0.0)
        return lifts
