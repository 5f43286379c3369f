"""From a profile, which names items by id, to the query that a version's scorers read."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from models.compute.arrays import NO_ROWS, Ints
from models.data.catalog import Catalog
from models.data.history import History
from models.data.interactions import Interactions
from models.data.profile import Events, Profile
from models.data.purchases import Purchases
from models.data.query import Matches, Query, Relation
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from models.ranking.products import (
    source_ids,
)
from models.scorers.rating import RatingScorer

_MOST_NEW_IN_HISTORY = 20
_WELL_KNOWN, _PICKED_CATEGORIES = 30, 3


@dataclass(frozen=True, eq=False)
class QueryBuilder:
    """The parts of a version that this takes."""

    items: Vocabulary
    scale: Scale | None
    worths: Worths
    rating: RatingScorer | None
    best_first: Ints

    def build(
        self, profile: Profile, catalog: Catalog, relation: Relation | None, text: Matches | None
    ) -> Query:
        scale, worths, count = self.scale, self.worths, len(self.best_first)
        has_repeats = profile.may_buy_again
        if catalog.products is not None:
            profile = profile.renamed(source_ids(catalog, profile.items))
        least_liked, most_disliked = (scale.least_liked, scale.most_disliked) if scale else (-np.inf, -np.inf)
        profile, interests = profile.without_disliked_events(most_disliked), set(profile.interests)
        if not count:  # before the first version, the categories of picked items are all that they can tell
            interests.update(_picked_categories(profile, catalog, least_liked))
        positives = profile.positives(least_liked) if len(catalog.new_rows) or catalog.live.new_items else []
        near = self._near_new_items(positives, catalog, relation) if positives else {}
        timed_above = most_disliked if worths.orders_ratings else np.inf
        rows = Interactions.of_profile(profile, (self.items, worths.type_names), timed_above, near)
        leniency, bought = 0.0, None
        if self.rating and profile.answers and (history := History.of(profile, self.items)).asked.any():
            leniency = self.rating.leniency(history, self.best_first[:_WELL_KNOWN])
        if has_repeats:
            own = Events.of(profile.bought).in_baskets()
            bought = Purchases.of_person(self.items.positions(own.items, np.int32), own.times, profile.at)
        whole = rows, worths.weigh(rows, scale, leniency), rows.starts[:1], rows.starts[1:], count, catalog
        told = tuple(sorted(interests)), catalog.rows_of(positives) if positives else NO_ROWS
        return Query(*whole, *told, relation, bought, [profile.traits] if profile.traits else (), text)

    def _near_new_items(
        self, history: list[str], catalog: Catalog, relation: Relation | None
    ) -> dict[str, float]:
        """The trained items that stand in for the history's new ones, with their weights."""
        new = [item for item in history if item not in self.items][:_MOST_NEW_IN_HISTORY]
        nearest = catalog.live.nearest(catalog.rows_of(new)) if new and not relation else []
        if relation == "complements":  # a new item goes with what the nearest trained one does
            nearest = [(row, 1.0) for row in catalog.live.closest(catalog.rows_of(new))[1].tolist()]
        return {self.items.ids[row]: weight for row, weight in nearest}


def _picked_categories(profile: Profile, catalog: Catalog, least_liked: float) -> list[str]:
    picked = (item for item in profile.picked if profile.rated.get(item, least_liked) >= least_liked)
    counts = Counter(name for item in picked for name in sorted(catalog.categories_of(item)))
    return [name for name, _ in counts.most_common(_PICKED_CATEGORIES)]
