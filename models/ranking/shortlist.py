"""Retrieval for a history of events: the few eligible items that the network then ranks."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.heap import move_best_first
from models.compute.jit import kernel, subroutine
from models.scorers.base import Scorer
from models.scorers.events.recency import RecencyScorer
from models.scorers.events.tables import RelatedScorer
from models.sequence.visits import MOST_READ, Visits

SIZE = 240

_RELATED, _OWN, _POPULAR = range(3)
_TURNS = np.array([_RELATED, _OWN, _RELATED, _OWN, _RELATED, _OWN, _RELATED, _POPULAR])


def shortlist(scorers: Mapping[str, Scorer], visits: Visits, eligible: Mask) -> Ints:
    """[visit, place], roughly the likeliest first, and -1 where items run out.

    Related items, the user's own and the popular ones take turns.
    """
    related = cast(RelatedScorer, scorers[RelatedScorer.name]).table
    popular = cast(RecencyScorer, scorers[RecencyScorer.name]).leading
    # NumPy's zeros, unlike a kernel's, cost nothing where they are not touched.
    scratch = np.zeros(len(popular), np.float32), np.zeros(len(popular), np.bool_)
    return _shortlist(*related, visits.starts, visits.items, visits.weights, popular, eligible, *scratch)


@kernel
def _shortlist(
    starts: Ints,
    columns: Ints,
    values: Floats,
    visit_starts: Ints,
    items: Ints,
    weights: Floats,
    popular: Ints,
    eligible: Mask,
    sums: Floats,
    is_taken: Mask,
) -> Ints:
    chosen = np.full((len(visit_starts) - 1, SIZE), -1, np.int32)
    related, scores = np.empty(len(sums) + 1, np.int32), np.empty(len(sums), np.float32)
    own, own_scores = np.empty(len(items), np.int32), np.empty(len(items), np.float32)
    for visit in range(len(chosen)):
        related_count = own_count = 0
        for row in range(visit_starts[visit], visit_starts[visit + 1]):
            weight = weights[row, 0] + weights[row, 1] + weights[row, 2]
            if eligible[items[row]]:
                own[own_count], own_scores[own_count] = items[row], weights[row, 1] + weights[row, 2]
                own_count += 1
            if row < visit_starts[visit] + MOST_READ:
                for n in range(starts[items[row]], starts[items[row] + 1]):
                    item, term = np.uint32(columns[n]), weight * values[n]
                    if eligible[item] and term > 0:
                        related[related_count] = item
                        related_count += sums[item] == 0
                        sums[item] += term
        for n in range(related_count):
            scores[n], sums[related[n]] = sums[related[n]], 0
        sources = (
            related[: move_best_first(scores, related, related_count, len(chosen[visit]))],
            own[: move_best_first(own_scores, own, own_count, len(chosen[visit]))],
            popular,
        )
        _take_turns(sources, eligible, is_taken, chosen[visit])
    return chosen


@subroutine
def _take_turns(sources: tuple[Ints, Ints, Ints], eligible: Mask, is_taken: Mask, chosen: Ints) -> None:
    places, count, turn, idle = np.zeros(len(sources), np.int64), 0, 0, 0
    while count < len(chosen) and idle < len(_TURNS):
        which = _TURNS[turn % len(_TURNS)]
        source, place = sources[which], places[which]
        while place < len(source) and (is_taken[source[place]] or not eligible[source[place]]):
            place += 1
        places[which], turn, idle = place, turn + 1, idle + 1
        if place < len(source):
            chosen[count], is_taken[source[place]], idle = source[place], True, 0
            count += 1
    for item in chosen[:count]:
        is_taken[item] = False
