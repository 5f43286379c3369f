"""Ranking segments, such as authors or brands, by how much more than usual they draw a person.

A segment's share of the person's list and of their history is set against its share of the catalogue and of
all people's choices. So one that is merely large gains nothing, and a small one needs more than one item.
"""

from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, normalised
from models.data.query import Query
from models.ranking.order import Order, Ranked

_LEADING = 200  # entries of the person's list
_OF_HISTORY = 0.5
_OF_POPULARITY = 0.5, 0.9  # in the usual share, without and with a history. A stranger has nothing else
_PSEUDO_ITEMS, _LEAST_CATALOGUE = 5, 500  # that shrink a small segment's ratio toward 1
_FULL = 5  # a segment with fewer products left makes a poor row, and is marked down


class Segments(NamedTuple):
    """Which rows are in which segments.

    A row of the catalogue has an entry for each segment that it is in. They are numbered from 0.
    """

    rows: Ints
    numbers: Ints

    def sums(self, of_rows: Floats) -> Floats:
        return np.bincount(self.numbers, of_rows[self.rows]).astype(np.float64)

    def mask(self, number: int, row_count: int) -> Mask:
        found = np.zeros(row_count, np.bool_)
        found[self.rows[self.numbers == number]] = True
        return found


def rank_segments(segments: Segments, order: Order, query: Query, people: Ints) -> Ranked:
    """The numbers of the segments that have an item left, the best first, with logs of their scores."""
    leading, own, count = order.page(_LEADING), query.summary, len(order.left)
    if not (len(leading.items) and len(segments.rows)):
        return Ranked(leading.items[:0], leading.scores[:0])
    attention, shares = np.zeros(count), np.exp(leading.scores - leading.scores.max())
    attention[leading.items] = shares / shares.sum()
    popularity = _OF_POPULARITY[0]
    if (liking := np.maximum(own.weights, 0) * (own.likes >= 1)).any():
        attention, popularity = attention * (1 - _OF_HISTORY), _OF_POPULARITY[1]
        attention[own.items] += _OF_HISTORY * liking / liking.sum()
    even, chosen = _of_catalogue(order.left, query, people)
    everyones = normalised((1 - popularity) * even / even.sum() + popularity * chosen / max(chosen.sum(), 1))
    observed, usual = segments.sums(attention), segments.sums(everyones)
    numbers = np.flatnonzero(usual)
    numbers = numbers[np.argsort(-usual[numbers], kind="stable")]
    sizes, extra = segments.sums(even)[numbers], _PSEUDO_ITEMS / max(even.sum(), _LEAST_CATALOGUE)
    observed, ratios = observed[numbers], (observed[numbers] + extra) / (usual[numbers] + extra)
    # The Poisson deviance, which chance makes no larger for a large segment than for a small one.
    gains = ((observed + extra) * np.log(ratios) - observed + usual[numbers]) * np.minimum(sizes / _FULL, 1)
    logs = np.where(ratios > 1, gains, observed / usual[numbers] - 1)
    return Ranked(numbers, logs.round(9)).best()


def _of_catalogue(left: Mask, query: Query, people: Ints) -> tuple[Floats, Floats]:
    """For each row that is left, its part of a product and of that one's people. Members share them."""
    even, chosen = left.astype(np.float64), np.zeros(len(left))
    chosen[: len(people)] = people
    if (products := query.catalog.products) is not None:
        even /= np.maximum(np.bincount(products.labels, even), 1)[products.labels]
        chosen = chosen[products.sources]
    return even, chosen * even
