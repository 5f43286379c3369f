"""A model version, and all that it can be asked, by item id."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Self, cast

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask
from models.compute.errors import ModelError
from models.data.catalog import NOTHING_LIVE, Catalog, TrainedItems
from models.data.categories import Categories
from models.data.history import History
from models.data.products import NO_POOLS, Pools
from models.data.profile import Profile
from models.data.query import Matches, Relation
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from models.ranking.candidates import without
from models.ranking.onboarding import Strategy, grids, questions, strategies
from models.ranking.onboarding.respondent import Respondent
from models.ranking.order import Order, Ranked
from models.ranking.pipeline import Scoring, refined
from models.ranking.products import (
    as_asked,
    left_after,
    order_of,
    own_members,
    size_of,
    source_ids,
    sources_at,
    to_ask,
    with_members,
)
from models.ranking.ranker import SOURCES, Ranker
from models.ranking.rules import item_likeness
from models.ranking.search import by_relevance
from models.ranking.segments import Segments, rank_segments
from models.ratings.model import Predictions, RatingModel
from models.scorers.baskets.habits import HabitScorer
from models.scorers.onboarding import InterestScorer
from models.scorers.rating import CategoriesOf, RatingScorer
from models.version.buy_again import BuyAgainList
from models.version.explaining import Explainer, why_similar, with_pins
from models.version.pages import Page, PersonalOrder, personal_order, rank_sources
from models.version.predictions import mean_ratings, with_live_data
from models.version.queries import QueryBuilder
from models.version.record import Record
from models.version.replies import BoughtAgain, Found, Ranking, Recommendations, Why

_NOBODY = Profile()
_OF_TIERS: tuple[Why, ...] = ("partial_match", "match", "exact_match")
_WORTH_ASKING = 0.1  # of what a new user's first answer teaches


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
    pools: Pools = NO_POOLS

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
        if catalog is not None and catalog.products is not None:
            names = source_ids(catalog, [*item_ids, *profile.rated])
            profile, item_ids = profile.renamed(names), [names.get(item, item) for item in item_ids]
        scorer, items = self._rating, self.items.positions(item_ids)
        posterior = scorer.model.fold_in(History.of(profile, self.items))
        found = scorer.predict(posterior, items, item_ids, categories_of)
        if catalog is not None and catalog.live is not NOTHING_LIVE and items.min(initial=0) < 0:
            found = with_live_data(
                self.ranker.scorers, catalog.live, posterior, catalog.positions(item_ids), found
            )
        return Predictions.of(found, scorer.model.scale.values, scorer.knows(items))

    def unknown_items(self, profile: Profile, catalog: Catalog | None = None) -> list[str]:
        """Rated in the profile, but not trained on."""
        rated = list(profile.rated)
        names = source_ids(catalog, rated) if catalog else {}
        rows = self.items.positions(map(names.get, rated, rated) if names else rated)
        return list(compress(rated, (~self._rating.knows(rows)).tolist()))

    def recommend(self, profile: Profile, page: Page) -> Recommendations:
        """A page of the eligible products that are neither rated, picked nor excluded by an event."""
        personal = self._personal(profile, page)
        return self._described(personal, personal.order, page)

    def segments(
        self, profile: Profile, page: Page, segments: Segments, skipped: int = 0
    ) -> Iterator[tuple[int, float, Ints, Recommendations]]:
        """The segments, the person's best first: each one's number, score, rows and page of items."""
        # As on a web page, the order must not depend on the length of a list.
        own = self._personal(profile, replace(page, orders=[]) if page.orders is None else page)
        order = replace(page.rules, taken=NO_ROWS).applied_to(own.order)  # other rows change no rank
        ranked = rank_segments(segments, order, own.scoring.query, self.people).part(slice(skipped, None))
        for number, score in zip(ranked.items, ranked.scores, strict=True):
            left = order.left & segments.mask(number, len(order.left))
            found = self._described(own, replace(own.order, left=left), page)
            yield int(number), math.exp(score), np.flatnonzero(left), found

    def search(self, profile: Profile, page: Page, text: Matches | None) -> Found:
        """The matches, the best first. The person's history leaves nothing out, and series have no order."""
        if text is None:
            return self._browse(profile, replace(page, in_order=False))
        scoring = self.scoring(profile, page.catalog, text=text)
        catalog = scoring.query.catalog
        order = by_relevance(scoring, self.people, own_members(catalog, profile), grouped=page.grouped)
        entries = page.entries(order, self.ranker, catalog)
        why = [_OF_TIERS[each] for each in text.tiers[text.rows.searchsorted(entries.items)].tolist()]
        why, left = with_pins(why, entries.items, page.rules), page.rules.applied_to(order).left
        return Found(catalog.ids_at(entries.items), entries.factors(), why, rows=left)

    def listed(self, items: Sequence[str], page: Page) -> Ranking:
        """These products in this order. If an item is not eligible, another of its group stands for it."""
        catalog = page.catalog or self._own_catalog
        rows, products = catalog.positions(items), catalog.products if page.grouped else None
        ranked = Ranked(rows, -np.log1p(np.arange(len(rows)))).part(rows >= 0)
        firsts = ranked if products is None else ranked.part(products.distinct(ranked.items))
        entries = page.entries(order_of(firsts, page.eligible, products, ranked.items), self.ranker, catalog)
        why = with_pins(["seen_before"] * len(entries.items), entries.items, page.rules)
        return Ranking(catalog.ids_at(entries.items), entries.factors(), why)

    def similar(
        self, cart: Sequence[str], page: Page, profile: Profile = _NOBODY, relation: Relation = "similar"
    ) -> Ranking:
        """Items in this relation to the cart. A profile reorders the first a little, and excludes its own."""
        scoring = self.scoring(Profile(picks=dict.fromkeys(cart, True)), page.catalog, relation)
        catalog = scoring.query.catalog
        outcome, left = rank_sources(scoring, page, page.eligible, {*cart, *profile.known})
        order = outcome.order
        if (profile.size or profile.interests) and len(order.head.items) > 1:
            order = refined(order, self._scoring_on(profile, page), is_relative=relation == "similar")
        order = with_members(order, catalog, left, own_members(catalog, profile), grouped=page.grouped)
        entries = page.entries(order, self.ranker, catalog)
        found = self._by_id(catalog, entries)
        found.why = why_similar(scoring, outcome, entries, page.rules)
        return found

    def buy_again(self, profile: Profile, page: Page) -> BoughtAgain:
        """The eligible products that the person has bought, the likeliest to be bought again first."""
        catalog = page.catalog or self._own_catalog
        bought = BuyAgainList(self._habits, catalog, profile, grouped=page.grouped)
        return bought.described(page.entries(bought.order(page.eligible), self.ranker, catalog), page.rules)

    def likeness(self, catalog: Catalog, rows: Ints) -> Floats:
        return item_likeness(self.ranker, catalog, rows)

    def questions(
        self, profile: Profile, page: Page, strategy: Strategy, new_item_share: float = 0.0
    ) -> Ranking:
        """The best of the eligible products that the profile has neither rated nor answered."""
        user, left = self._respondent(profile, page, profile.seen)
        catalog, sources = user.catalog, to_ask(user.catalog, left)
        picked = catalog.rows_of(profile.picked) if profile.picks else NO_ROWS
        own = picked if catalog.products is None else np.unique(sources_at(catalog, picked))
        asked = strategies.ask(user, sources, own, page.n, strategy)
        asked = as_asked(catalog, strategies.explore(user, sources, new_item_share, asked), left, picked)
        return Ranking(catalog.ids_at(asked.items), asked.scores.tolist())

    def grid(self, profile: Profile, page: Page) -> Ranking:
        """A screen of eligible products that the profile has not been shown."""
        user, left = self._respondent(profile, page, profile.shown)
        screen = as_asked(user.catalog, grids.choose(user, to_ask(user.catalog, left), page.n), left, NO_ROWS)
        return Ranking(user.catalog.ids_at(screen.items), screen.scores.tolist())

    def worth_asking(self, profile: Profile, page: Page) -> bool:
        """Whether one more answer would teach enough. If the version cannot tell, whether an item is left."""
        user, left = self._respondent(profile, page, profile.seen)
        left = to_ask(user.catalog, left)
        picked = sources_at(user.catalog, user.catalog.rows_of(profile.picked))
        if not user.can_choose or left[picked[picked < len(self.items)]].any():
            return bool(left.any())
        return bool((questions.best_gains(user, left) > _WORTH_ASKING * self._first_gains).any())

    def scoring(
        self,
        profile: Profile,
        catalog: Catalog | None = None,
        relation: Relation | None = None,
        text: Matches | None = None,
    ) -> Scoring:
        """The person as a query, with the ranker that scores for it."""
        query = self._queries.build(profile, catalog or self._own_catalog, relation, text)
        return Scoring(self.ranker, query, self._best_first)

    def _browse(self, profile: Profile, page: Page) -> Found:
        """A search without a text: the personal list, and after it what the person's history keeps out."""
        own = self._personal(profile, page)
        found, catalog = self._described(own, own.order, page), own.scoring.query.catalog
        items, scores, why = found.items, found.scores, list(found.why)
        left = without(page.eligible, page.rules.taken)
        if len(items) < page.n and len(had := np.flatnonzero(left & ~own.order.left)):
            skipped = max(page.offset - size_of(left & own.order.left, own.order.products), 0)
            had = had[np.argsort(catalog.ranks_of(had))]
            had = had if own.order.products is None else had[own.order.products.distinct(had)]
            more = catalog.ids_at(had[skipped:][: page.n - len(items)])
            items, scores, why = items + more, scores + [0.0] * len(more), why + ["seen_before"] * len(more)
        return Found(items, scores, why, rows=left)

    def _scoring_on(self, profile: Profile, page: Page) -> Scoring:
        return page.shared_scoring(profile) or self.scoring(profile, page.catalog)

    def _personal(self, profile: Profile, page: Page) -> PersonalOrder:
        return personal_order(profile, page, self._scoring_on(profile, page), self.scale)

    def _described(self, personal: PersonalOrder, order: Order, page: Page) -> Recommendations:
        query = personal.scoring.query
        entries = page.entries(order, self.ranker, query.catalog)
        ratings = mean_ratings(self.ranker.scorers, query, sources_at(query.catalog, entries.items))
        found, of_items = self._by_id(query.catalog, entries), (self.scale, self.items.ids, self._is_popular)
        return Explainer(personal, entries.items, found, ratings, *of_items).explained(page, self._habits)

    def _by_id(self, catalog: Catalog, entries: Ranked) -> Ranking:
        scores = entries.factors() if len(self.people) else entries.as_counts().scores.tolist()
        return Ranking(catalog.ids_at(entries.items), scores)

    def _respondent(self, profile: Profile, page: Page, left_out: set[str]) -> tuple[Respondent, Mask]:
        user = Respondent(self.scoring(profile, page.catalog))
        return user, left_after(user.catalog, page.eligible, left_out)[0]

    @cached_property
    def _rating(self) -> RatingScorer:
        if not self.predicts_ratings:
            raise ModelError("This version has no rating model, so it cannot predict ratings.")
        return cast(RatingScorer, self.ranker.scorers[RatingScorer.name])

    @cached_property
    def _queries(self) -> QueryBuilder:
        rating = self._rating if self.predicts_ratings else None
        return QueryBuilder(self.items, self.scale, self.worths, rating, self._best_first)

    @cached_property
    def _habits(self) -> HabitScorer:
        own = self.ranker.scorers.get(HabitScorer.name)
        return own if isinstance(own, HabitScorer) else HabitScorer.untrained(len(self.items))

    @cached_property
    def _best_first(self) -> Ints:
        return np.argsort(-self.people, kind="stable")

    @cached_property
    def _is_popular(self) -> Mask:
        """The tenth of the items that most people chose."""
        return np.argsort(self._best_first) <= len(self.people) // 10

    @cached_property
    def _own_catalog(self) -> Catalog:
        return TrainedItems(self.items, self.categories)

    @cached_property
    def _first_gains(self) -> Floats:
        return questions.best_gains(Respondent(self.scoring(_NOBODY)), np.ones(len(self.items), np.bool_))
