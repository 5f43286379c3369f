"""query → candidates → features → ranker → tastes → order. Then come `rules.py` and `reasons.py`.

A list's score is the log of the share of the person's attention that the item is expected to get. That puts
trained items, whose scores come from the ranker, on one scale with new ones, whose shares come from their
texts and first events.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, between
from models.data.catalog import Catalog
from models.data.query import Query
from models.ranking.candidates import shortlist
from models.ranking.order import NOTHING, Order, Ranked, Tail, joined
from models.ranking.ranker import Ranker, mix_of
from models.ranking.tastes import in_proportion

# The best so many trained items are taken to get this share of the attention that all trained items get.
_LEADING, _LEADING_SHARE = 50, 0.3
_LEAST_TRAINED_SHARE = 0.02
_UNSEEN = math.log(1e-7)  # the share of a new item that has no text, no event and no rating
_LIGHT_FILTER = 0.8  # one that leaves so many of the trained items hardly changes which of them lead
_OF_KIND = 0.5  # two items that are only of one kind are so much alike


@dataclass(frozen=True, eq=False)
class Scoring:
    """The ranker's work for one request."""

    ranker: Ranker
    query: Query
    best_first: Ints  # the trained items, by popularity

    @cached_property
    def mix(self) -> Floats:
        return mix_of(self.query)

    def features(self, items: Ints) -> Floats:
        """[feature, item]"""
        if not len(items):
            return np.zeros((len(self.ranker.features), 0), np.float32)
        return self.ranker.describe(self.ranker.in_use(self.mix), self.query, items[None])[:, 0]

    def scores(self, features: Floats) -> Floats:
        linear, residual, _ = self.ranker.score(self.mix, features)
        return linear + residual

    def candidates(self, eligible: Mask) -> Ints:
        found = shortlist(self.ranker.in_use(self.mix), self.query, eligible, self.best_first)[0]
        return np.sort(found[found >= 0]).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Outcome:
    order: Order
    items: Ints  # the shortlist, in ascending order
    features: Floats  # [feature, item of the shortlist]


def rank(scoring: Scoring, left: Mask, known: Ints) -> Outcome:
    """`left` is what the list may hold, and `known` what the person's own history keeps out of it."""
    ranker, query, mix, count = scoring.ranker, scoring.query, scoring.mix, len(scoring.best_first)
    new, taken = _new_items(scoring, left)
    items = leading = scoring.candidates(left)
    has_new = len(new.items) and not query.is_cart
    if has_new and np.count_nonzero(left[:count]) + len(known) < _LIGHT_FILTER * count:
        # Shares are of all items, or a filter would make a poor trained item look as good as the best.
        unfiltered = np.ones_like(left)
        unfiltered[known] = False
        leading = np.union1d(items, scoring.candidates(unfiltered))
    features = scoring.features(leading)
    linear, residual, _ = ranker.score(mix, features)
    scores, level = linear + residual, 0.0
    if len(scores) and not query.is_cart:
        share = _LEADING_SHARE * max(1 - taken, _LEAST_TRAINED_SHARE)
        level = float(np.logaddexp.reduce(np.sort(scores)[-_LEADING:])) - math.log(share)
    own = slice(None) if leading is items else leading.searchsorted(items)
    head = Ranked(items, scores[own] - level).best()
    ceiling = head.scores[-1] if len(items) else math.inf
    if ranker.embeddings and not query.is_cart:
        head = in_proportion(query, ranker.embeddings, head)

    def of_tail(rows: Ints) -> Floats:
        """By the weights alone, and bent so that none reaches the shortlist's last."""
        if rows[0] < count:
            found: Floats = mix @ ranker.table @ scoring.features(rows)
            found = found.astype(np.float64).round(4) + np.mean(residual) - level  # or ties would split
        else:
            found = ranker.of_new_items(mix, query, rows) + _UNSEEN * (count > 0)
        bent: Floats = -np.logaddexp(-found, -ceiling)
        return bent

    if len(new.items):  # an item that is trained but young has both scores, and keeps the higher
        head = joined(head, new).best()
        head = head.part(np.sort(np.unique(head.items, return_index=True)[1]))
    tail = Tail((scoring.best_first, query.catalog.new_rows), of_tail, ceiling)
    return Outcome(Order(left, head, tail), items, features[:, own])


def likeness(ranker: Ranker, catalog: Catalog, rows: Ints) -> Floats:
    """[row, row], from 0 to 1 for two of a series. Without a model, it goes by their categories."""
    if (embeddings := ranker.embeddings) is None:
        kinds = [frozenset(catalog.categories_of(item)) for item in catalog.ids_at(rows)]
        return np.array([[_OF_KIND * (bool(own) and own == other) for other in kinds] for own in kinds])
    is_trained = rows < len(embeddings.vectors)
    vectors = embeddings.directions(rows * is_trained) * is_trained[:, None]
    if (placed := catalog.live.placed) is not None:
        new, places = catalog.live.placed_at(rows)
        vectors[new] = placed.vectors[places]
    alike = _OF_KIND * between(vectors @ vectors.T, 0.7, 1.0)
    for some, found in filter(None, (each.likeness(catalog, rows) for each in ranker.scorers.values())):
        alike[some[:, None], some] = np.maximum(alike[some[:, None], some], found)
    return alike


def _new_items(scoring: Scoring, left: Mask) -> tuple[Ranked, float]:
    """Those of which something is known, and the share that they have taken from the trained items."""
    ranker, query = scoring.ranker, scoring.query
    if not (found := list(filter(None, (each.shares(query) for each in ranker.scorers.values())))):
        return NOTHING, 0.0
    rows, places = np.unique(np.concatenate([each.rows for each in found]), return_inverse=True)
    sums = np.bincount(places, np.concatenate([each.shares for each in found])) * left[rows]
    rows, logs = rows[sums > 0], np.log(sums[sums > 0])
    logs += ranker.of_new_items(scoring.mix, query, rows, only_fixed=True) if query.interests else 0
    return Ranked(rows, logs), sum(each.taken for each in found) if len(rows) else 0.0
