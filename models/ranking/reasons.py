"""Which of a user's items speak for each entry of a list."""

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.compute.jit import kernel
from models.scorers.base import UserState
from models.scorers.categories import CategoryScorer
from models.scorers.embedding import EmbeddingScorer
from models.scorers.neighbours import NeighbourScorer

_MOST_REASONS = 3
_LEAST_SHARE = 0.5  # of the strongest reason
_LEAST_COSINE = 0.3
_NEEDED = frozenset(scorer.name for scorer in (NeighbourScorer, EmbeddingScorer, CategoryScorer))


def reasons(user: UserState, items: Ints, allowed: Mask) -> list[list[int]]:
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


@kernel
def _cosine(first: Floats, second: Floats) -> float:
    product = squares = others = np.float32(0)
    for n in range(len(first)):
        product += first[n] * second[n]
        squares += first[n] * first[n]
        others += second[n] * second[n]
    return float(product / (np.sqrt(squares * others) + 1e-12))


@kernel
def _overlap(first: Ints, second: Ints) -> bool:
    """Whether two sorted lists have an entry in common, or one is empty."""
    a = b = 0
    while a < len(first) and b < len(second) and first[a] != second[b]:
        a, b = (a + 1, b) if first[a] < second[b] else (a, b + 1)
    return len(first) * len(second) == 0 or (a < len(first) and b < len(second))
