"""Similar items: a cart's neighbours, then what is like it in text, then the most rated."""

from collections.abc import Callable

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.top import best
from models.ranking.order import Order
from models.ranking.ranker import Weights
from models.ranking.scoring import NOTHING, Ranked
from models.scorers.base import UserState
from models.scorers.content import ContentScorer
from models.scorers.neighbours import NeighbourScorer

# Popularity only orders the items that nothing else speaks for.
BY_RATINGS: Weights = {"neighbours": 4.0, "text": 1.5, "popularity": 4e-7}
BY_EVENTS: Weights = {**BY_RATINGS, "related_last": 2.0, "cosine_last": 2.0, "title_last": 2.0}
FOR_NEW_ITEMS: Weights = {"neighbours": 1.5, "text": 6.0, "popularity": 4e-7}

_REFINED, _REFINEMENT = 50, 0.25


def similar_order(
    cart: UserState,
    rows: Ints,
    weights: Weights,
    eligible: Mask,
    left_out: Ints,
    liking: Callable[[Ints], Floats] | None,
) -> Order:
    """`rows` are the cart's. `liking` gives a person's own scores, which add up to a quarter."""
    order = Order(cart, weights, eligible, left_out, others=_new_items(cart, rows, weights, left_out))
    if liking is None or len((head := order.page(_REFINED)).items) < 2:
        return order
    ranks = np.argsort(np.argsort(liking(head.items), kind="stable")) / (len(head.items) - 1)
    scores = (head.scores + _REFINEMENT * np.abs(head.scores) * ranks + 1e-6 * ranks).astype(np.float32)
    others = order.others.part(np.flatnonzero(~np.isin(order.others.items, head.items)))
    return Order(
        cart, weights, eligible, left_out, Ranked(head.items, scores).part(best(scores, _REFINED)), others
    )


def _new_items(cart: UserState, rows: Ints, weights: Weights, left_out: Ints) -> Ranked:
    """A new item is as similar as the trained items that it lies among, plus its text's likeness."""
    if (placed := cart.catalog.news.placed) is None or not len(cart.voters):
        return NOTHING
    scores = cart.prepared(cart.scorer(NeighbourScorer)).copy()
    scores[cart.voters] = 1
    scores = weights["neighbours"] * scores + weights["text"] * cart.prepared(cart.scorer(ContentScorer))
    found = placed.confidence**0.5 * (placed.near @ scores)
    terms = cart.scorer(ContentScorer).index.mean_of(rows, np.ones(len(rows), np.float32))[0]
    own, places = cart.catalog.news.placed_at(rows)
    terms += placed.terms[places[rows[own] >= len(scores)]].sum(axis=0) / len(rows)
    found += (weights["neighbours"] + weights["text"]) * (placed.terms @ terms)
    kept = np.flatnonzero((found > 0) & ~np.isin(placed.rows, left_out))
    return Ranked(placed.rows[kept], found[kept].astype(np.float32))
