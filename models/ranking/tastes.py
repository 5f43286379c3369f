"""Room for each of a person's tastes, in proportion. By scores alone, the largest would take every place."""

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.data.query import Query
from models.ranking.order import Ranked
from models.scorers.embedding import Embeddings

_MOST_ITEMS, _DEPTH = 30, 100  # of the history, and of the list
_LEAST_SHARE = 0.1
_APART = 0.5  # two tastes have a lower cosine than this share of what makes two items alike


def in_proportion(query: Query, embeddings: Embeddings, ranked: Ranked) -> Ranked:
    """Entries change places, and each place keeps its score. So scores still never rise."""
    own = query.summary
    if len(liked := np.flatnonzero(own.likes >= 1)[:_MOST_ITEMS]) < 2:
        return ranked
    vectors, least = embeddings.directions(own.items[liked]), embeddings.least_cosine
    tastes = _clusters(alike := vectors @ vectors.T, _APART * least)
    close = (1 + least) / 2  # of two items that are plainly of one taste
    shares = np.bincount(tastes, own.weights[liked]) / own.weights[liked].sum()
    # One item is no taste yet, unless it is the latest click.
    has_twin = ((alike >= least) & (tastes == tastes[:, None])).sum(axis=1) > 1
    is_taste = (np.bincount(tastes, has_twin) > 0) & (shares >= _LEAST_SHARE)
    is_taste[tastes[0]] |= own.own[liked[0], 0] > 0
    if len(shares) < 2 or not is_taste.any():
        return ranked
    cosines = embeddings.directions(ranked.items) @ vectors.T
    served = np.where(cosines.max(axis=1) >= close, tastes[cosines.argmax(axis=1)], -1)
    return Ranked(ranked.items[_share_out(served, shares * is_taste, _DEPTH)], ranked.scores)


@kernel
def _clusters(cosines: Floats, least: float) -> Ints:
    """Each item joins the earlier cluster with the highest mean cosine, if that is high enough."""
    labels, count = np.empty(len(cosines), np.int64), 0
    for item in range(len(labels)):
        sums, sizes = np.zeros(count), np.zeros(count)
        for other in range(item):
            sums[labels[other]] += cosines[item, other]
            sizes[labels[other]] += 1
        labels[item], highest = count, least
        for label in range(count):
            if sums[label] / sizes[label] >= highest:
                labels[item], highest = label, sums[label] / sizes[label]
        count += labels[item] == count
    return labels


@kernel
def _share_out(tastes: Ints, shares: Floats, depth: int) -> Ints:
    """The new order. A place goes to the best entry, unless a taste is a whole place short of its share."""
    order, counts = np.arange(len(tastes)), np.zeros(len(shares) + 1)
    for place in range(min(depth, len(order))):
        chosen, shortfall, taken = place, 1 - 1e-6, place + 1 - counts[-1]
        for later in range(place, len(order) if tastes[order[place]] >= 0 else 0):
            taste = tastes[order[later]]
            if taste >= 0 and shares[taste] * taken - counts[taste] > shortfall:
                chosen, shortfall = later, shares[taste] * taken - counts[taste]
        for later in range(chosen, place, -1):
            order[later], order[later - 1] = order[later - 1], order[later]
        counts[tastes[order[place]]] += 1
    return order


def warm_up() -> None:
    """Only a history with several tastes reaches these kernels."""
    _share_out(_clusters(np.ones((1, 1), np.float32), 0.0), np.ones(1), 1)
