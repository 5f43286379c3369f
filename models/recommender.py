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
from models.selection.shortlist import Shortlister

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
        items, belief = self.items.positions(item_ids), self.ratings.fold_in(Evidence.of(profile, self.items))
        probabilities, known = belief.probabilities(items), items != UNKNOWN
        if len(names := self.familiarity.categories.names) and not known.all():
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
        asked = user.evidence.asked
        if strategy == "random":
            random, left = np.random.default_rng(), eligible.copy()
            left[asked] = False
            candidates: Ints = np.flatnonzero(left)
            items: Ints = random.choice(candidates, min(n, len(candidates)), replace=False)
            scores: Floats = -np.sort(-random.random(len(items)))
        elif strategy == "popular":
            items = self._shortlister.most_rated(eligible, asked, n)
            scores = self.raters[items].astype(np.float64)
        elif strategy == "bayesian-plain":
            candidates = self._shortlister.items(eligible, asked, user.evidence.items)
            chosen = best(gains := user.belief.information_gain(candidates), n)
            items, scores = candidates[chosen], gains[chosen]
        else:
            gain = user.belief.information_gain if strategy == "bayesian" else user.belief.error_reduction
            items, scores = questions.choose(
                user, self._shortlister.items(eligible, asked, asked[:0]), gain, n
            )
        return Ranking(self.items.at(items), scores.tolist())

    def worth_asking(self, profile: Profile, eligible: Mask) -> bool:
        """Whether one more answer would teach enough, about either the user's ratings or their audience."""
        return bool((self._best_lesson(profile, eligible) > _WORTH_ASKING * self._first_lesson).any())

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
        rated, judge, ids = user.evidence.items, lists.Judge(user, self.blend), self.items.ids
        items, log_scores = judge.rank(self.shortlist(eligible, rated), self.usual_liking, offset + n)
        scores = np.exp(log_scores, dtype=np.float64)
        if (missing := offset + n - len(items)) > 0:  # the page goes beyond the shortlist
            others = self._shortlister.most_rated(eligible, np.concatenate([rated, items]), missing)
            below = scores.min(initial=1) * self.raters[others] / (self._most_raters + 1)
            items, scores = np.concatenate([items, others]), np.concatenate([scores, below])
        items = items[offset:]
        allowed = (
            None
            if reasons_from is None
            else np.array([i in reasons_from for i in self.items.at(rated)], dtype=np.bool_)
        )
        return Recommendations(
            self.items.at(items),
            scores[offset:].tolist(),
            user.belief.probabilities(items).dot(self.scale.values).tolist(),
            [[ids[reason] for reason in reasons] for reasons in judge.reasons(items, allowed)],
        )

    def similar(self, item: str, eligible: Mask, n: int) -> Ranking:
        """The item's neighbours, nearest first, and after them the most rated, with scores of at most 0."""
        own = self.items.positions([item] if item in self.items else [])
        candidates = self.shortlist(eligible, own)
        nearness = self.familiarity.neighbours.scores(own, np.ones(len(own), dtype=np.float32))[candidates]
        scores = np.where(nearness > 0, nearness, self.raters[candidates] / self._most_raters - 1)
        chosen = best(scores, n)
        return Ranking(self.items.at(candidates[chosen]), scores[chosen].tolist())

    def shortlist(self, eligible: Mask, rated: Ints) -> Ints:
        return self._shortlister.items(eligible, rated, rated)

    @cached_property
    def usual_liking(self) -> Floats:
        """A stranger's chance of liking each item."""
        return self._user(Profile()).belief.liking(np.arange(len(self.items))).astype(np.float32)

    def warm_up(self) -> None:
        """Compile or load every kernel, so that no request waits for one."""
        first = self.items.ids[0]
        profile, eligible = Profile({first: self.scale.max}), np.ones(len(self.items), dtype=np.bool_)
        self.predict(profile, [first])
        self.recommend(profile, eligible, 1, offset=len(self.items) - 1)
        self.similar(first, eligible, 1)
        self.worth_asking(profile, eligible)
        for strategy in STRATEGIES:
            self.questions(profile, eligible, 2, strategy)

    def _user(self, profile: Profile) -> Portrait:
        return self.portrait(Evidence.of(profile, self.items))

    def _best_lesson(self, profile: Profile, eligible: Mask) -> Floats:
        user = self._user(profile)
        asked = user.evidence.asked
        return questions.best_lesson(user, self._shortlister.items(eligible, asked, asked[:0]))

    @cached_property
    def _shortlister(self) -> Shortlister:
        return Shortlister(self.raters, self.familiarity.neighbours)

    @cached_property
    def _first_lesson(self) -> Floats:
        return self._best_lesson(Profile(), np.ones(len(self.items), dtype=np.bool_))

    @cached_property
    def _most_raters(self) -> int:
        return int(self.raters.max())
