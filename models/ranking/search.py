"""The order of a search's matches. Relevance leads, and the ranker orders what matches about equally well.

    log score = SCALE × (tier + relevance + REACH ÷ (1 + gap ÷ 3))

`gap` is how far the item's score in the person's own list, a logarithm, lies below the best match's.
"""

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, find_sorted
from models.compute.top import leading
from models.data.query import Matches
from models.ranking.order import NOTHING, Order, Ranked
from models.ranking.pipeline import Scoring, rank
from models.ranking.products import sources_at
from models.scorers.base import SHORTLIST

REACH = 0.35  # the most that taste and popularity add, where a full match in the title has about 1
_HALVING_GAP = 3.0
_SCALE = 6.0  # so a boost of 2 is worth about a third of the reach
_FIRST_PAGE, _TIE = 10, 1e-12


def by_relevance(scoring: Scoring, people: Ints, own: Ints, *, grouped: bool) -> Order:
    """The order of the query's matches. Of a product's members that tie, the person's `own` come first."""
    text, catalog = scoring.query.text, scoring.query.catalog
    left = np.zeros(catalog.row_count, np.bool_)
    if text is None or not len(text.rows):
        return Order(left, NOTHING)
    left[text.rows], relevance = True, _with_tiers(text)
    sources = sources_at(catalog, text.rows)
    # The matches that the ranker has not looked at come after those that it has, by their popularity.
    counts = people.take(sources, mode="clip") * (sources < len(people)) if len(people) else 0
    gaps = -np.log1p(catalog.rating_counts(text.rows) + counts, dtype=np.float32)
    gaps -= gaps.min()
    places = _contenders(relevance)
    if len((liked := _liked(scoring, sources[places])).items):
        gaps += liked.scores[0] - liked.scores[-1]
        slots = np.zeros(catalog.row_count, np.bool_)
        slots[liked.items] = True
        places, order = np.flatnonzero(slots[sources]), np.argsort(liked.items)
        gaps[places] = (
            liked.scores[0] - liked.scores[find_sorted(sources[places], liked.items[order], order)[1]]
        )
    ties = catalog.ranks_of(text.rows) * -_TIE
    ties[find_sorted(own, text.rows)[1]] = _TIE
    scores = ties + _SCALE * (relevance + REACH * _HALVING_GAP / (_HALVING_GAP + gaps))
    return Order(
        left, Ranked(text.rows, scores), products=catalog.products if grouped else None, is_sorted=False
    )


def _with_tiers(text: Matches) -> Floats:
    lowest, highest = text.tiers.min(), text.tiers.max()
    if lowest == highest:
        return text.relevance
    step = text.relevance.max() + np.float32(REACH)
    return np.asarray(text.relevance + (text.tiers - lowest) * step)


def _contenders(relevance: Floats) -> Ints:
    """The places of the best matches, and of all that taste could lift to the first page."""
    if len(relevance) <= SHORTLIST:
        return np.arange(len(relevance))
    best = np.sort(relevance[leading(relevance, SHORTLIST)])
    return np.flatnonzero(relevance >= min(best[0], best[-_FIRST_PAGE] - REACH))


def _liked(scoring: Scoring, sources: Ints) -> Ranked:
    """The head of the person's list, if it could hold only these."""
    if not len(scoring.best_first):
        return NOTHING
    among = np.zeros(scoring.query.catalog.row_count, np.bool_)
    among[sources] = True
    return rank(scoring, among, NO_ROWS).order.head
