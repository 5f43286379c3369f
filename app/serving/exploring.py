"""The share of questions that goes to items newer than the model, so that they get their first ratings."""

from itertools import islice

import numpy as np

from app.serving.index import CatalogIndex, Filters
from models.data.profile import Profile
from models.recommender import Recommender
from models.selection.ranking import Ranking

_DRAWN_PER_PLACE = 4
_LEAST_WEIGHT = 0.1  # so that an item that nobody is expected to like still has its turn


def with_new_items(
    ranking: Ranking,
    n: int,
    share: float,
    model: Recommender,
    catalog: CatalogIndex,
    profile: Profile,
    filters: Filters,
) -> Ranking:
    """At most n questions. Each place goes to a new item with the chance `share`, while there are any."""
    random = np.random.default_rng()
    # Evenly spaced from a random start, so that a batch is within one question of its share.
    places = np.flatnonzero(np.diff(np.floor(random.random() + share * np.arange(n + 1)))).tolist()
    if not places:
        return ranking
    drawn = list(islice(catalog.shuffled_newcomers(filters, random), _DRAWN_PER_PLACE * len(places)))
    if not drawn:
        return ranking
    chances = model.predict(profile, drawn, catalog.categories_of).probabilities
    weights = chances @ model.scale.liked(model.scale.values) + _LEAST_WEIGHT
    order = np.argsort(random.exponential(size=len(drawn)) / weights)  # a weighted draw without replacement

    items, scores = list(ranking.items), list(ranking.scores)
    for place, chosen in zip(places, order.tolist(), strict=False):
        items.insert(place, drawn[chosen])
        # Its neighbour's score, so that the scores keep their order.
        scores.insert(place, scores[place] if place < len(scores) else min([0.0, *scores]))
    return Ranking(items[:n], scores[:n])
