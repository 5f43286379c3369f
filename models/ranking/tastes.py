"""Room for each of a person's tastes, in proportion. By scores alone, the largest would take every place."""

from typing import Any

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel, subroutine
from models.compute.lanes import dot
from models.data.query import Query
from models.data.summary import OWN
from models.ranking.order import Ranked
from models.scorers.embedding import Embeddings

_MOST_ITEMS, DEPTH = 30, 100  # of the history, and of the list
_LEAST_SHARE = 0.1
_SEEN, _UNSORTED = OWN.index("seen"), -2


def in_proportion(query: Query, embeddings: Embeddings, ranked: Ranked, depth: int = DEPTH) -> Ranked:
    """Calibrates the top of a list to the person's tastes.

    Entries change places, and each place keeps its score. So scores still never rise.

    An entry from the history itself is there by habit, and belongs to no taste. A place depends only on
    those above it.
    """
    if len((own := query.summary).items) < 2:
        return ranked
    history = own.items, own.weights, own.likes, own.own
    return Ranked(_shared_out(*embeddings, history, ranked.items, min(depth, DEPTH)), ranked.scores)


@kernel
def _shared_out(vectors: Floats, least: float, history: tuple[Any, ...], ranked: Ints, depth: int) -> Ints:
    """A place goes to the best entry, unless another taste is a whole place short of its share."""
    (seen, all_weights, likes, own), items = history, ranked.copy()
    places, count = np.empty(len(seen), np.int64), 0
    for at in range(len(seen)):
        places[count], count = at, count + (likes[at] >= 1)
    is_click = count > 0 and own[places[0], _SEEN] > 0
    step = 1 if is_click else count // _MOST_ITEMS + 1  # or ids would decide
    count = min((count + step - 1) // step, _MOST_ITEMS)
    liked, weights = np.empty((count, vectors.shape[1]), np.float32), np.empty(count, np.float32)
    for n in range(count):
        vector, weights[n] = vectors[seen[places[n * step]]], all_weights[places[n * step]]
        scale = 1 / (np.sqrt(dot(vector, vector)) + 1e-12)
        for k in range(len(vector)):
            liked[n, k] = scale * vector[k]
    labels, shares = _tastes(liked, weights, is_click, least)
    tastes, counts = np.full(len(items), _UNSORTED), np.zeros(count + 1)
    close = (1 + least) / 2  # the cosine of two items that are plainly of one taste
    for place in range(min(depth, len(items)) if labels.any() and shares.any() else 0):
        chosen, shortfall, taken, most = place, 1 - 1e-6, place + 1 - counts[-1], 0.0
        for taste in range(count):
            most = max(most, shares[taste] * taken - counts[taste])
        for later in range(place, len(items)):
            if tastes[later] == _UNSORTED:
                vector, tastes[later] = vectors[items[later]], -1
                highest = close * np.sqrt(dot(vector, vector)) + 1e-12
                for n in range(count):
                    product = dot(vector, liked[n])
                    if product > highest:
                        highest, tastes[later] = product, labels[n]
                for item in seen if tastes[later] >= 0 else seen[:0]:
                    tastes[later] = -1 if item == items[later] else tastes[later]
            taste = tastes[later]
            if taste >= 0 and shares[taste] * taken - counts[taste] > shortfall:
                chosen, shortfall = later, shares[taste] * taken - counts[taste]
            if tastes[place] < 0 or shortfall >= most - 1e-9:
                break
        for n in range(chosen, place, -1):
            items[n], items[n - 1] = items[n - 1], items[n]
            tastes[n], tastes[n - 1] = tastes[n - 1], tastes[n]
        counts[tastes[place]] += 1
    return items


@subroutine
def _tastes(liked: Floats, weights: Floats, is_click: bool, least: float) -> tuple[Ints, Floats]:
    """Each item's cluster, and each one's share if it is a taste. One item is none, but for the last click.

    An item joins the earlier cluster with the highest mean cosine, if that is high enough.
    """
    labels, count, total = np.empty(len(liked), np.int64), 0, 0.0
    sizes, shares, has_pair = np.zeros(len(liked)), np.zeros(len(liked)), np.zeros(len(liked))
    alike, means = np.zeros(len(liked)), np.zeros(len(liked))
    for item in range(len(labels)):
        own, highest, total = count, least / 2, total + weights[item]
        for other in range(item):
            alike[other] = dot(liked[item], liked[other])
            means[labels[other]] += alike[other] / sizes[labels[other]]
        for label in range(count):
            own, highest = (label, means[label]) if means[label] >= highest else (own, highest)
            means[label] = 0
        for other in range(item):
            has_pair[own] += labels[other] == own and alike[other] >= least
        labels[item], sizes[own], count = own, sizes[own] + 1, max(count, own + 1)
        shares[own] += weights[item]
    for label in range(count):
        shares[label] /= total
        shares[label] *= (has_pair[label] > 0 and shares[label] >= _LEAST_SHARE) or (is_click and label == 0)
    return labels, shares
