"""Which of a person's items contributed most to each entry of a list.

A feature adds its value times the score's slope. Where it grows with a sum over the history, each item is
credited with its part of that sum.
"""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, find_sorted
from models.compute.jit import kernel
from models.ranking.pipeline import Outcome, Scoring
from models.scorers.embedding import cosines

_MOST_REASONS, _MOST_SOURCES = 3, 1_000
_LEAST_SHARE = 0.5  # of the largest contribution
_SURE = 3.0  # a contribution this large needs no further sign that the two items are alike


def reasons(scoring: Scoring, outcome: Outcome, entries: Ints) -> list[list[int]]:
    """For each entry, up to three liked or visited items, the strongest first. A repeat is its own reason.

    A bestseller is linked to everything a little. If the item that gave it most is not of its kind, then
    popularity decided, and there is no reason.
    """
    own, found = scoring.query.summary, [list[int]() for _ in entries]
    listed, places = find_sorted(entries, outcome.items)
    sources = (own.weights > 0).nonzero()[0][:_MOST_SOURCES]
    if len(listed) and len(sources) and (embeddings := scoring.ranker.embeddings):
        entries, items = entries[listed], own.items[sources].astype(np.int64)
        given = contributions(scoring, sources, entries, outcome.features.take(places, axis=1))
        is_alike = cosines(embeddings.vectors, entries, items) >= embeddings.least_cosine
        named = _named(entries, items, given, is_alike, own.likes[sources] >= 1)
        for entry, row in zip(listed.tolist(), named.tolist(), strict=True):
            found[entry] = [item for item in row if item >= 0]
    return found


def contributions(scoring: Scoring, sources: Ints, entries: Ints, features: Floats) -> Floats:
    """[entry, source]. `sources` are places in the query's summary, and `features` are the entries'."""
    ranker, own = scoring.ranker, scoring.query.summary
    columns = {name: getattr(own, name)[sources] for name in ("items", "weights", "by_span")}
    singly = own._replace(starts=np.arange(len(sources) + 1), **columns)
    others, found = entries[None].repeat(len(sources), 0), np.zeros((len(entries), len(sources)), np.float32)
    added = ranker.score(scoring.mix, features, with_slopes=True)[2] * np.maximum(features, 0)
    for scorer in ranker.in_use(scoring.mix):
        if (sums := scorer.sums(singly, others)) is not None:
            _credit(found, sums, added[ranker.rows[scorer.name]])
    return found


@kernel
def _credit(found: Floats, sums: Floats, added: Floats) -> None:
    for feature, entry in np.ndindex(len(sums), len(found)):
        total = 1e-20
        for source in range(found.shape[1]):
            total += max(sums[feature, source, entry], 0)
        for source in range(found.shape[1]):
            found[entry, source] += added[feature, entry] * max(sums[feature, source, entry], 0) / total


@kernel
def _named(entries: Ints, items: Ints, given: Floats, is_alike: Mask, is_liked: Mask) -> Ints:
    """[entry, place], with -1 for none."""
    named = np.full((len(entries), _MOST_REASONS), -1)
    for entry, own in enumerate(given):
        count, largest = 0, own.max()
        for source, item in enumerate(items):
            if item == entries[entry]:
                named[entry, 0], own[source], count = item, 0, 1
        while count < _MOST_REASONS and own.max() > max(_LEAST_SHARE * largest, 0):
            source = own.argmax()
            if is_liked[source] and (is_alike[entry, source] or own[source] >= _SURE):
                named[entry, count], count = items[source], count + 1
            elif own[source] == largest:
                break
            own[source] = 0
    return named
