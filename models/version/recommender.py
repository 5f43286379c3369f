"""A model version, and all that it can be asked, by item id."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple, Self, TypeAlias, cast

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask
from models.compute.cohort import next_stage
from models.compute.errors import ModelError
from models.data.catalog import NOTHING_LIVE, Catalog, TrainedItems
from models.data.categories import Categories
from models.data.history import History
from models.data.interactions import Interactions
from models.data.products import NO_POOLS, Pools
from models.data.profile import Events, Profile
from models.data.purchases import Purchases
from models.data.query import Matches, Query, Relation
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from models.ranking import tastes
from models.ranking.candidates import without
from models.ranking.onboarding import Strategy, grids, questions, strategies
from models.ranking.onboarding.respondent import Respondent
from models.ranking.order import Order, Ranked
from models.ranking.pipeline import Outcome, Scoring, likeness, rank, refined
from models.ranking.products import (
    Reading,
    as_asked,
    left_after,
    order_of,
    size_of,
    source_ids,
    sources_at,
    to_ask,
    with_members,
)
from models.ranking.ranker import SOURCES, Ranker
from models.ranking.rules import NO_RULES, Rules, ruled_page
from models.ranking.search import by_relevance
from models.ranking.segments import Segments, rank_segments
from models.ratings.model import Predictions, RatingModel
from models.scorers.baskets.habits import HabitScorer
from models.scorers.onboarding import InterestScorer
from models.scorers.rating import CategoriesOf, RatingScorer
from models.version.explaining import Explaining, why_similar, with_pins
from models.version.predictions import informed
from models.version.record import Record
from models.version.replies import BoughtAgain, Found, Ranking, Recommendations, Why
from models.version.restocking import Restocking

_NOBODY = Profile()
_MOST_NEW_IN_HISTORY = 20
_WELL_KNOWN, _PICKED_CATEGORIES = 30, 3
_OF_TIERS: tuple[Why, ...] = ("partial_match", "match", "exact_match")
_PLENTY = 3  # times the length of a list
_WORTH_ASKING = 0.1  # of what a new user's first answer teaches


class _Personal(NamedTuple):
    """A person's order of the catalogue, before any rule."""

    profile: Profile
    page: "Page"
    scoring: Scoring
    outcome: Outcome
    order: Order
    reading: Reading | None

    def narrowed_to(self, page: "Page") -> Self | None:
        """For another list, if this order has all that it may hold, and plenty of that is shortlisted."""
        own = self.page
        if (own.grouped, own.in_order) != (page.grouped, page.in_order):
            return None
        if own.eligible is page.eligible or np.array_equal(own.eligible, page.eligible):
            return self
        order = replace(self.order, left=self.order.left & page.eligible)
        shortlisted = np.count_nonzero(without(order.left, page.rules.taken).take(order.head.items))
        if shortlisted < _PLENTY * (page.offset + page.n) or (page.eligible > own.eligible).any():
            return None
        return self._replace(order=order)


Worked: TypeAlias = list[_Personal]


@dataclass
class Page:
    """Which part of a list is wanted. `eligible` has an entry for each row of the catalogue."""

    eligible: Mask
    n: int = 10
    offset: int = 0
    rules: Rules = NO_RULES
    catalog: Catalog | None = None  # by default, just the version's items
    may_name: Callable[[str], bool] | None = bool  # whether an item may be a reason; None for no reasons
    grouped: bool = True  # whether a product is listed only once
    in_order: bool = True  # whether a personal list has only the next volume of a series
    worked: Worked | None = None  # shared by the lists of one web page, so that a person is ranked once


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
            found = informed(self.ranker.scorers, catalog.live, posterior, catalog.positions(item_ids), found)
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
        """The person's best first. Each has its number, its score, its rows, and this page of its items."""
        # As on a web page, the order must not depend on the length of a list.
        own = self._personal(profile, replace(page, worked=[]) if page.worked is None else page)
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
        order = by_relevance(scoring, self.people, _own_rows(catalog, profile), grouped=page.grouped)
        entries = self._entries(order, page, catalog)
        why = [_OF_TIERS[each] for each in text.tiers[text.rows.searchsorted(entries.items)].tolist()]
        why, left = with_pins(why, entries.items, page.rules), page.rules.applied_to(order).left
        return Found(catalog.ids_at(entries.items), entries.factors(), why, rows=left)

    def listed(self, items: Sequence[str], page: Page) -> Ranking:
        """These products in this order. If an item is not eligible, another of its group stands for it."""
        catalog = page.catalog or self._own_catalog
        rows, products = catalog.positions(items), catalog.products if page.grouped else None
        ranked = Ranked(rows, -np.log1p(np.arange(len(rows)))).part(rows >= 0)
        firsts = ranked if products is None else ranked.part(products.distinct(ranked.items))
        entries = self._entries(order_of(firsts, page.eligible, products, ranked.items), page, catalog)
        why = with_pins(["seen_before"] * len(entries.items), entries.items, page.rules)
        return Ranking(catalog.ids_at(entries.items), entries.factors(), why)

    def similar(
        self, cart: Sequence[str], page: Page, profile: Profile = _NOBODY, relation: Relation = "similar"
    ) -> Ranking:
        """What stands so to these items. A profile reorders the first a little, and leaves its items out."""
        scoring = self.scoring(Profile(picks=dict.fromkeys(cart, True)), page.catalog, relation)
        catalog = scoring.query.catalog
        outcome, left = self._ranked(scoring, page, page.eligible, {*cart, *profile.known})
        order = outcome.order
        if (profile.size or profile.interests) and len(order.head.items) > 1:
            order = refined(order, self._scoring_on(profile, page), is_relative=relation == "similar")
        order = with_members(order, catalog, left, _own_rows(catalog, profile), grouped=page.grouped)
        entries = self._entries(order, page, catalog)
        found = self._by_id(catalog, entries)
        found.why = why_similar(scoring, outcome, entries, page.rules)
        return found

    def buy_again(self, profile: Profile, page: Page) -> BoughtAgain:
        """The eligible products that the person has bought, the likeliest to be bought again first."""
        catalog = page.catalog or self._own_catalog
        restocking = Restocking(self._habits, catalog, profile, grouped=page.grouped)
        return restocking.described(self._entries(restocking.order(page.eligible), page, catalog), page.rules)

    def likeness(self, catalog: Catalog, rows: Ints) -> Floats:
        if catalog.products is None:
            return likeness(self.ranker, catalog, rows)
        sources, inverse = np.unique(catalog.products.sources[rows], return_inverse=True)
        alike: Floats = likeness(self.ranker, catalog, sources)[inverse][:, inverse]
        alike[inverse[:, None] == inverse] = 1
        return alike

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
        """Where a person becomes a query."""
        catalog, scale, worths = catalog or self._own_catalog, self.scale, self.worths
        has_repeats = profile.may_buy_again
        if catalog.products is not None:
            profile = profile.renamed(source_ids(catalog, profile.items))
        least_liked, most_disliked = (scale.least_liked, scale.most_disliked) if scale else (-np.inf, -np.inf)
        profile, interests = profile.without_regrets(most_disliked), set(profile.interests)
        count = len(self.people)
        if not count:  # the categories of picked items are all that they can tell
            picked = (item for item in profile.picked if profile.rated.get(item, least_liked) >= least_liked)
            counts = Counter(name for item in picked for name in sorted(catalog.categories_of(item)))
            interests.update(dict(counts.most_common(_PICKED_CATEGORIES)))
        met = profile.met(least_liked) if len(catalog.new_rows) or catalog.live.placed else []
        new = [item for item in met if item not in self.items][:_MOST_NEW_IN_HISTORY]
        nearest = catalog.live.nearest(catalog.rows_of(new)) if new and not relation else []
        if relation == "complements":  # a new item goes with what the nearest trained one does
            nearest = [(row, 1.0) for row in catalog.live.closest(catalog.rows_of(new))[1].tolist()]
        near = {self.items.ids[row]: weight for row, weight in nearest}
        timed_above = most_disliked if worths.orders_ratings else np.inf
        rows = Interactions.of_profile(profile, (self.items, worths.type_names), timed_above, near)
        leniency, bought = 0.0, None
        has_answers = self.predicts_ratings and profile.answers
        if has_answers and (history := History.of(profile, self.items)).asked.any():
            leniency = self._rating.leniency(history, self._best_first[:_WELL_KNOWN])
        if has_repeats:
            own = Events.of(profile.bought).in_baskets()
            bought = Purchases.of_person(self.items.positions(own.items, np.int32), own.times, profile.at)
        whole = rows, worths.weigh(rows, scale, leniency), rows.starts[:1], rows.starts[1:], count, catalog
        told = tuple(sorted(interests)), catalog.rows_of(met) if met else NO_ROWS
        query = Query(*whole, *told, relation, bought, [profile.traits] if profile.traits else (), text)
        return Scoring(self.ranker, query, self._best_first)

    def _browse(self, profile: Profile, page: Page) -> Found:
        """The ordinary list, and after it what that leaves out."""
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
        earlier = (
            each
            for each in page.worked or ()
            if each.profile is profile and each.page.catalog is page.catalog
        )
        return next((each.scoring for each in earlier), None) or self.scoring(profile, page.catalog)

    def _personal(self, profile: Profile, page: Page) -> _Personal:
        scoring = self._scoring_on(profile, page)
        for each in page.worked or ():
            if each.scoring is scoring and (narrowed := each.narrowed_to(page)):
                return narrowed
        catalog, eligible, reading = scoring.query.catalog, page.eligible, None
        if page.in_order and catalog.series is not None:
            reading = Reading.of(catalog.series, catalog, profile, self.scale)
            eligible = eligible & reading.offered
        outcome, left = self._ranked(scoring, page, eligible, profile.known)
        next_stage()
        order = with_members(outcome.order, catalog, left, _own_rows(catalog, profile), grouped=page.grouped)
        if reading:
            order = reading.continued(order, catalog.products)
        if page.worked is None:
            return _Personal(profile, page, scoring, outcome, order, reading)
        # Without the list itself, which would make a cycle and keep a replaced version alive.
        page.worked.append(_Personal(profile, replace(page, worked=None), scoring, outcome, order, reading))
        return page.worked[-1]

    def _described(self, personal: _Personal, order: Order, page: Page) -> Recommendations:
        profile, _, scoring, outcome, _, reading = personal
        query, catalog = scoring.query, scoring.query.catalog
        entries = self._entries(order, page, catalog)
        found = self._by_id(catalog, entries)
        ratings = self._predicted_ratings(query, sources_at(catalog, entries.items))
        known_of_items = self.scale, self.items.ids, self._is_popular
        explaining = Explaining(scoring, profile, entries.items, found.items, ratings, *known_of_items)
        why, because, interests = explaining.of(outcome, page.may_name, reading, self._habits, page.rules)
        is_personal = query.summary.is_personal or any(len(catalog.rows_in([own])) for own in query.interests)
        is_personal = is_personal or bool(reading and reading.after)
        return Recommendations(
            found.items,
            found.scores,
            why,
            ratings=ratings,
            because=because,
            interests=interests,
            is_personal=is_personal,
        )

    def _ranked(
        self, scoring: Scoring, page: Page, eligible: Mask, had: Collection[str]
    ) -> tuple[Outcome, Mask]:
        """The sources in order, and the rows that may be shown for them."""
        catalog = scoring.query.catalog
        left, known = left_after(catalog, eligible, had)
        if (products := catalog.products) is not None:
            return rank(scoring, products.sources_of(left), known), left
        depth = page.offset + page.n if page.rules is NO_RULES and page.worked is None else tastes.DEPTH
        return rank(scoring, left, known, depth), left

    def _respondent(self, profile: Profile, page: Page, left_out: set[str]) -> tuple[Respondent, Mask]:
        user = Respondent(self.scoring(profile, page.catalog))
        return user, left_after(user.catalog, page.eligible, left_out)[0]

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


def _own_rows(catalog: Catalog, profile: Profile) -> Ints:
    """The members of groups that the person had, the latest first."""
    return NO_ROWS if catalog.products is None else catalog.positions(profile.items[::-1])
