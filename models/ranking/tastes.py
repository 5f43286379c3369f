"""Room for each of a person's tastes, in proportion. By scores alone, the largest would take every place."""

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel, subroutine
from models.data.query import Query
from models.ranking.order import Ranked
from models.scorers.embedding import Embeddings, cosines

_MOST_ITEMS, _DEPTH = 30, 100  # of the history, and of the list
_LEAST_SHARE = 0.1


def in_proportion(query: Query, embeddings: Embeddings, ranked: Ranked) -> Ranked:
    """Entries change places, and each place keeps its score. So scores still never rise.

    An entry from the history itself is there by habit, and belongs to no taste.
    """
    own, (vectors, least) = query.summary, embeddings
    liked = (own.likes >= 1).nonzero()[0]
    is_click = bool(len(liked) and own.is_timed[liked[0]])
    liked = liked[:: 1 if is_click else len(liked) // _MOST_ITEMS + 1][:_MOST_ITEMS]  # or ids would decide
    items = own.items[liked].astype(np.int64)
    order = _shared_out(vectors, items, own.weights[liked], is_click, ranked.items, own.items, least)
    return Ranked(order, ranked.scores)


@kernel
def _shared_out(
    vectors: Floats, liked: Ints, weights: Floats, is_click: bool, items: Ints, seen: Ints, least: float
) -> Ints:
    """A place goes to the best entry, unless another taste is a whole place short of its share."""
    close = (1 + least) / 2  # the cosine of two items that are plainly of one taste
    labels, shares = _tastes(cosines(vectors, liked, liked), weights, is_click, least)
    items, tastes, counts = items.copy(), np.full(len(items), -1), np.zeros(len(shares) + 1)
    if not (labels.any() and shares.any()):
        return items
    for place, row in enumerate(cosines(vectors, items, liked)):
        tastes[place] = labels[row.argmax()] if row.max() >= close and items[place] not in seen else -1
    for place in range(min(_DEPTH, len(items))):
        chosen, shortfall, taken = place, 1 - 1e-6, place + 1 - counts[-1]
        for later in range(place, len(items) if tastes[place] >= 0 else 0):
            taste = tastes[later]
            if taste >= 0 and shares[taste] * taken - counts[taste] > shortfall:
                chosen, shortfall = later, shares[taste] * taken - counts[taste]
        for n in range(chosen, place, -1):
            items[n], items[n - 1] = items[n - 1], items[n]
            tastes[n], tastes[n - 1] = tastes[n - 1], tastes[n]
        counts[tastes[place]] += 1
    return items


@subroutine
def _tastes(alike: Floats, weights: Floats, is_click: bool, least: float) -> tuple[Ints, Floats]:
    """Each item's cluster, and each one's share if it is a taste. One item is none, but for the last click.

    An item joins the earlier cluster with the highest mean cosine, if that is high enough.
    """
    labels, count, total = np.empty(len(alike), np.int64), 0, weights.sum()
    sizes, shares, has_pair = np.zeros(len(alike)), np.zeros(len(alike)), np.zeros(len(alike), np.bool_)
    for item in range(len(labels)):
        means, own, highest = np.zeros(count), count, least / 2
        for other in range(item):
            means[labels[other]] += alike[item, other] / sizes[labels[other]]
        for label in range(count):
            own, highest = (label, means[label]) if means[label] >= highest else (own, highest)
        for other in range(item):
            has_pair[own] |= labels[other] == own and alike[item, other] >= least
        labels[item], sizes[own], count = own, sizes[own] + 1, max(count, own + 1)
        shares[own] += weights[item] / total
    for label in range(count):
        shares[label] *= (has_pair[label] and shares[label] >= _LEAST_SHARE) or (is_click and label == 0)
    return labels, shares
