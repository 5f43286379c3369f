"""Candidate selection. Filters come first, so they stay exact however large the catalogue is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Ints, Mask
from models.compute.jit import kernel
from models.ranking.boosts import Boosts
from models.scorers.base import UserState
from models.scorers.popularity import PopularityScorer

TIER_SIZE = 10_000
_BOOSTED = 2_000  # the most rated of each boost join the first tier

_NONE = np.empty(0, dtype=np.int64)


class Candidates(NamedTuple):
    """Rows of the catalogue, each part in the order that breaks ties."""

    trained: Ints
    new: Ints

    @property
    def size(self) -> int:
        return len(self.trained) + len(self.new)


def tiers(
    user: UserState, eligible: Mask, left_out: Ints, boosts: Boosts | None = None
) -> Iterator[Candidates]:
    """All eligible items, in batches that are ranked one after another. Most catalogues are one batch.

    The first has the most-rated trained items and what the scorers propose; each later one, the next most
    rated. Each also has as many of the new items.
    """
    left, new = without(eligible, left_out), user.catalog.new_rows
    by_popularity = user.scorer(PopularityScorer).most_rated_first
    if (trained := _if_few(left, count := len(by_popularity))) is not None:
        by_popularity = _NONE
    else:
        most_rated, by_popularity = _take(by_popularity, left, TIER_SIZE)
        proposals = [scorer.propose(user) for scorer in user.scorers.values()]
        proposals += [
            _first(by_popularity, each, count) for each in (boosts.favoured(left) if boosts else ())
        ]
        proposed = np.concatenate(proposals)
        trained = np.sort(np.concatenate([most_rated, _take(proposed, left, len(proposed))[0]]))
    if boosts and len(new) > TIER_SIZE:
        new = np.concatenate([*(_take(new, each, _BOOSTED)[0] for each in boosts.favoured(left.copy())), new])
    while True:
        some_new, new = _take(new, left, TIER_SIZE) if len(new) else (_NONE, _NONE)
        if not len(trained) + len(some_new):
            return
        yield Candidates(trained, some_new)
        trained, by_popularity = _take(by_popularity, left, TIER_SIZE)
        trained.sort()


def most_rated(user: UserState, eligible: Mask, left_out: Ints) -> Ints:
    """The first tier's trained items without the scorers' proposals, in ascending order."""
    left, by_popularity = without(eligible, left_out), user.scorer(PopularityScorer).most_rated_first
    few = _if_few(left, len(by_popularity))
    return np.sort(_take(by_popularity, left, TIER_SIZE)[0]) if few is None else few


def _if_few(left: Mask, count: int) -> Ints | None:
    """All that are left of the `count` trained items, if they fit in one tier."""
    if count <= TIER_SIZE:
        return _positions(left, count)
    return np.flatnonzero(left[:count]) if np.count_nonzero(left[:count]) <= TIER_SIZE else None


def _first(order: Ints, mask: Mask, count: int) -> Ints:
    """The first of `order` in the mask. If its `count` trained rows have few, taking all is quicker."""
    if np.count_nonzero(trained := mask[:count]) <= _BOOSTED:
        return np.flatnonzero(trained)
    return _take(order, mask, _BOOSTED)[0]


def without(eligible: Mask, left_out: Ints) -> Mask:
    left = eligible.copy()
    left[left_out] = False
    return left


@kernel
def _positions(left: Mask, count: int) -> Ints:
    """`flatnonzero` of the first `count`, without a branch."""
    positions, found = np.empty(count + 1, np.int64), np.uint64(0)
    for item in range(count):
        positions[found] = item
        found += np.uint64(left[item])
    return positions[:found]


@kernel
def _take(order: Ints, left: Mask, count: int) -> tuple[Ints, Ints]:
    """The first `count` of `order` that are left, which then no longer are; and the rest of `order`."""
    taken, found, place = np.empty(min(count, len(order)), np.int64), 0, 0
    while place < len(order) and found < count:
        item = order[place]
        place += 1
        if left[item]:
            taken[found], left[item] = item, False
            found += 1
    return taken[:found], order[place:]
