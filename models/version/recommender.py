"""A model version, and all that it can be asked, by item id."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Self, cast

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask
from models.compute.cohort import next_stage
from models.compute.errors import ModelError
from models.data.catalog import NOTHING_LIVE, Catalog, TrainedItems
from models.data.categories import Categories
from models.data.history import History
from models.data.interactions import Interactions
from models.data.profile import Events, Profile
from models.data.query import Query
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from models.ranking import tastes
from models.ranking.candidates import without
from models.ranking.onboarding import Strategy, grids, questions, strategies
from models.ranking.onboarding.respondent import Respondent
from models.ranking.order import Order, Ranked, joined
from models.ranking.pipeline import Outcome, Scoring, likeness, rank
from models.ranking.ranker import RESPONSES, SOURCES, Ranker
from models.ranking.reasons import reasons
from models.ranking.rules import NO_RULES, Rules, ruled_page
from models.ratings.model import Predictions, RatingModel
from models.scorers.onboarding import InterestScorer
from models.scorers.rating import CategoriesOf, RatingScorer
from models.version.predictions import informed
from models.version.record import Record

_NOBODY = Profile()
_MOST_NEW_IN_HISTORY = 20
_WELL_KNOWN, _PICKED_CATEGORIES = 30, 3
_WORTH_ASKING = 0.1  # of what a new user's first answer teaches
_REFINED, _REFINEMENT = 50, 0.25


@dataclass
class Page:
    """Which part of a list is wanted. `eligible` has an entry for each row of the catalogue."""

    eligible: Mask
    n: int = 10
    offset: int = 0
    rules: Rules = NO_RULES
    catalog: Catalog | None = None  # by default, just the version's items
    may_name: Callable[[str], bool] | None = bool  # whether an item may be a reason; None for no reasons


@dataclass
class Ranking:
    items: list[str]
    scores: list[float]


@dataclass
class Recommendations(Ranking):
    ratings: Sequence[float | None]
    because: list[list[str]]
    interests: list[list[str]]  # of each item's categories, those that the user named or surely loves
    is_personal: bool  # whether the user liked anything that the version could go by


@dataclass(frozen=True, eq=False)
class Recommender:
    """Immutable and complete, with nothing about one user."""

    items: Vocabulary
    scale: Scale | None
    people: Ints  # how many chose each item
    categories: Categories
    worths: Worths
    ranker: Ranker
    record: Record = field(default_factory=Record)

    @classmethod
    def untrained(cls) -> Self:
        """What serves before the first version. To it all items are new, and it lists the most popular."""
        none, people = Vocabulary([]), np.empty(0, np.int64)
        weights = {"live_count": [1.0] * len(SOURCES), "interests": [0.0] * len(SOURCES)}
        ranker = Ranker({InterestScorer.name: InterestScorer(people)}, None, weights)
        return cls(none, None, people, Categories.none(0), Worths.equal(none), ranker)

    @property
    def predicts_ratings(self) -> bool:
        return RatingScorer.name in self.ranker.scorers

    @property
    def rating_model(self) -> RatingModel:
        return self._rating.model

    def with_scale(self, scale: Scale | None) -> Self:
        """A version that was trained on no ratings tells likes from dislikes by the scale of the day."""
        return self if self.predicts_ratings else replace(self, scale=scale)

    def predict(
        self,
        profile: Profile,
        item_ids: Sequence[str],
        categories_of: CategoriesOf = lambda _item: (),
        catalog: Catalog | None = None,
    ) -> Predictions:
        """An item that was not trained on starts from the prior for its categories."""
        scorer, items = self._rating, self.items.positions(item_ids)
        posterior = scorer.model.fold_in(History.of(profile, self.items))
        found = scorer.predict(posterior, items, item_ids, categories_of)
        if catalog is not None and catalog.live is not NOTHING_LIVE and items.min(initial=0) < 0:
            found = informed(self.ranker.scorers, catalog.live, posterior, catalog.positions(item_ids), found)
        return Predictions.of(found, scorer.model.scale.values, scorer.knows(items))

    def unknown_items(self, profile: Profile) -> list[str]:
        """Rated in the profile, but not trained on."""
        rated = list(profile.rated)
        return list(compress(rated, (~self._rating.knows(self.items.positions(rated))).tolist()))

    def recommend(self, profile: Profile, page: Page) -> Recommendations:
        """A page of the eligible items that are neither rated, picked nor excluded by an event."""
        scoring = self.scoring(profile, page.catalog)
        query, catalog = scoring.query, scoring.query.catalog
        outcome = self._ranked(scoring, page, profile.known)
        next_stage()
        entries = self._entries(outcome.order, page, catalog)
        found, ratings = self._by_id(catalog, entries), self._predicted_ratings(query, entries.items)
        # For an item that is predicted below the middle of the scale, only what was visited is a reason.
        middle = (self.scale.min + self.scale.max) / 2 if self.scale else 0
        is_low, ids = [each is not None and each < middle for each in ratings], self.items.ids
        visited = set(Events.of(profile.events).items) if any(is_low) else ()
        because: list[list[str]] = [[] for _ in is_low]
        if may_name := page.may_name:
            next_stage()
            for own, rows, low in zip(because, reasons(scoring, outcome, entries.items), is_low, strict=True):
                for row in rows:
                    if may_name(item := ids[row]) and (not low or item in visited):
                        own.append(item)
        next_stage()
        wanted = {*profile.interests, *(Respondent(scoring).loved() if scoring.mix[RESPONSES] else ())}
        interests = [
            sorted(wanted.intersection(catalog.categories_of(item))) if wanted and not low else []
            for item, low in zip(found.items, is_low, strict=True)
        ]
        is_personal = query.summary.is_personal or any(len(catalog.rows_in([own])) for own in query.interests)
        return Recommendations(found.items, found.scores, ratings, because, interests, is_personal)

    def similar(self, cart: Sequence[str], page: Page, profile: Profile = _NOBODY) -> Ranking:
        """What goes with these items. A profile reorders the first a little, and leaves its items out."""
        scoring = self.scoring(Profile(picks=dict.fromkeys(cart, True)), page.catalog, is_cart=True)
        catalog = scoring.query.catalog
        order = self._ranked(scoring, page, {*cart, *profile.known}).order
        if (profile.size or profile.interests) and len(order.head.items) > 1:
            first = order.head.part(slice(_REFINED))
            personal, is_trained = self.scoring(profile, catalog), first.items < len(self.items)
            liking = np.zeros(len(first.items))
            liking[is_trained] = own = personal.scores(personal.features(first.items[is_trained]))
            liking[~is_trained] = np.median(own) if len(own) else 0
            ranks = np.argsort(np.argsort(liking, kind="stable")) / (len(liking) - 1)
            first = Ranked(first.items, first.scores + (_REFINEMENT * np.abs(first.scores) + 1e-6) * ranks)
            order = replace(order, head=joined(first.best(), order.head.part(slice(_REFINED, None))))
        return self._by_id(catalog, self._entries(order, page, catalog))

    def likeness(self, catalog: Catalog, rows: Ints) -> Floats:
        return likeness(self.ranker, catalog, rows)

    def questions(
        self, profile: Profile, page: Page, strategy: Strategy, new_item_share: float = 0.0
    ) -> Ranking:
        """The best of the eligible items that the profile has neither rated nor answered."""
        user, left = self._respondent(profile, page, profile.seen)
        picked = user.catalog.rows_of(profile.picked) if profile.picks else NO_ROWS
        asked = strategies.ask(user, left, picked, page.n, strategy)
        asked = strategies.explore(user, left, new_item_share, asked)
        return Ranking(user.catalog.ids_at(asked.items), asked.scores.tolist())

    def grid(self, profile: Profile, page: Page) -> Ranking:
        """A screen of eligible items that the profile has not been shown."""
        user, left = self._respondent(profile, page, profile.shown)
        screen = grids.choose(user, left, page.n)
        return Ranking(user.catalog.ids_at(screen.items), screen.scores.tolist())

    def worth_asking(self, profile: Profile, page: Page) -> bool:
        """Whether one more answer would teach enough. If the version cannot tell, whether an item is left."""
        user, left = self._respondent(profile, page, profile.seen)
        picked = user.catalog.rows_of([each for each in profile.picked if each in self.items])
        if not user.can_choose or left[picked].any():
            return bool(left.any())
        return bool((questions.best_gains(user, left) > _WORTH_ASKING * self._first_gains).any())

    def scoring(self, profile: Profile, catalog: Catalog | None = None, *, is_cart: bool = False) -> Scoring:
        """Where a person becomes a query."""
        catalog, scale, worths = catalog or self._own_catalog, self.scale, self.worths
        least_liked, most_disliked = (scale.least_liked, scale.most_disliked) if scale else (-np.inf, -np.inf)
        profile, interests = profile.without_regrets(most_disliked), set(profile.interests)
        count = len(self.people)
        if not count:  # the categories of picked items are all that they can tell
            picked = (item for item in profile.picked if profile.rated.get(item, least_liked) >= least_liked)
            counts = Counter(name for item in picked for name in sorted(catalog.categories_of(item)))
            interests.update(dict(counts.most_common(_PICKED_CATEGORIES)))
        met = profile.met(least_liked) if len(catalog.new_rows) or catalog.live.placed else []
        new = [] if is_cart else [item for item in met if item not in self.items][:_MOST_NEW_IN_HISTORY]
        nearest = catalog.live.nearest(catalog.rows_of(new)) if new else []
        near = {self.items.ids[row]: weight for row, weight in nearest}
        timed_above = most_disliked if worths.orders_ratings else np.inf
        rows = Interactions.of_profile(profile, (self.items, worths.type_names), timed_above, near)
        leniency = 0.0
        has_answers = self.predicts_ratings and profile.answers
        if has_answers and (history := History.of(profile, self.items)).asked.any():
            leniency = self._rating.leniency(history, self._best_first[:_WELL_KNOWN])
        whole = rows, worths.weigh(rows, scale, leniency), rows.starts[:1], rows.starts[1:], count
        query = Query(
            *whole, catalog, tuple(sorted(interests)), catalog.rows_of(met) if met else NO_ROWS, is_cart
        )
        return Scoring(self.ranker, query, self._best_first)

    def _ranked(self, scoring: Scoring, page: Page, left_out: Collection[str]) -> Outcome:
        known = scoring.query.catalog.positions(left_out) if left_out else NO_ROWS
        depth = page.offset + page.n if page.rules is NO_RULES else tastes.DEPTH
        return rank(scoring, without(page.eligible, known), known, depth)

    def _respondent(self, profile: Profile, page: Page, left_out: set[str]) -> tuple[Respondent, Mask]:
        user = Respondent(self.scoring(profile, page.catalog))
        return user, without(page.eligible, user.catalog.positions(left_out))

    def _entries(self, order: Order, page: Page, catalog: Catalog) -> Ranked:
        return ruled_page(order, page.rules, partial(self.likeness, catalog), page.n, page.offset)

    def _by_id(self, catalog: Catalog, entries: Ranked) -> Ranking:
        scores = entries.factors() if len(self.people) else entries.as_counts().scores.tolist()
        return Ranking(catalog.ids_at(entries.items), scores)

    def _predicted_ratings(self, query: Query, rows: Ints) -> Sequence[float | None]:
        if not self.predicts_ratings:
            return [None] * len(rows)
        scorer, found = self._rating, self._rating.distributions(query, rows)
        if query.catalog.live is not NOTHING_LIVE:
            posterior = query.shared(scorer.posterior)
            found = informed(self.ranker.scorers, query.catalog.live, posterior, rows, found)
        # Rounded, since the last digits would depend on what else is on the page.
        return [round(mean * 1e9) / 1e9 for mean in found.dot(scorer.model.scale.values).tolist()]

    @cached_property
    def _rating(self) -> RatingScorer:
        if not self.predicts_ratings:
            raise ModelError("This version has no rating model, so it cannot predict ratings.")
        return cast(RatingScorer, self.ranker.scorers[RatingScorer.name])

    @cached_property
    def _best_first(self) -> Ints:
        return np.argsort(-self.people, kind="stable")

    @cached_property
    def _own_catalog(self) -> Catalog:
        return TrainedItems(self.items, self.categories)

    @cached_property
    def _first_gains(self) -> Floats:
        return questions.best_gains(Respondent(self.scoring(_NOBODY)), np.ones(len(self.items), np.bool_))
