"""Which items are looked at closely. Filters come first, so they stay exact in any catalogue."""

from collections.abc import Sequence

import numpy as np

from models.compute.arrays import Ints, Mask, lent_zeros
from models.compute.jit import kernel
from models.compute.top import first_eligible
from models.data.query import Query
from models.scorers.base import SHORTLIST, Scorer

TIER_SIZE = 10_000


def shortlist(scorers: Sequence[Scorer], query: Query, eligible: Mask, best_first: Ints) -> Ints:
    """[history, place], roughly the likeliest first, and -1 where items run out.

    The scorers' proposals take turns with the most popular items, which `best_first` lists.
    """
    found = [(each.turns, own) for each in scorers if (own := each.propose(query, eligible)) is not None]
    found.append((1, first_eligible(best_first, eligible, SHORTLIST)[None]))
    proposals = np.full((len(query), len(found), SHORTLIST), -1, np.int32)
    for place, (_, own) in enumerate(found):
        proposals[:, place, : own.shape[1]] = own
    return _take_turns(proposals, np.array([each for each, _ in found]), lent_zeros(len(eligible), np.bool_))


def most_popular(order: Ints, eligible: Mask, count: int | None = None) -> Ints:
    """The first eligible items of this order, by default a tier of them. They come in ascending order."""
    return np.sort(first_eligible(order, eligible, TIER_SIZE if count is None else count))


def without(eligible: Mask, left_out: Ints) -> Mask:
    left = eligible.copy()
    left[left_out] = False
    return left


@kernel
def _take_turns(proposals: Ints, turns: Ints, is_taken: Mask) -> Ints:
    chosen, size = np.full((len(proposals), proposals.shape[2]), -1, np.int32), proposals.shape[2]
    for history in range(len(chosen)):
        places, count, before = np.zeros(len(turns), np.int64), 0, -1
        while before < count < size:
            before = count
            for source in range(len(turns)):
                own, left = proposals[history, source], turns[source]
                while left and places[source] < size and count < size:
                    item = own[places[source]]
                    places[source] += 1
                    if item >= 0 and not is_taken[item]:
                        chosen[history, count], is_taken[item] = item, True
                        count, left = count + 1, left - 1
        for item in chosen[history, :count]:
            is_taken[item] = False
    return chosen
