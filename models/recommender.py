"""A model version: its scorers and its ranker, and all that it can be asked, by item id."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self, cast

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.data.catalog import Catalog, TrainedItems
from models.data.history import History
from models.data.profile import Profile
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.errors import ModelError
from models.onboarding import STRATEGIES, Strategy, strategies
from models.onboarding.new_items import with_new_items
from models.ranking.pipeline import MOST_RATED, SIMILAR, page
from models.ranking.ranker import Ranker
from models.ranking.reasons import reasons
from models.ranking.scoring import Ranked
from models.rating_model import Predictions, RatingModel
from models.record import Record
from models.scorers.base import Feature, Scorer, UserState
from models.scorers.popularity import PopularityScorer
from models.scorers.rating import CategoriesOf, RatingScorer

_WORTH_ASKING = 0.1  # of what a new user's first answer teaches


@dataclass(frozen=True)
class Ranking:
    items: list[str]
    scores: list[float]


@dataclass(frozen=True)
class Recommendations(Ranking):
    ratings: Sequence[float | None]
    because: list[list[str]]


@dataclass(frozen=True, eq=False)
class Recommender:
    """Immutable and complete. Every scorer but popularity is optional.

    A mask `eligible` has an entry for each row of `catalog`, which by default is just the version's items.
    """

    items: Vocabulary
    scale: Scale | None
    scorers: Mapping[str, Scorer]
    ranker: Ranker
    record: Record = field(default_factory=Record)

    @classmethod
    def untrained(cls) -> Self:
        """What serves before the first version. To it all items are new, and it lists the most rated."""
        popularity = PopularityScorer(np.empty(0, np.int64), np.empty(0, np.float32))
        return cls(
            Vocabulary([]), None, {popularity.name: popularity}, Ranker(MOST_RATED, {}, {}, is_log=False)
        )

    @property
    def rating_model(self) -> RatingModel:
        return self._rating_scorer.model

    @property
    def raters(self) -> Ints:
        """How many users rated each item."""
        return cast(PopularityScorer, self.scorers[PopularityScorer.name]).raters

    @property
    def features(self) -> list[Feature]:
        """Those that recommendations use."""
        return used_features(self.scorers.values())

    def user(self, history: History, catalog: Catalog | None = None) -> UserState:
        votes = self.ranker.votes(history, self.scale)
        return UserState(history, votes, self.scorers, catalog or self._own_catalog)

    def predict(
        self, profile: Profile, item_ids: Sequence[str], categories_of: CategoriesOf = lambda _item: ()
    ) -> Predictions:
        """An item that was not trained on is predicted from the prior for its categories."""
        scorer, items = self._rating_scorer, self.items.positions(item_ids)
        posterior = scorer.model.fold_in(History.of(profile, self.items))
        probabilities = scorer.predict(posterior, items, item_ids, categories_of)
        return Predictions.of(probabilities, scorer.model.scale.values, items != UNKNOWN)

    def unknown_items(self, profile: Profile) -> list[str]:
        """Rated in the profile, but of no use to this version."""
        return [item for item in profile.rated if item not in self.items]

    def recommend(
        self,
        profile: Profile,
        eligible: Mask,
        n: int,
        offset: int = 0,
        reasons_from: Collection[str] | None = None,
        catalog: Catalog | None = None,
    ) -> Recommendations:
        """A page of the eligible, unrated items. Reasons are liked items, and only of `reasons_from`."""
        user = self.user(history := History.of(profile, self.items), catalog)
        rated = user.catalog.rows_of(profile.rated) if len(user.catalog.new_rows) else history.items
        items, scores = page(user, self.ranker.weights_for(history), eligible, rated, n, offset)
        allowed = user.votes >= self.ranker.like_vote
        if reasons_from is not None:
            allowed &= np.array([item in reasons_from for item in self.items.at(history.items)], np.bool_)
        ids = self.items.ids
        return Recommendations(
            user.catalog.ids_at(items),
            (np.exp(scores, dtype=np.float64) if self.ranker.is_log else scores).tolist(),
            self._predicted_ratings(user, items),
            [[ids[reason] for reason in own] for own in reasons(user, items, allowed)],
        )

    def similar(self, item: str, eligible: Mask, n: int, catalog: Catalog | None = None) -> Ranking:
        """The item's neighbours, nearest first, and after them the most rated."""
        as_liked = Profile({item: self.scale.max if self.scale else 1.0})
        user = self.user(History.of(as_liked, self.items), catalog)
        return _by_id(user, page(user, SIMILAR, eligible, user.catalog.rows_of([item]), n))

    def questions(
        self,
        profile: Profile,
        eligible: Mask,
        n: int,
        strategy: Strategy,
        catalog: Catalog | None = None,
        new_item_share: float = 0.0,
    ) -> Ranking:
        """The best n of the eligible items that the profile has neither rated nor answered."""
        user, seen = self._respondent(profile, catalog)
        explores = new_item_share > 0 and strategies.can_choose(user)
        rules = [partial(with_new_items, user, eligible, seen, new_item_share)] if explores else []
        return _by_id(user, strategies.ask(user, eligible, seen, n, strategy, rules))

    def worth_asking(self, profile: Profile, eligible: Mask, catalog: Catalog | None = None) -> bool:
        """Whether one more answer would teach enough. If the version cannot tell, whether an item is left."""
        user, seen = self._respondent(profile, catalog)
        if not strategies.can_choose(user):
            return bool(np.count_nonzero(eligible) > np.count_nonzero(eligible[seen]))
        return bool((strategies.best_gains(user, eligible, seen) > _WORTH_ASKING * self._first_gains).any())

    def warm_up(self) -> None:
        """Compile or load every kernel, so that no request waits for one."""
        first = self.items.ids[:1]
        profile = Profile(dict.fromkeys(first, self.scale.max if self.scale else 1.0))
        catalog, eligible = _WithNewItem(self.items), np.ones(len(self.items) + 1, dtype=np.bool_)
        if RatingScorer.name in self.scorers:
            self.predict(profile, first)
        for offset in (0, len(self.items) - len(first)):
            self.recommend(profile, eligible, 1, offset, catalog=catalog)
        self.similar("", eligible, 1, catalog)
        self.worth_asking(profile, eligible, catalog)
        for strategy in STRATEGIES:
            self.questions(profile, eligible, 2, strategy, catalog)

    def _respondent(self, profile: Profile, catalog: Catalog | None) -> tuple[UserState, Ints]:
        """The user, and the rows that they must not be asked about."""
        user = self.user(History.of(profile, self.items), catalog)
        return user, user.catalog.rows_of(profile.seen) if len(user.catalog.new_rows) else user.history.seen

    def _predicted_ratings(self, user: UserState, items: Ints) -> Sequence[float | None]:
        if RatingScorer.name not in self.scorers:
            return [None] * len(items)
        scorer = self._rating_scorer
        means: list[float] = scorer.distributions(user, items).dot(scorer.model.scale.values).tolist()
        return means

    @cached_property
    def _rating_scorer(self) -> RatingScorer:
        if RatingScorer.name not in self.scorers:
            raise ModelError("This version has no rating model, so it cannot predict ratings.")
        return cast(RatingScorer, self.scorers[RatingScorer.name])

    @cached_property
    def _own_catalog(self) -> Catalog:
        return TrainedItems(self.items)

    @cached_property
    def _first_gains(self) -> Floats:
        user, seen = self._respondent(Profile(), None)
        return strategies.best_gains(user, np.ones(len(self.items), dtype=np.bool_), seen)


def used_features(scorers: Collection[Scorer]) -> list[Feature]:
    return [feature for scorer in scorers for feature in scorer.features if feature.is_used]


def _by_id(user: UserState, ranked: Ranked) -> Ranking:
    return Ranking(user.catalog.ids_at(ranked.items), ranked.scores.tolist())


class _WithNewItem(TrainedItems):
    @property
    def new_rows(self) -> Ints:
        return np.array([len(self.items)])

    def ids_at(self, rows: Ints) -> list[str]:
        return [""] * len(rows)
