"""A belief about which category the user loves, and the lift that it gives the category's items."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from models.affinities.model import EXPOSURE, Affinities, AffinityPosterior, Statistics
from models.affinities.training import fit_affinities
from models.compute.arrays import Arrays, Floats, Ints, Progress
from models.compute.jit import kernel
from models.compute.top import best
from models.data.corpus import chosen_ratings
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState
from models.scorers.rating import RatingScorer

_STATED_SHARE = 0.7  # of the prior, for the categories that the user named
_SURE = 0.8
_PER_CATEGORY = 15


@dataclass(frozen=True, eq=False)
class AffinityScorer(CorpusScorer):
    """`loved_category` is the log of the expected factor by which the love raises P(likes)."""

    name = "affinity"
    features = (Feature("loved_category", 0.0, (0.0, 0.0), for_answers=1.0),)
    effort = 0.02
    in_trials = False

    model: Affinities
    names: Vocabulary

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        if data.has_events:  # it learns from the ratings' values, which events would blur
            data = replace(data, chosen=chosen_ratings(data.ratings))
        model, covered = fit_affinities(data.sample, data.onboarded)
        return cls(model, Vocabulary(data.sample.categories.names.at(covered)))

    def prepare(self, user: UserState) -> AffinityPosterior:
        history, model, prior = user.history, self.model, self.model.prior
        stated = self.names.positions(history.interests)
        if len(stated := stated[stated != UNKNOWN]):
            prior = prior * (1 - _STATED_SHARE)
            prior[stated] += _STATED_SHARE / len(stated) * model.prior.sum(axis=0) / model.prior.sum()
        inside, chosen = model.membership(history.items), ~history.asked
        residuals = (history.values - model.item_means[history.items]) / model.noise
        if RatingScorer.name not in user.scorers:  # it was then fitted on no scale that these are on
            residuals[:] = 0
        count, total, chosen_count = np.array([[len(residuals)], [residuals.sum()], [chosen.sum()]])
        seen = Statistics(count, total, inside.sum(axis=0), residuals @ inside, chosen_count, chosen @ inside)
        of_knowing = model.response_log_ratios(
            history.items[history.asked], history.unknown, model.item_shares, EXPOSURE
        )
        of_picking = model.response_log_ratios(
            history.picked, history.unpicked, model.like_shares, self._lifts
        )
        return AffinityPosterior(model, prior, seen, of_knowing + of_picking)

    def score(self, user: UserState, items: Ints) -> Features:
        if not len(self.names):
            return {"loved_category": 0.0}
        return {"loved_category": np.log(_lift(self.model.members, items, user.prepared(self).lifts))}

    def loved(self, user: UserState) -> list[str]:
        """The category that the user all but surely loves, if there is one."""
        return self.names.at(np.flatnonzero(user.prepared(self).chances.sum(axis=1) > _SURE))

    @cached_property
    def probes(self) -> Ints:
        """The best-known items of every category, by which its love can be tested."""
        members, shares = self.model.members, self.model.item_shares
        inside = (np.flatnonzero(members >> np.uint64(bit) & np.uint64(1)) for bit in range(len(self.names)))
        return np.unique(
            np.concatenate(
                [np.empty(0, np.int64), *(own[best(shares[own], _PER_CATEGORY)] for own in inside)]
            )
        )

    @cached_property
    def _lifts(self) -> Floats:
        lifts: Floats = EXPOSURE * self.model.like_ratios(0.0)
        return lifts

    @property
    def item_count(self) -> int:
        return len(self.model.members)

    def to_arrays(self) -> Arrays:
        own = {field.name: getattr(self.model, field.name) for field in fields(Affinities)}
        return own | {"names": self.names.to_array()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        own = {name: array for name, array in arrays.items() if name != "names"}
        return cls(Affinities(**own), Vocabulary.from_array(arrays["names"]))


@kernel
def _lift(members: Ints, items: Ints, lifts: Floats) -> Floats:
    """1 plus the lifts of each item's categories, which are looked up a byte of its bits at a time."""
    sums = np.zeros(((len(lifts) + 7) // 8, 256), np.float32)
    for category, lift in enumerate(lifts):
        for byte in range(256):
            sums[category // 8, byte] += lift * (byte >> category % 8 & 1)
    found = np.ones(len(items), np.float32)
    for n, item in enumerate(items):
        for part in range(len(sums)):
            found[n] += sums[part, members[item] >> np.uint64(8 * part) & np.uint64(255)]
    return found
