"""Which of a person's items contributed most to each entry of a list.

A feature adds its value times the score's slope. Where it grows with a sum over the history, each item is
credited with its part of that sum.
"""

import numpy as np

from models.compute.arrays import Floats, Ints, find_sorted
from models.data.summary import MOST_READ
from models.ranking.pipeline import Outcome, Scoring

_MOST_REASONS = 3
_LEAST_SHARE = 0.5  # of the largest contribution
_SURE = 3.0  # a contribution this large needs no further sign that the two items are alike


def reasons(scoring: Scoring, outcome: Outcome, entries: Ints) -> list[list[int]]:
    """For each entry, up to three liked or visited items, the strongest first. A repeat is its own reason.

    A bestseller is linked to everything a little. If the item that gave it most is not of its kind, then
    popularity decided, and there is no reason.
    """
    own, found = scoring.query.summary, [list[int]() for _ in entries]
    listed, places = find_sorted(entries, outcome.items)
    if not (own.likes >= 1).any() or not len(listed) or (embeddings := scoring.ranker.embeddings) is None:
        return found
    sources = np.flatnonzero(own.weights > 0)
    sources = sources[np.argsort(-own.weights[sources], kind="stable")[: 10 * MOST_READ]]
    items = own.items[sources]
    given = contributions(scoring, sources, entries[listed], outcome.features[:, places])
    cosines = embeddings.directions(entries[listed]) @ embeddings.directions(items).T
    is_alike = (cosines >= embeddings.least_cosine) | (given >= _SURE)
    is_repeat, largest = entries[listed, None] == items, given.max(axis=1, keepdims=True)
    is_reason = is_alike & (given > _LEAST_SHARE * largest) & (own.likes[sources] >= 1)
    is_reason &= (is_reason & (given == largest)).any(axis=1, keepdims=True)
    given = np.where(is_repeat, np.inf, np.where(is_reason, given, 0))
    strongest = items[np.argsort(-given, axis=1, kind="stable")[:, :_MOST_REASONS]].tolist()
    for entry, row, count in zip(
        listed.tolist(), strongest, np.count_nonzero(given, axis=1).tolist(), strict=True
    ):
        found[entry] = row[:count]
    return found


def contributions(scoring: Scoring, sources: Ints, entries: Ints, features: Floats) -> Floats:
    """[entry, source]. `sources` are places in the query's summary, and `features` are the entries'."""
    ranker, own = scoring.ranker, scoring.query.summary
    columns = {name: getattr(own, name)[sources] for name in ("items", "weights", "by_span")}
    singly = own._replace(starts=np.arange(len(sources) + 1), **columns)
    others, rows = np.tile(entries, (len(sources), 1)), list[int]()
    parts: list[Floats] = [np.zeros((0, *others.shape), np.float32)]
    for scorer in ranker.in_use(scoring.mix):
        if (sums := scorer.sums(singly, others)) is not None:
            rows += range(first := ranker.rows[scorer.name].start, first + len(sums))
            parts.append(sums)
    shares = np.maximum(np.concatenate(parts), 0)
    added = (ranker.slopes(scoring.mix, features) * np.maximum(features, 0))[rows]
    found: Floats = np.einsum("fse,fe->es", shares, added / (shares.sum(axis=1) + 1e-20))
    return found
