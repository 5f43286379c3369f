"""One immutable bundle that answers every question about a user, by item id."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.data.categories import Categories
from models.data.evidence import Evidence
from models.data.profile import Profile
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.familiarity.model import Familiarity
from models.interface import Predictions, RatingModel
from models.portrait import Portrait
from models.selection import STRATEGIES, Strategy, lists, questions
from models.selection.ranking import Ranking, best

_WORTH_ASKING = 0.1  # of what a stranger's first answer teaches

CategoriesOf = Callable[[str], Collection[str]]


def _uncategorised(_item: str) -> Collection[str]:
    return ()


@dataclass(frozen=True)
class Recommendations(Ranking):
    ratings: list[float]
    because: list[list[str]]


@dataclass(frozen=True, eq=False)
class Recommender:
    items: Vocabulary
    raters: Ints  # how many users rated each item
    ratings: RatingModel
    familiarity: Familiarity
    blend: Floats  # a weight for each of `lists.SIGNS`
    record: dict[str, Any]  # how it was trained, as JSON

    @property
    def scale(self) -> Scale:
        return self.ratings.scale

    def portrait(self, evidence: Evidence) -> Portrait:
        return Portrait(evidence, self.ratings, self.familiarity)

    def predict(
        self, profile: Profile, item_ids: Sequence[str], categories_of: CategoriesOf = _uncategorised
    ) -> Predictions:
        """An item that was not trained on is predicted from the prior for its categories."""
        items, belief = self.items.positions(item_ids), self._user(profile).belief
        probabilities, known = belief.probabilities(items), items != UNKNOWN
        if not known.all() and len(names := self.familiarity.categories.names):
            new = np.flatnonzero(~known)
            categories = Categories.among(names, (categories_of(item_ids[place]) for place in new.tolist()))
            told = np.diff(categories.starts) > 0
            probabilities[new[told]] = belief.newcomer_probabilities(categories.as_matrix())[told]
        return Predictions.of(probabilities, self.scale.values, known)

    def unknown_items(self, profile: Profile) -> list[str]:
        """Rated in the profile, but of no use to this model."""
        return [item for item in profile.rated if item not in self.items]

    def questions(self, profile: Profile, eligible: Mask, n: int, strategy: Strategy) -> Ranking:
        """The best n of the eligible items that the profile has neither rated nor answered."""
        user = self._user(profile)
        candidates = _without(eligible, user.evidence.asked)
        scores: Floats
        if strategy in ("bayesian", "prediction-error"):
            gain = user.belief.information_gain if strategy == "bayesian" else user.belief.error_reduction
            items, scores = questions.choose(user, candidates, gain, n)
            return Ranking(self.items.at(items), scores.tolist())
        if strategy == "random":
            scores = np.random.default_rng().random(len(candidates))
        elif strategy == "popular":
            scores = self.raters[candidates].astype(np.float64)
        else:
            scores = user.belief.information_gain(candidates)
        chosen = best(scores, n)
        return Ranking(self.items.at(candidates[chosen]), scores[chosen].tolist())

    def worth_asking(self, profile: Profile, eligible: Mask) -> bool:
        """Whether one more answer would teach enough, about either the user's ratings or their audience."""
        user = self._user(profile)
        lesson = questions.best_lesson(user, _without(eligible, user.evidence.asked))
        return bool((lesson > _WORTH_ASKING * self._first_lesson).any())

    def recommend(
        self,
        profile: Profile,
        eligible: Mask,
        n: int,
        offset: int = 0,
        reasons_from: Collection[str] | None = None,
    ) -> Recommendations:
        """A page of the eligible, unrated items. Reasons are liked items, and only of `reasons_from`."""
        user = self._user(profile)
        candidates = _without(eligible, user.evidence.items)
        scores = lists.log_scores(user, candidates, self.blend)
        chosen = best(scores, offset + n)[offset:]
        items = candidates[chosen]
        liked = user.evidence.items[self.scale.liked(user.evidence.values)]
        if reasons_from is not None:
            liked = self.items.positions(item for item in self.items.at(liked) if item in reasons_from)
        return Recommendations(
            self.items.at(items),
            np.exp(scores[chosen], dtype=np.float64).tolist(),
            (user.belief.probabilities(items) @ self.scale.values).tolist(),
            [self.items.at(reasons) for reasons in lists.reasons(user, items, liked)],
        )

    def similar(self, item: str, eligible: Mask, n: int) -> Ranking:
        """The item's neighbours, nearest first, and after them the most rated, with scores of at most 0."""
        own = self.items.positions([item] if item in self.items else [])
        candidates = _without(eligible, own)
        nearness = self.familiarity.neighbours.scores(own, np.ones(len(own)))[candidates]
        scores = np.where(nearness > 0, nearness, self.raters[candidates] / self._most_raters - 1)
        chosen = best(scores, n)
        return Ranking(self.items.at(candidates[chosen]), scores[chosen].tolist())

    def warm_up(self) -> None:
        """Compile or load every kernel, so that no request waits for one."""
        first = self.items.ids[0]
        profile, eligible = Profile({first: self.scale.max}), np.arange(len(self.items)) < 3
        self.predict(profile, [first])
        self.recommend(profile, eligible, 1)
        self.similar(first, eligible, 1)
        self.worth_asking(profile, eligible)
        for strategy in STRATEGIES:
            self.questions(profile, eligible, 2, strategy)

    def _user(self, profile: Profile) -> Portrait:
        return self.portrait(Evidence.of(profile, self.items))

    @cached_property
    def _first_lesson(self) -> Floats:
        return questions.best_lesson(self._user(Profile()), np.arange(len(self.items)))

    @cached_property
    def _most_raters(self) -> int:
        return int(self.raters.max())


def _without(eligible: Mask, items: Ints) -> Ints:
    left = eligible.copy()
    left[items] = False
    return np.flatnonzero(left)
