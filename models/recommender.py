"""One immutable bundle that answers every question about a user, by item id."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.data.profile import Profile
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.interface import Belief, Predictions, RatingModel
from models.selection import STRATEGIES, Strategy
from models.selection.ranking import Ranking, best


@dataclass(frozen=True, eq=False)
class Recommender:
    items: Vocabulary
    raters: Ints  # how many users rated each item
    ratings: RatingModel
    record: dict[str, Any]  # how it was trained, as JSON

    @property
    def scale(self) -> Scale:
        return self.ratings.scale

    def predict(self, profile: Profile, item_ids: Sequence[str]) -> Predictions:
        """An item that was not trained on is predicted from the prior over items."""
        items = self.items.positions(item_ids)
        return Predictions.of(
            self._fold_in(profile).probabilities(items), self.scale.values, items != UNKNOWN
        )

    def unknown_items(self, profile: Profile) -> list[str]:
        """Rated in the profile, but of no use to this model."""
        return [item for item in profile.rated if item not in self.items]

    def questions(self, profile: Profile, eligible: Mask, n: int, strategy: Strategy) -> Ranking:
        """The best n of the eligible items that the profile has neither rated nor answered."""
        asked = self.items.positions(profile.asked)
        askable = eligible.copy()
        askable[asked[asked != UNKNOWN]] = False
        candidates = np.flatnonzero(askable)
        scores: Floats
        if strategy == "random":
            scores = np.random.default_rng().random(len(candidates))
        elif strategy == "popular":
            scores = self.raters[candidates].astype(np.float64)
        else:
            scores = self._fold_in(profile).information_gain(candidates)
        chosen = best(scores, n)
        return Ranking(self.items.at(candidates[chosen]), scores[chosen].tolist())

    def warm_up(self) -> None:
        """Compile or load every kernel, so that no request waits for one."""
        first = self.items.ids[0]
        profile = Profile({first: self.scale.max})
        self.predict(profile, [first])
        for strategy in STRATEGIES:
            self.questions(profile, np.arange(len(self.items)) < 2, 1, strategy)

    def _fold_in(self, profile: Profile) -> Belief:
        # Sorted, so that not even rounding depends on the order in which ratings were given.
        rated = dict(sorted(profile.rated.items()))
        items = self.items.positions(rated)
        known = items != UNKNOWN
        return self.ratings.fold_in(items[known], np.array(list(rated.values()), dtype=np.float64)[known])
