"""Which of a user's items speak for each entry of a list."""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel, subroutine
from models.scorers.base import UserState
from models.scorers.categories import CategoryScorer
from models.scorers.embedding import EmbeddingScorer
from models.scorers.events.base import visit_of
from models.scorers.events.embedding import EventEmbeddingScorer
from models.scorers.events.tables import RelatedScorer
from models.scorers.neighbours import NeighbourScorer
from models.sequence.visits import MOST_READ

_MOST_REASONS = 3
_LEAST_SHARE = 0.5  # of the strongest reason
_LEAST_COSINE, _LEAST_EVENT_COSINE = 0.3, 0.6
_SURELY_NEAR = 3  # so many of an item's nearest count as alike, whatever their cosine
_NEEDED = frozenset(scorer.name for scorer in (NeighbourScorer, EmbeddingScorer, CategoryScorer))


def reasons(user: UserState, items: Ints, allowed: Mask) -> list[list[int]]:
    """For each item, up to three of the allowed voters. Events come first, since they are more recent."""
    if not allowed.any():
        return [[] for _ in items]
    if RelatedScorer.name not in user.scorers or not len(user.history.events.items):
        return _nearest(user, items, allowed)
    of_events = _of_events(user, items, user.voters[allowed])
    others = allowed.copy()
    others[len(user.voters) - len(user.history.disliked) - len(user.history.visited) :] = False
    if not others.any():
        return of_events
    both = zip(of_events, _nearest(user, items, others), strict=True)
    return [list(dict.fromkeys(first + second))[:_MOST_REASONS] for first, second in both]


def _of_events(user: UserState, items: Ints, allowed: Ints) -> list[list[int]]:
    """The items of the visit that add most to an item's `related` score. A repeat is its own first reason."""
    visit, related = visit_of(user), user.scorer(RelatedScorer)
    rows = np.flatnonzero((visit.items[:MOST_READ, None] == allowed).any(axis=1))
    sources = visit.items[rows]
    singly = visit._replace(starts=np.arange(len(rows) + 1), items=sources, weights=visit.weights[rows])
    trained = np.where(items < related.item_count, items, -1).astype(np.int32)
    parts = related.read(singly, np.tile(trained, (len(rows), 1))).sum(axis=2).T
    parts[~_is_alike(user, trained, sources)] = 0
    parts[parts < _LEAST_SHARE * parts.max(axis=1, keepdims=True, initial=0)] = 0
    parts[items[:, None] == sources] = np.inf
    places = np.argsort(-parts, axis=1, kind="stable")[:, :_MOST_REASONS]
    counts = np.count_nonzero(parts, axis=1).tolist()
    return [row[:count] for row, count in zip(sources[places].tolist(), counts, strict=True)]


def _is_alike(user: UserState, items: Ints, sources: Ints) -> Mask:
    """[item, source]. A bestseller follows everything a little, so a link alone is no reason."""
    vectors, related = user.scorer(EventEmbeddingScorer).vectors, user.scorer(RelatedScorer)
    firsts = related.starts[sources, None] + np.arange(_SURELY_NEAR)
    is_own = firsts < related.starts[sources + 1, None]
    nearest = np.full(firsts.shape, -2)
    nearest[is_own] = related.columns[firsts[is_own]]
    is_alike: Mask = vectors[items] @ vectors[sources].T >= _LEAST_EVENT_COSINE
    is_alike |= (items[:, None, None] == nearest).any(axis=2)
    return is_alike


def _nearest(user: UserState, items: Ints, allowed: Mask) -> list[list[int]]:
    """For each item, its nearest neighbours among the allowed voters, nearest first.

    Well-known items are everyone's neighbours. So a reason must also be of the item's kind: its embedding
    points the same way, and the two share a category if both have any.
    """
    if not user.scorers.keys() >= _NEEDED:
        return [[] for _ in items]
    table, categories = user.scorer(NeighbourScorer).table, user.scorer(CategoryScorer).categories
    nearest, strengths = table.strongest(user.voters[allowed], items, _MOST_REASONS)
    vectors = user.scorer(EmbeddingScorer).vectors
    counts = _keep_real(nearest, strengths, items, vectors, categories.starts, categories.members).tolist()
    return [row[:count] for row, count in zip(nearest.tolist(), counts, strict=True)]


@kernel
def _keep_real(
    nearest: Ints, strengths: Floats, items: Ints, vectors: Floats, starts: Ints, members: Ints
) -> Ints:
    """Moves the real reasons to the front of each row, and counts them."""
    counts = np.zeros(len(items), np.int64)
    for row, item in enumerate(items):
        for place in range(nearest.shape[1]):
            source = nearest[row, place]
            if (
                strengths[row, place] > _LEAST_SHARE * strengths[row, 0]
                and _cosine(vectors[item], vectors[source]) >= _LEAST_COSINE
                and _overlap(
                    members[starts[item] : starts[item + 1]], members[starts[source] : starts[source + 1]]
                )
            ):
                nearest[row, counts[row]] = source
                counts[row] += 1
    return counts


@subroutine
def _cosine(first: Floats, second: Floats) -> float:
    product = squares = others = np.float32(0)
    for n in range(len(first)):
        product += first[n] * second[n]
        squares += first[n] * first[n]
        others += second[n] * second[n]
    return float(product / (np.sqrt(squares * others) + 1e-12))


@subroutine
def _overlap(first: Ints, second: Ints) -> bool:
    """Whether two sorted lists have an entry in common, or one is empty."""
    a = b = 0
    while a < len(first) and b < len(second) and first[a] != second[b]:
        a, b = (a + 1, b) if first[a] < second[b] else (a, b + 1)
    return len(first) * len(second) == 0 or (a < len(first) and b < len(second))
