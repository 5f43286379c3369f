"""Predicted ratings, with what a server has learned of new items since the training."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from models.compute.arrays import Floats, Ints, find_sorted
from models.data.biases import DAMPING
from models.data.catalog import NOTHING_LIVE, LiveData
from models.data.query import Query
from models.ratings.anchored import tilted
from models.ratings.model import Posterior
from models.scorers.base import Scorer
from models.scorers.content.scorer import ContentScorer
from models.scorers.live import LiveScorer
from models.scorers.rating import RatingScorer


def mean_ratings(scorers: Mapping[str, Scorer], query: Query, rows: Ints) -> Sequence[float | None]:
    """The predicted ratings that a list shows."""
    if (scorer := cast("RatingScorer | None", scorers.get(RatingScorer.name))) is None:
        return [None] * len(rows)
    found = scorer.distributions(query, rows)
    if query.catalog.live is not NOTHING_LIVE:
        found = with_live_data(scorers, query.catalog.live, query.shared(scorer.posterior), rows, found)
    # Rounded, since the last digits would depend on what else is on the page.
    return [round(mean * 1e9) / 1e9 for mean in found.dot(scorer.model.scale.values).tolist()]


def with_live_data(
    scorers: Mapping[str, Scorer], live: LiveData, posterior: Posterior, rows: Ints, probabilities: Floats
) -> Floats:
    """A new item's prediction moves toward those of its neighbours in text, and then its first ratings."""
    model, shifts = cast(RatingScorer, scorers[RatingScorer.name]).model, np.zeros(len(rows))
    (own, places), values = live.find_new_items(rows), model.scale.values
    if live.new_items is not None and (is_new := rows[own] >= model.item_count).any():
        own, new_items = own[is_new], live.new_items.part(places[is_new])
        neighbours = np.unique(new_items.near.indices).astype(np.int64)
        theirs = np.zeros(new_items.near.shape[1])
        theirs[neighbours] = posterior.probabilities(neighbours) @ values
        trust = cast(ContentScorer, scorers[ContentScorer.name]).rating_trust[1 * new_items.by_sentences]
        shifts[own] = trust * new_items.confidence * (new_items.near @ theirs - probabilities[own] @ values)
    own, places = find_sorted(rows, live.ratings.rows)
    if len(own):
        counts, sums = live.ratings.counts[places], live.ratings.sums[places]
        offsets = sums - counts * cast(LiveScorer, scorers[LiveScorer.name]).mean_rating
        shifts[own] = (DAMPING * shifts[own] + offsets) / (counts + DAMPING)
    if len(moved := np.flatnonzero(shifts)):
        probabilities = probabilities.astype(np.float64)
        probabilities[moved] = tilted(probabilities[moved], values, shifts[moved])
    return probabilities
