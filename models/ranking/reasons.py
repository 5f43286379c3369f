"""Which of a person's items contributed most to each entry of a list.

A feature adds its value times the score's slope. Where it grows with a sum over the history, each item is
credited with its part of that sum.
"""

from typing import Any

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.table import MOST_SOURCES
from models.ranking.pipeline import Outcome, Scoring
from models.scorers.embedding import cosine

_MOST_REASONS = 3
_LEAST_SHARE = 0.5  # of the largest contribution
_SURE = 3.0  # a contribution this large needs no further sign that the two items are alike


def reasons(scoring: Scoring, outcome: Outcome, entries: Ints) -> list[list[int]]:
    """For each entry, up to three liked or visited items, the strongest first. A repeat is its own reason.

    A bestseller is linked to everything a little. If the item that gave it most is not of its kind, then
    popularity decided, and there is no reason.
    """
    own, embeddings = scoring.query.summary, scoring.ranker.embeddings
    if embeddings is None or not len(own.items):
        return [[] for _ in range(len(entries))]
    listed, places, items = shortlisted(entries, outcome.items)
    given = contributions(scoring, items, scoring.ranker.added(scoring.mix, outcome.features, places))
    named = _named(len(entries), listed, items, given, (own.items, own.weights, own.likes), *embeddings)
    return [row[: row.index(-1)] for row in named.tolist()]


def contributions(scoring: Scoring, items: Ints, added: Floats) -> Floats:
    """[one of `items`, item of the history]. `added` is what each feature adds to those."""
    own, rows = scoring.query.summary, scoring.ranker.rows
    found = np.zeros((len(items), min(len(own.items), MOST_SOURCES)), np.float32)
    for scorer in scoring.scorers:
        if links := scorer.links(own, items):
            _credit(found, *links, own.weights, added, rows[scorer.name].start)
    return found


@kernel
def shortlisted(entries: Ints, shortlist: Ints) -> tuple[Ints, Ints, Ints]:
    """Of the entries that are in the shortlist: their places among the entries and in it, and their rows."""
    found, rows, count = np.empty((2, len(entries)), np.int64), np.empty(len(entries), np.int32), 0
    for entry, item in enumerate(entries):
        for place in range(len(shortlist)):
            if shortlist[place] == item:
                found[0, count], found[1, count], rows[count], count = entry, place, item, count + 1
                break
    return found[0, :count], found[1, :count], rows[:count]


@kernel
def _credit(found: Floats, links: Floats, weights: Floats, liking: Floats, added: Floats, first: int) -> None:
    """An item that is not liked at all gets none."""
    own, terms = np.empty(found.shape[1], np.float32), np.empty(found.shape[1], np.float32)
    for column in range(weights.shape[1]):
        for source in range(len(own)):
            own[source] = max(weights[source, column], 0) if liking[source] > 0 else 0
        for kind in range(len(links)):
            for entry in range(len(found)):
                total = np.float32(0)
                for source in range(len(own)):
                    link = links[kind, entry, source]
                    terms[source] = own[source] * link if link > 0 else np.float32(0)
                    total += terms[source]
                scale = added[first + kind * weights.shape[1] + column, entry] / total
                for source in range(len(own) if total > 1e-20 else 0):
                    found[entry, source] += scale * terms[source]


@kernel
def _named(
    size: int,
    listed: Ints,
    rows: Ints,
    given: Floats,
    history: tuple[Any, ...],
    vectors: Floats,
    least: float,
) -> Ints:
    """[entry, place], with -1 after the last."""
    (items, weights, likes), named = history, np.full((size, _MOST_REASONS + 1), -1)
    for own, entry in enumerate(listed):
        count, largest = 0, np.float32(0)
        for source in range(given.shape[1]):
            largest = max(largest, given[own, source])
            if items[source] == rows[own] and weights[source] > 0 and likes[source] > 0:
                named[entry, 0], given[own, source], count = rows[own], 0, 1
        while count < _MOST_REASONS:
            source, most = -1, np.float32(_LEAST_SHARE * largest)
            for other in range(given.shape[1]):
                if given[own, other] > most:
                    source, most = other, given[own, other]
            if source < 0:
                break
            if likes[source] >= 1 and (most >= _SURE or cosine(vectors, rows[own], items[source]) >= least):
                named[entry, count], count = items[source], count + 1
            elif most == largest:
                break
            given[own, source] = 0
    return named
