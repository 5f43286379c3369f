"""query → candidates → features → ranker → tastes → order. Then come `rules.py` and `reasons.py`.

A list's score is the log of the share of the person's attention that the item is expected to get. That puts
trained items, whose scores come from the ranker, on one scale with new ones, whose shares come from their
texts and first events.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.cohort import next_stage
from models.compute.jit import kernel
from models.compute.top import move_best_first
from models.data.catalog import NOTHING_LIVE
from models.data.query import Query
from models.data.summary import CONTEXT
from models.ranking.candidates import shortlist, without
from models.ranking.order import NOTHING, Order, Ranked, Tail, joined
from models.ranking.ranker import Ranker, mix_of
from models.ranking.tastes import DEPTH, in_proportion
from models.scorers.base import SHORTLIST

# The best so many trained items are taken to get this share of the attention that all trained items get.
_LEADING, _LEADING_SHARE = 50, 0.3
_LEAST_TRAINED_SHARE = 0.02
_UNSEEN = math.log(1e-7)  # the share of a new item that has no text, no event and no rating
_LIGHT_FILTER = 0.8  # one that leaves so many of the trained items hardly changes which of them lead
_REPEAT_SHARE = CONTEXT.index("repeat_share")
_REFINED, _REFINEMENT = 50, 0.25


class Scoring:
    """The ranker's work for one request. `best_first` has the trained items, by popularity."""

    def __init__(self, ranker: Ranker, query: Query, best_first: Ints) -> None:
        self.ranker, self.query, self.best_first = ranker, query, best_first
        self.mix = mix_of(query)
        self.scorers = ranker.in_use(self.mix, query)

    def features(self, items: Ints) -> Floats:
        """[feature, item]"""
        rows = np.asarray(items, np.int32)[None]
        return self.ranker.describe(self.scorers if len(items) else (), self.query, rows)[:, 0]

    def scores(self, features: Floats) -> Floats:
        return self.ranker.score(self.mix, features)[0]

    def candidates(self, eligible: Mask) -> Ints:
        trained = eligible[: len(self.best_first)]
        # To propose so few, scorers would pass all the others.
        if self.query.text is not None and np.count_nonzero(trained) <= SHORTLIST:
            return np.flatnonzero(trained).astype(np.int32)
        found: Ints = shortlist(self.scorers, self.query, eligible, self.best_first)[0]
        return found if found[-1] >= 0 else found[found >= 0]


class Outcome(NamedTuple):
    """What `rank` gives: the order, and the features from which reasons are found."""

    order: Order
    items: Ints  # the shortlist, and perhaps others after it
    features: Floats  # [feature, one of those]


def rank(scoring: Scoring, left: Mask, known: Ints, depth: int = DEPTH, *, of_all: bool = False) -> Outcome:
    """Orders the catalogue for one request.

    `left` is what the list may hold, and `known` what the person's own history keeps out of it.

    Tastes share out the first places, as far as `depth`. With `of_all`, a score is a share of all the
    person's attention, however little is left.
    """
    ranker, query, mix, count = scoring.ranker, scoring.query, scoring.mix, len(scoring.best_first)
    next_stage()
    new, taken = _new_items(scoring, left)
    items = leading = scoring.candidates(left)
    is_absolute = len(items) and (of_all or (len(new.items) and not query.relation))
    if is_absolute and np.count_nonzero(left[:count]) + np.count_nonzero(known >= 0) < _LIGHT_FILTER * count:
        # Shares are of all items, or a filter would make a poor trained item look as good as the best.
        unfiltered = scoring.candidates(without(np.ones_like(left), known))
        leading = np.concatenate([items, np.setdiff1d(unfiltered, items)])
    next_stage()
    features = scoring.features(leading)
    next_stage()
    scores, residual = ranker.score(mix, features)
    for scorer in scoring.scorers if query.relation == "complements" else ():
        if (markdowns := scorer.markdowns(query, leading, scores)) is not None:
            scores = scores - markdowns
    share = 0.0 if query.relation else _LEADING_SHARE * max(1 - taken, _LEAST_TRAINED_SHARE)
    rows, logs, level, ceiling = _as_shares(leading, scores, len(items), share)
    head = Ranked(rows, logs)
    if ranker.embeddings and not query.relation:
        head = in_proportion(query, ranker.embeddings, head, depth)

    def of_tail(rows: Ints) -> Floats:
        """By the weights alone, and bent so that none reaches the shortlist's last."""
        if rows[0] < count:
            found: Floats = np.dot(mix, ranker.table).astype(np.float32) @ scoring.features(rows)
            found = found.astype(np.float64).round(4) + residual - level  # or ties would split
        else:
            found = ranker.of_new_items(mix, query, rows) + _UNSEEN * (count > 0)
        bent: Floats = -np.logaddexp(-found, -ceiling)
        return bent

    if len(new.items):  # an item that is trained but young has both scores, and keeps the higher
        head = joined(head, new).best()
        head = head.part(np.sort(np.unique(head.items, return_index=True)[1]))
    tail = Tail((scoring.best_first, query.catalog.new_rows), of_tail, ceiling)
    return Outcome(Order(left, head, tail), leading, features)


@kernel
def _as_shares(items: Ints, scores: Floats, count: int, share: float) -> tuple[Ints, Floats, float, float]:
    """The first `count` in order, their scores less a level, that level, and the lowest score.

    With a `share`, the level gives it to the leading ones of all the items.
    """
    values, labels, level, mass = scores.astype(np.float32), items.copy(), 0.0, 0.0
    move_best_first(values, labels, len(items), len(items))
    if share and len(items):
        for at in range(min(len(items), _LEADING)):
            mass += np.exp(values[at] - values[0])
        level = values[0] + math.log(mass / share)
    if count < len(items):
        values, labels = scores.astype(np.float32), items.copy()
        move_best_first(values, labels, count, count)
    rows, logs = np.empty(count, np.int64), np.empty(count)
    for at in range(count):
        rows[at], logs[at] = labels[at], values[at] - level
    return rows, logs, level, logs[-1] if count else math.inf


def refined(order: Order, person: Scoring, *, is_relative: bool) -> Order:
    """A cart's list, with its first entries moved a little toward a person's taste.

    They move by a share of their scores, unless those have penalties, which are no measure of their spread.
    """
    first = order.head.part(slice(_REFINED))
    liking, is_trained = np.zeros(len(first.items)), first.items < len(person.best_first)
    liking[is_trained] = own = person.scores(person.features(first.items[is_trained]))
    if 0 < len(own) < len(liking):
        liking[~is_trained] = np.median(own)
    ranks = np.argsort(np.argsort(liking, kind="stable")) / (len(liking) - 1)
    reach = _REFINEMENT * (np.abs(first.scores) if is_relative else 2) + 1e-6
    first = Ranked(first.items, first.scores + reach * ranks)
    return replace(order, head=joined(first.best(), order.head.part(slice(_REFINED, None))))


def _new_items(scoring: Scoring, left: Mask) -> tuple[Ranked, float]:
    """The new items of which something is known, and the share that they have taken from trained ones."""
    ranker, query = scoring.ranker, scoring.query
    if query.catalog.live is NOTHING_LIVE:
        return NOTHING, 0.0
    if not (found := list(filter(None, [each.shares(query) for each in ranker.scorers.values()]))):
        return NOTHING, 0.0
    rows, places = np.unique(np.concatenate([each.rows for each in found]), return_inverse=True)
    sums = np.bincount(places, np.concatenate([each.shares for each in found])) * left[rows]
    rows, logs = rows[sums > 0], np.log(sums[sums > 0])
    if query.bought is not None:  # in a list with repeats, they share only what the person's habits leave
        logs += math.log1p(-min(query.summary.context[0, _REPEAT_SHARE], 0.9))
    if query.interests or query.relation in ("complements", "alternatives"):
        logs += ranker.of_new_items(scoring.mix, query, rows, only_fixed=True)
    return Ranked(rows, logs), sum(each.taken for each in found) if len(rows) else 0.0
