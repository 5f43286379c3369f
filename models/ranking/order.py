"""One request's order of the whole catalogue, from which pages and rules take what they need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.compute.arrays import Ints, Mask
from models.compute.top import best
from models.ranking import candidates
from models.ranking.boosts import Boosts
from models.ranking.pipeline import page
from models.ranking.ranker import Weights
from models.ranking.scoring import NOTHING, Ranked, joined
from models.scorers.base import UserState

_STEP_DOWN = 0.01


@dataclass(frozen=True, eq=False)
class Order:
    """Items are scored by the weights, except for two sets that come with scores.

    `lead` is sorted, and the weights' scores are moved to go on below it. `others` go where theirs put them.
    """

    user: UserState
    weights: Weights
    eligible: Mask
    left_out: Ints
    lead: Ranked = NOTHING
    others: Ranked = NOTHING
    boosts: Boosts | None = None

    def page(self, n: int, offset: int = 0, among: Mask | None = None) -> Ranked:
        """`among` narrows the eligible items, and changes no score."""
        eligible, stop = self.eligible if among is None else among, offset + n
        if not len(self.lead.items) + len(self.others.items):
            return page(self.user, self.weights, eligible, self.left_out, n, offset, boosts=self.boosts)
        scored = self._scored.part(np.flatnonzero(eligible[self._scored.items]))
        if offset >= candidates.TIER_SIZE + len(scored.items):
            return self._rest(eligible, n, offset - len(scored.items))
        scored = scored.part(best(scored.scores, stop))
        is_enough = len(self.lead.items) and len(scored.items) == stop and not self.boosts
        if is_enough and scored.scores[-1] >= self.lead.scores[-1]:
            return scored.part(slice(offset, stop))
        rest = self._rest(eligible, stop, 0)
        # A later tier's scores may rise again, so the merge goes by the lowest so far.
        lowest = np.minimum.accumulate(rest.scores[: candidates.TIER_SIZE])
        places = (-lowest).searchsorted(-scored.scores)
        both = (np.insert(own, places, added) for own, added in zip(rest, scored, strict=True))
        return Ranked(*both).part(slice(offset, stop))

    @cached_property
    def _scored(self) -> Ranked:
        items, scores = joined(self.lead, self.others)
        return Ranked(items, self.boosts.applied(scores, items) if self.boosts else scores)

    @cached_property
    def _taken(self) -> Ints:
        return np.concatenate([self.left_out, self._scored.items])

    @cached_property
    def _shift(self) -> float:
        if not len(self.lead.items):
            return 0.0
        first = page(self.user, self.weights, self.eligible, self._taken, 1)
        return float(self.lead.scores[-1] - first.scores.sum() - _STEP_DOWN)

    def _rest(self, eligible: Mask, n: int, offset: int) -> Ranked:
        items, scores = page(self.user, self.weights, eligible, self._taken, n, offset, boosts=self.boosts)
        return Ranked(items, scores + self._shift if len(items) else scores)
