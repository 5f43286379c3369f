"""Item-based nearest neighbours by an asymmetric cosine, in which active users count for less.

S[i,j] = c_ij / ((c_ii + 1)^0.7 (c_jj + 1)^0.5)
c_ij = Σ over common raters of (interest in i) × (interest in j) × (their number of ratings)^−½
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, round_to_float16, starts_of
from models.compute.jit import kernel
from models.compute.table import Table
from models.compute.threads import in_parallel
from models.compute.top import move_best_first
from models.data.embedding import interest
from models.data.item_blocks import Histories, Sources, by_item_blocks
from models.data.matrix import RatingMatrix, shards_for_item_sums
from models.data.ratings import GOLDEN_RATIO, Ratings

MOST_NEIGHBOURS = 500
_FEWEST_NEIGHBOURS, _ALL_NEIGHBOURS = 20, 10_000_000  # a large catalogue keeps fewer for each item
_LEAST_COMMON_RATERS = 2  # so that no similarity reveals a single user's ratings
# Beyond these sizes an even sample is used, since the number of pairs grows quadratically.
_MOST_RATERS, _MOST_RATED = 2_000, 1_000
_ROWS_AT_ONCE, _SCAN_RATIO = 128, 4
# One integer holds c_ij, in fixed point, above the number of common raters. So a pair costs one addition.
_UNIT, _COUNTS = 2.0**30, 2**18

_Rows = tuple[Ints, Ints, Floats, Floats]  # their sizes, and then all their items, strengths and correlations


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Item i's neighbours are at `starts[i]:starts[i + 1]`."""

    starts: Ints
    items: Ints
    strengths: Floats
    correlations: Floats  # the phi coefficient of having chosen the two items, at least 0

    @property
    def item_count(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def by_strength(self) -> Table:
        return Table(self.starts, self.items, self.strengths)

    @cached_property
    def by_correlation(self) -> Table:
        return Table(self.starts, self.items, self.correlations)

    def scores(self, own: Ints, weights: Floats) -> Floats:
        """Σ_i weights[i] S[i,j] for every item j but the own ones, scaled to lie within ±1."""
        sums = self.by_strength.sum_of_rows(own, weights, self.item_count)
        sums[own] = 0
        sums /= max(sums.max(), -sums.min()) or 1
        return sums

    def correlations_between(self, rows: Ints, others: Ints) -> Floats:
        """[row, other], for the first MOST_SOURCES rows. The others are distinct."""
        some = np.array([0, len(rows)]), rows.astype(np.int32), np.ones((len(rows), 1), np.float32)
        found: Floats = self.by_correlation.links(some, others.astype(np.int32))[0].T
        return found


class _Items(NamedTuple):
    masses: Floats  # c_ii + 1
    sampled: Floats  # the share of its raters that is looked at
    shares: Floats  # of all users, who rated it


def find_neighbours(matrix: RatingMatrix) -> Neighbours:
    keep = min(max(_ALL_NEIGHBOURS // matrix.item_count, _FEWEST_NEIGHBOURS), MOST_NEIGHBOURS)
    items = _Items(
        shards_for_item_sums(matrix).total(_masses).astype(np.float32) + 1,
        np.minimum(_MOST_RATERS / np.maximum(matrix.per_item, 1), 1),
        (matrix.per_item / matrix.user_count).astype(np.float32),
    )
    work = partial(_of_block, items, interest(matrix.scale), matrix.user_count, keep)
    blocks = by_item_blocks(matrix.shards().map(_histories, items.sampled), matrix.item_count, work)
    sizes, *columns = map(np.concatenate, zip(*(rows for block in blocks for rows in block), strict=True))
    return Neighbours(starts_of(sizes), *columns)


def _masses(ratings: Ratings) -> Floats:
    weights = np.repeat(ratings.per_user**-0.5, ratings.per_user) * interest(ratings.scale)[ratings.bins] ** 2
    return np.bincount(ratings.items, weights, ratings.item_count).astype(np.float64)


def _histories(ratings: Ratings, sampled: Floats) -> Histories:
    is_source = _is_sampled(ratings.first_user, ratings.starts, ratings.items, sampled)
    return Histories(ratings.starts, ratings.items, is_source, (ratings.bins,))


def _of_block(
    items: _Items, interests: Floats, user_count: int, keep: int, histories: Histories, rows: slice
) -> list[_Rows]:
    sources, weights = histories.sources(rows), (np.diff(histories.starts) ** -0.5).astype(np.float32)
    tables = (histories.starts, histories.items, *histories.columns), (weights, interests, items.masses**-0.5)
    step = max(_ROWS_AT_ONCE, len(items.masses) // 256)  # each call clears a sum for every item

    def find(first: int) -> _Rows:
        some = sources.part(first - rows.start, first - rows.start + step)
        sizes, others, sums, common = _nearest(first, keep, some, *tables)
        own = np.repeat(np.arange(first, first + len(sizes)), sizes)
        scales = (1 / items.sampled[own]).astype(np.float32)
        correlations = _correlations(common * scales / user_count, items.shares[own], items.shares[others])
        return (
            sizes,
            others,
            round_to_float16(sums * scales * items.masses[own] ** -0.7),
            round_to_float16(correlations),
        )

    return list(in_parallel(find, range(rows.start, rows.stop, step)))


def _correlations(both: Floats, first: Floats, second: Floats) -> Floats:
    """Return phi coefficients, clipped at 0, from the shares of users who rated both items and each one."""
    spread = np.sqrt(first * (1 - first) * second * (1 - second)) + 1e-9
    correlations: Floats = np.clip((both - first * second) / spread, 0, 1)
    return correlations


@kernel
def _is_sampled(first_user: int, starts: Ints, items: Ints, sampled: Floats) -> Mask:
    is_sampled = np.ones(len(items), np.bool_)
    for user in range(len(starts) - 1):
        for n in range(starts[user], starts[user + 1]):
            if sampled[items[n]] < 1:
                is_sampled[n] = (first_user + user + items[n]) * GOLDEN_RATIO % 1 < sampled[items[n]]
    return is_sampled


@kernel
def _nearest(
    first: int, keep: int, sources: Sources, histories: tuple[Ints, ...], scales: tuple[Floats, ...]
) -> tuple[Ints, Ints, Floats, Floats]:
    """The rows' sizes, and then all their top neighbours, sums and numbers of common raters."""
    (source_starts, raters, places), (starts, items, bins) = sources, histories
    weights, interests, column_scales = scales
    sums, terms = np.zeros(len(column_scales), np.int64), np.empty(len(interests), np.int64)
    touched, found = np.empty(len(sums) + 1, np.int32), np.empty(len(sums), np.float32)
    sizes, end = np.zeros(len(source_starts) - 1, np.int64), 0
    kept, kept_sums = np.empty(len(sizes) * keep, np.int32), np.empty((2, len(sizes) * keep), np.float32)
    for position in range(len(sizes)):
        row, touched_count, pairs = first + position, 0, 0
        for own in range(source_starts[position], source_starts[position + 1]):
            user = raters[own]
            stride = (starts[user + 1] - starts[user]) // _MOST_RATED + 1
            weight = weights[user] * interests[bins[starts[user] + places[own]]] * stride * _UNIT
            for level in range(len(terms)):
                terms[level] = np.int64(weight * interests[level]) * _COUNTS + 1
            begin, stop = np.uint64(starts[user] + row % stride), np.uint64(starts[user + 1])
            pairs += (starts[user + 1] - starts[user]) // stride
            # Once the pairs are many, looking through all sums afterwards costs less than noting the items.
            if _SCAN_RATIO * pairs >= len(sums):
                while begin < stop:
                    sums[np.uint32(items[begin])] += terms[bins[begin]]
                    begin += np.uint64(stride)
            while begin < stop:
                item = np.uint32(items[begin])  # unsigned: no check for negative indices
                touched[np.uint64(touched_count)] = item
                touched_count += sums[item] == 0
                sums[item] += terms[bins[begin]]
                begin += np.uint64(stride)

        is_scanned, candidates, sums[row] = _SCAN_RATIO * pairs >= len(sums), np.int64(0), 0
        for n in range(len(sums) if is_scanned else touched_count):
            other = np.uint32(n if is_scanned else touched[n])
            is_common = sums[other] & (_COUNTS - 1) >= _LEAST_COMMON_RATERS
            touched[np.uint64(candidates)] = other
            sums[other] *= is_common
            candidates += is_common
        for n in range(candidates):
            found[n] = (sums[touched[n]] // _COUNTS) / _UNIT * column_scales[touched[n]]
        ranked = touched[:candidates].copy()
        for other in ranked[: move_best_first(found, ranked, candidates, keep)]:
            kept_sums[0, end] = (sums[other] // _COUNTS) / _UNIT * column_scales[other]
            kept[end], kept_sums[1, end] = other, sums[other] % _COUNTS
            sizes[position] += 1
            end += 1
        for n in range(candidates):
            sums[touched[n]] = 0
    return sizes, kept[:end].copy(), kept_sums[0, :end], kept_sums[1, :end]
