"""A model version: its scorers and its ranker, and all that it can be asked, by item id."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Self, cast

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.errors import ModelError
from models.compute.tilt import tilted
from models.data.catalog import Catalog, TrainedItems
from models.data.categories import Categories
from models.data.events import LIKED, Event
from models.data.history import History, events_and_ratings
from models.data.news import NO_NEWS
from models.data.profile import Profile
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.ranking import new_items, similar
from models.ranking.likeness import likeness
from models.ranking.onboarding import STRATEGIES, Strategy, grids, strategies
from models.ranking.onboarding.new_items import explore
from models.ranking.pipeline import MOST_RATED_OF_INTEREST
from models.ranking.ranker import Ranker, Weights
from models.ranking.reasons import reasons
from models.ranking.recommending import personal_order
from models.ranking.rules import NO_RULES, Rules, ruled_page
from models.ranking.scoring import Ranked, scores_of
from models.ratings.model import Predictions, RatingModel
from models.scorers.affinity import AffinityScorer
from models.scorers.base import Feature, Scorer, UserState
from models.scorers.categories import CategoryScorer
from models.scorers.events.base import VisitScorer
from models.scorers.interests import InterestScorer
from models.scorers.popularity import PopularityScorer
from models.scorers.rating import CategoriesOf, RatingScorer
from models.version.record import Record

_NOBODY = Profile()
_MOST_STOOD_IN = 20
_WELL_KNOWN, _PICKED_CATEGORIES = 30, 3
_WORTH_ASKING = 0.1  # of what a new user's first answer teaches


@dataclass(frozen=True)
class Ranking:
    items: list[str]
    scores: list[float]


@dataclass(frozen=True)
class Recommendations(Ranking):
    ratings: Sequence[float | None]
    because: list[list[str]]
    interests: list[list[str]]  # of each item's categories, those that the user named or surely loves
    is_personal: bool  # whether the user liked anything that the version could go by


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
        scorers = {each.name: each for each in (popularity, InterestScorer(popularity.raters))}
        return cls(Vocabulary([]), None, scorers, Ranker(MOST_RATED_OF_INTEREST, {}, {}, is_log=False))

    @property
    def rating_model(self) -> RatingModel:
        return self._rating_scorer.model

    @property
    def predicts_ratings(self) -> bool:
        return RatingScorer.name in self.scorers

    @property
    def raters(self) -> Ints:
        """How many users rated each item."""
        return cast(PopularityScorer, self.scorers[PopularityScorer.name]).raters

    @property
    def features(self) -> list[Feature]:
        """Those that recommendations use."""
        return used_features(self.scorers.values())

    def with_scale(self, scale: Scale | None) -> Self:
        """A version that was trained on no ratings tells likes from dislikes by the scale of the day."""
        return self if self.predicts_ratings else replace(self, scale=scale)

    def user(self, history: History, catalog: Catalog | None = None) -> UserState:
        rating = self.scorers.get(RatingScorer.name)
        catalog = catalog or self._own_catalog
        if not (isinstance(rating, RatingScorer) and np.count_nonzero(history.asked)):
            return UserState(history, self.ranker.votes(history, self.scale), self.scorers, catalog)
        posterior = rating.model.fold_in(history)
        leniency = rating.leniency(posterior, history, self._well_known)
        user = UserState(history, self.ranker.votes(history, self.scale, leniency), self.scorers, catalog)
        user.remember(rating, posterior)
        return user

    def predict(
        self,
        profile: Profile,
        item_ids: Sequence[str],
        categories_of: CategoriesOf = lambda _item: (),
        catalog: Catalog | None = None,
    ) -> Predictions:
        """An item that was not trained on starts from the prior for its categories."""
        scorer, items = self._rating_scorer, self.items.positions(item_ids)
        history, values = History.of(profile, self.items), scorer.model.scale.values
        posterior = scorer.model.fold_in(history)
        probabilities = scorer.predict(posterior, items, item_ids, categories_of)
        if catalog is not None and catalog.news is not NO_NEWS and (items == UNKNOWN).any():
            user = UserState(history, self.ranker.votes(history, self.scale), self.scorers, catalog)
            probabilities = new_items.informed(
                user, posterior, catalog.positions(item_ids), probabilities, values
            )
        return Predictions.of(probabilities, values, scorer.knows(items))

    def unknown_items(self, profile: Profile) -> list[str]:
        """Rated in the profile, but not trained on."""
        rated = list(profile.rated)
        return list(compress(rated, (~self._rating_scorer.knows(self.items.positions(rated))).tolist()))

    def recommend(
        self,
        profile: Profile,
        eligible: Mask,
        n: int,
        offset: int = 0,
        reasons_from: Collection[str] | None = None,
        catalog: Catalog | None = None,
        rules: Rules = NO_RULES,
    ) -> Recommendations:
        """A page of the eligible items that are neither rated, picked nor excluded by an event.

        Reasons are the user's liked or visited items, and only those in `reasons_from` if it is given.
        """
        if profile.events and self.scale:
            profile = profile.without_regrets(self.scale.most_disliked)
        history = self._history(profile, catalog)
        if profile.times and self._reads_rating_times:
            history = history._replace(events=events_and_ratings(profile, self.items, self.scale))
        user = self.user(history, catalog)
        is_plain = not (profile.picks or profile.excluded or profile.disliked or len(user.catalog.new_rows))
        known = history.items if is_plain else user.catalog.rows_of(profile.known)
        weights = self.ranker.weights_for(history)
        met = profile.met(self._least_liked) if new_items.has_news(user) else []
        own_voters = len(user.voters)
        if met:
            new = user.catalog.rows_of([item for item in met if item not in self.items][:_MOST_STOOD_IN])
            user = user.with_voters(*new_items.stand_ins(user.catalog.news, new))
        order = personal_order(user, self.ranker, weights, eligible, known, met)
        alike = partial(self.likeness, user.catalog)
        items, scores = ruled_page(order, rules, alike, n, offset, is_log=self.ranker.is_log)
        liked = user.votes >= self.ranker.like_vote
        allowed = liked if reasons_from is None else liked & _among(self.items, user.voters, reasons_from)
        ids, ratings = user.catalog.ids_at(items), self._predicted_ratings(user, items)
        because = self._because(user, items, ratings, allowed)
        wanted = _interests(user, weights, profile)
        interests = [
            sorted(wanted.intersection(user.catalog.categories_of(item)))
            if wanted and not self._is_low(rating)
            else []
            for item, rating in zip(ids, ratings, strict=True)
        ]
        is_personal = bool(
            np.count_nonzero(liked)
            or len(user.voters) > own_voters
            or (history.interests and len(user.catalog.rows_in(history.interests)))
        )
        found = np.exp(scores, dtype=np.float64) if self.ranker.is_log else scores
        return Recommendations(ids, found.tolist(), ratings, because, interests, is_personal)

    def similar(
        self,
        cart: Sequence[str],
        eligible: Mask,
        n: int,
        catalog: Catalog | None = None,
        offset: int = 0,
        profile: Profile = _NOBODY,
        rules: Rules = NO_RULES,
    ) -> Ranking:
        """What goes with these items. A profile refines the order, and its known items are left out."""
        as_liked = self._fan_of(cart)
        weights = similar.BY_RATINGS
        if self.record.get("events"):
            as_liked, weights = (
                replace(as_liked, events=[Event(item, "", 0) for item in cart]),
                similar.BY_EVENTS,
            )
        user = self.user(History.of(as_liked, self.items), catalog)
        weights = weights if len(user.voters) else similar.FOR_NEW_ITEMS
        rows = user.catalog.rows_of(cart)
        user = user.with_voters(*new_items.stand_ins(user.catalog.news, rows))
        liking = partial(self._liking, profile, user.catalog) if profile.shown or profile.interests else None
        order = similar.similar_order(
            user, rows, weights, eligible, user.catalog.rows_of({*cart, *profile.known}), liking
        )
        items, scores = ruled_page(order, rules, partial(self.likeness, user.catalog), n, offset, is_log=True)
        return _by_id(user, Ranked(items, np.exp(scores, dtype=np.float64)))

    def likeness(self, catalog: Catalog, rows: Ints) -> Floats:
        return likeness(self.scorers, catalog, rows)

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
        rules = [partial(explore, user, eligible, seen, new_item_share)] if explores else []
        picked = user.catalog.rows_of(profile.picked)
        return _by_id(user, strategies.ask(user, eligible, seen, picked, n, strategy, rules))

    def grid(self, profile: Profile, eligible: Mask, n: int, catalog: Catalog | None = None) -> Ranking:
        """A screen of n eligible items that the profile has not been shown."""
        user = self.user(self._history(profile, catalog), catalog)
        return _by_id(user, grids.choose(user, self.ranker, eligible, user.catalog.rows_of(profile.shown), n))

    def worth_asking(self, profile: Profile, eligible: Mask, catalog: Catalog | None = None) -> bool:
        """Whether one more answer would teach enough. If the version cannot tell, whether an item is left."""
        user, seen = self._respondent(profile, catalog)
        if not strategies.can_choose(user):
            return bool(np.count_nonzero(eligible) > np.count_nonzero(eligible[seen]))
        if eligible[np.setdiff1d(user.history.picked, seen)].any():
            return True
        return bool((strategies.best_gains(user, eligible, seen) > _WORTH_ASKING * self._first_gains).any())

    def warm_up(self) -> None:
        """Compile or load every kernel, so that no request waits for one."""
        first = self.items.ids[:1]
        profile = self._fan_of(first)
        catalog, eligible = (
            _WithNewItem(self.items, Categories.none(len(self.items))),
            np.ones(len(self.items) + 1, dtype=np.bool_),
        )
        if self.predicts_ratings:
            self.predict(profile, first)
            tilted(np.ones((1, 2)), np.arange(2.0), np.zeros(1))
        for offset in (0, len(self.items) - len(first)):
            self.recommend(profile, eligible, 1, offset, catalog=catalog)
        self.similar([""], eligible, 1, catalog)
        self.likeness(catalog, np.arange(len(first)))
        onboarded = Profile(picks=dict.fromkeys(first, True), interests=[""])
        self.recommend(onboarded, eligible, 1, catalog=catalog)
        self.grid(onboarded, eligible, 2, catalog)
        self.recommend(
            replace(onboarded, events=[Event(item, "", 0) for item in first]), eligible, 1, catalog=catalog
        )
        self.worth_asking(profile, eligible, catalog)
        for strategy in STRATEGIES:
            self.questions(profile, eligible, 2, strategy, catalog)
        if strategies.can_choose(self.user(History.of(profile, self.items))):
            strategies.warm_up(self.user(History.of(profile, self.items), catalog), eligible)

    def _history(self, profile: Profile, catalog: Catalog | None) -> History:
        """Before the first version, the categories of picked items stand in for all that they would tell."""
        history = History.of(profile, self.items)
        if len(self.items) or not profile.picks or catalog is None:
            return history
        rated, least = profile.rated, self._least_liked
        picked = (catalog.categories_of(item) for item in profile.picked if rated.get(item, least) >= least)
        counts = Counter(name for names in picked for name in sorted(names)).most_common(_PICKED_CATEGORIES)
        return history._replace(interests=tuple(sorted({*history.interests, *dict(counts)})))

    def _fan_of(self, items: Sequence[str]) -> Profile:
        """Someone who gave these items the highest rating."""
        return Profile(dict.fromkeys(items, self.scale.max if self.scale else 1.0))

    def _because(
        self, user: UserState, items: Ints, ratings: Sequence[float | None], allowed: Mask
    ) -> list[list[str]]:
        """Each item's reasons. For one that is predicted low, only visited items count."""
        ids, visited = self.items.ids, set(user.history.visited.tolist())
        return [
            [ids[row] for row in rows if row in visited or not self._is_low(rating)]
            for rows, rating in zip(reasons(user, items, allowed), ratings, strict=True)
        ]

    def _is_low(self, rating: float | None) -> bool:
        """Whether a predicted rating is below the middle of the scale."""
        return rating is not None and rating < ((self.scale.min + self.scale.max) / 2 if self.scale else 0)

    def _liking(self, profile: Profile, catalog: Catalog, items: Ints) -> Floats:
        """A person's scores by the weights. A new item counts as middling."""
        user, is_trained = self.user(self._history(profile, catalog), catalog), items < len(self.items)
        own = scores_of(user, self.ranker.weights_for(user.history), items[is_trained])
        scores = np.full(len(items), np.median(own) if len(own) else 0)
        scores[is_trained] = own
        return scores

    def _respondent(self, profile: Profile, catalog: Catalog | None) -> tuple[UserState, Ints]:
        """The user, and the rows that they must not be asked about."""
        user = self.user(History.of(profile, self.items), catalog)
        # A history leaves out new items, and a "don't know it" of an item that was picked.
        is_partial = len(user.catalog.new_rows) or len(user.history.picked)
        return user, user.catalog.rows_of(profile.seen) if is_partial else user.history.seen

    def _predicted_ratings(self, user: UserState, items: Ints) -> Sequence[float | None]:
        if not self.predicts_ratings:
            return [None] * len(items)
        scorer = self._rating_scorer
        values, found = scorer.model.scale.values, scorer.distributions(user, items)
        if new_items.has_news(user):
            found = new_items.informed(user, user.prepared(scorer), items, found, values)
        # Rounded, since the last digits would depend on what else is on the page.
        return cast(list[float], found.dot(values).round(9).tolist())

    @property
    def _least_liked(self) -> float:
        """Without a scale, every rating is a like."""
        return self.scale.least_liked if self.scale else -np.inf

    @cached_property
    def _rating_scorer(self) -> RatingScorer:
        if not self.predicts_ratings:
            raise ModelError("This version has no rating model, so it cannot predict ratings.")
        return cast(RatingScorer, self.scorers[RatingScorer.name])

    @cached_property
    def _reads_rating_times(self) -> bool:
        visit = self.scorers.get(VisitScorer.name)
        return isinstance(visit, VisitScorer) and LIKED in visit.worths.type_names

    @cached_property
    def _own_catalog(self) -> Catalog:
        known = self.scorers.get(CategoryScorer.name)
        return TrainedItems(
            self.items,
            known.categories if isinstance(known, CategoryScorer) else Categories.none(len(self.items)),
        )

    @cached_property
    def _well_known(self) -> Ints:
        return cast(PopularityScorer, self.scorers[PopularityScorer.name]).most_rated_first[:_WELL_KNOWN]

    @cached_property
    def _first_gains(self) -> Floats:
        user, seen = self._respondent(Profile(), None)
        return strategies.best_gains(user, np.ones(len(self.items), dtype=np.bool_), seen)


def used_features(scorers: Collection[Scorer]) -> list[Feature]:
    return [feature for scorer in scorers for feature in scorer.features if feature.is_used]


def _among(items: Vocabulary, rows: Ints, wanted: Collection[str]) -> Mask:
    return (
        np.array([item in wanted for item in items.at(rows)], np.bool_)
        if wanted
        else np.zeros(len(rows), np.bool_)
    )


def _interests(user: UserState, weights: Weights, profile: Profile) -> set[str]:
    """Those that the user named, and the one that their responses all but prove."""
    loved = user.scorer(AffinityScorer).loved(user) if weights.get("loved_category") else []
    return {*profile.interests, *loved}


def _by_id(user: UserState, ranked: Ranked) -> Ranking:
    return Ranking(user.catalog.ids_at(ranked.items), ranked.scores.tolist())


class _WithNewItem(TrainedItems):
    """A catalogue with one new item, so that warming up reaches the code for those."""

    @property
    def new_rows(self) -> Ints:
        return np.array([len(self.items)])

    def ids_at(self, rows: Ints) -> list[str]:
        return [""] * len(rows)
