"""Someone who is being asked, and what the version's models believe about them. The criteria read these."""

from typing import TypeVar, cast

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask
from models.ranking.candidates import most_popular
from models.ranking.pipeline import Scoring
from models.ratings.model import Posterior
from models.scorers.base import Scorer
from models.scorers.exposure import Audiences, ExposureScorer
from models.scorers.groups.scorer import GroupScorer
from models.scorers.loved_category import LovedCategoryScorer
from models.scorers.neighbours.scorer import NeighbourScorer
from models.scorers.onboarding import InterestScorer
from models.scorers.rating import RatingScorer
from models.scorers.traits.scorer import TraitScorer

Kind = TypeVar("Kind", bound=Scorer)


class Respondent:
    def __init__(self, scoring: Scoring) -> None:
        self.scoring, self.query, self.catalog = scoring, scoring.query, scoring.query.catalog
        self._scorers = scorers = scoring.ranker.scorers
        self.can_choose = RatingScorer.name in scorers  # if not, the most popular items are asked about
        self.has_groups = GroupScorer.name in scorers
        self._love = cast(LovedCategoryScorer | None, scorers.get(LovedCategoryScorer.name))
        self.has_categories = self._love is not None
        self.has_traits = bool(self.query.traits) and TraitScorer.name in scorers
        self.has_traits = self.has_traits and self.query.shared(self.scorer(TraitScorer).logs) is not None

    def scorer(self, kind: type[Kind]) -> Kind:
        return cast(Kind, self._scorers[kind.name])

    @property
    def posterior(self) -> Posterior:
        return self.query.shared(self.scorer(RatingScorer).posterior)

    @property
    def audiences(self) -> Audiences:
        return self.scorer(ExposureScorer).audiences

    @property
    def memberships(self) -> Floats:
        return self.query.shared(self.scorer(ExposureScorer).memberships)

    def knows(self, items: Ints) -> Floats:
        found: Floats = self.audiences.knows(self.memberships, items.astype(np.int32)[None])[0]
        return np.minimum(found * np.exp(self.by_traits(items)), 1) if self.has_traits else found

    def most_popular(self, left: Mask) -> Ints:
        return most_popular(self.scoring.best_first, left)

    def overlap(self, asked: Ints, others: Ints) -> Floats:
        """For each of `others`, its largest correlation with any of `asked`."""
        found = self.scorer(NeighbourScorer).table.correlations_between(asked, others)
        return np.asarray(found.max(axis=0, initial=0))

    def interest(self, items: Ints) -> Floats:
        """The log of the lift by the categories that they named."""
        lifts = self.scorer(InterestScorer).lifts
        return self.query.shared(lifts)[items] if self.query.interests else np.zeros(len(items))

    def by_traits(self, items: Ints) -> Floats | float:
        """The log of the lift by their traits."""
        found = self.scorer(TraitScorer).features(self.query, items[None]) if self.has_traits else None
        return 0.0 if found is None else found[0, 0]

    def lifts(self, items: Ints) -> Floats | None:
        """The factors by their traits, and by categories that they named or love. None if all are 1."""
        if not (self._love or self.query.interests or self.has_traits):
            return None
        love = self._love.features(self.query, items[None])[0][0] if self._love else 0.0
        lifts: Floats = np.exp(love + self.interest(items) + self.by_traits(items), dtype=np.float32)
        return lifts

    def loved(self) -> list[str]:
        return self._love.loved(self.query) if self._love else []

    def probes(self, left: Mask) -> Ints:
        """Every category's best-known items, of those that may be asked about."""
        return self._love.probes[left[self._love.probes]] if self._love else NO_ROWS

    def category_information(self, items: Ints) -> Floats:
        if self._love is None:
            return np.zeros(len(items))
        return self.query.shared(self._love.posterior).information(self._love.model.membership(items))
