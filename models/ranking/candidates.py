"""Which items are looked at closely. Filters come first, so they stay exact in any catalogue."""

from collections.abc import Sequence

import numpy as np

from models.compute.arrays import Ints, Mask, workspace
from models.compute.jit import kernel
from models.compute.top import first_eligible
from models.data.query import Query
from models.scorers.base import SHORTLIST, Scorer

TIER_SIZE = 10_000


def shortlist(scorers: Sequence[Scorer], query: Query, eligible: Mask, best_first: Ints) -> Ints:
    """[history, place], roughly the likeliest first, and -1 where items run out.

    The scorers' proposals take turns with the most popular items, which `best_first` lists.
    """
    proposals, turns = np.empty((len(scorers) + 1, len(query), SHORTLIST), np.int32), bytearray()
    proposals.fill(-1)
    for scorer in scorers:
        if (own := scorer.propose(query, eligible)) is not None:
            proposals[len(turns), :, : own.shape[1]] = own
            turns.append(scorer.turns)
    turns.append(1)
    return _take_turns(
        proposals, np.frombuffer(turns, np.uint8), best_first, eligible, workspace(len(eligible)).slots
    )


def most_popular(order: Ints, eligible: Mask, count: int | None = None) -> Ints:
    """The first eligible items of this order, by default a tier of them. They come in ascending order."""
    return np.sort(first_eligible(order, eligible, TIER_SIZE if count is None else count))


@kernel
def without(eligible: Mask, left_out: Ints) -> Mask:
    """A copy of the mask with these rows cleared. They may include UNKNOWN."""
    left = eligible.copy()
    for row in left_out:
        if 0 <= row < len(left):
            left[row] = False
    return left


@kernel
def _take_turns(proposals: Ints, turns: Ints, best_first: Ints, eligible: Mask, is_taken: Ints) -> Ints:
    size, last, count = proposals.shape[2], len(turns) - 1, 0
    chosen = np.full((proposals.shape[1], size), -1, np.int32)
    for item in best_first:
        if count == size:
            break
        if eligible[item]:
            proposals[last, 0, count], count = item, count + 1
    for history in range(len(chosen)):
        places, count, before = np.zeros(len(turns), np.int64), 0, -1
        while before < count < size:
            before = count
            for source in range(len(turns)):
                left, place = np.int64(turns[source]), places[source]
                while left and place < size and count < size:
                    item = proposals[source, history * (source < last), place]
                    place += 1
                    if item >= 0 and not is_taken[item]:
                        chosen[history, count], is_taken[item] = item, 1
                        count, left = count + 1, left - 1
                places[source] = place
        for place in range(count):
            is_taken[chosen[history, place]] = 0
    return chosen
