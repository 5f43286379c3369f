"""Item-based nearest neighbours by an asymmetric cosine, in which active users count for less.

S[i,j] = c_ij / ((c_ii + 1)^0.7 (c_jj + 1)^0.5)
c_ij = Σ over common raters of (interest in i) × (interest in j) × (their number of ratings)^−½
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints, Mask, Progress, no_progress
from models.compute.jit import kernel
from models.compute.threads import in_parallel
from models.data.corpus import Corpus, shards_for_item_sums
from models.data.embedding import interest
from models.data.histories import Histories, by_item_blocks
from models.data.ratings import GOLDEN_RATIO, Ratings
from models.neighbours.table import Neighbours

MOST_NEIGHBOURS = 500
_FEWEST_NEIGHBOURS, _ALL_NEIGHBOURS = 20, 10_000_000  # a large catalogue keeps fewer for each item
_LEAST_COMMON_RATERS = 2  # so that no similarity reveals a single user's ratings
# Beyond these sizes an even sample is used, since the number of pairs grows quadratically.
_MOST_RATERS, _MOST_RATED = 2_000, 1_000
_ROWS_AT_ONCE = 128

_Rows = tuple[Ints, Ints, Floats, Floats]  # their sizes, and then all their items, strengths and correlations


class _Items(NamedTuple):
    masses: Floats  # c_ii + 1
    sampled: Floats  # the share of its raters that is looked at
    shares: Floats  # of all users, who rated it


def find_neighbours(corpus: Corpus, progress: Progress = no_progress) -> Neighbours:
    keep = min(max(_ALL_NEIGHBOURS // corpus.item_count, _FEWEST_NEIGHBOURS), MOST_NEIGHBOURS)
    items = _Items(
        shards_for_item_sums(corpus).total(_masses).astype(np.float32) + 1,
        np.minimum(_MOST_RATERS / np.maximum(corpus.per_item, 1), 1),
        (corpus.per_item / corpus.user_count).astype(np.float32),
    )
    work = partial(_of_block, items, interest(corpus.scale), corpus.user_count, keep)
    blocks = by_item_blocks(corpus.shards().map(_histories, items.sampled), corpus.item_count, work, progress)
    sizes, *columns = map(np.concatenate, zip(*(rows for block in blocks for rows in block), strict=True))
    return Neighbours(np.concatenate([[0], sizes.cumsum()]), *columns)


def _masses(ratings: Ratings) -> Floats:
    weights = np.repeat(ratings.per_user**-0.5, ratings.per_user) * interest(ratings.scale)[ratings.bins] ** 2
    return np.bincount(ratings.items, weights, ratings.item_count).astype(np.float64)


def _histories(ratings: Ratings, sampled: Floats) -> Histories:
    is_source = _is_sampled(ratings.first_user, ratings.starts, ratings.items, sampled)
    return Histories(ratings.starts, ratings.items, is_source, (ratings.bins,))


def _of_block(
    items: _Items,
    interests: Floats,
    user_count: int,
    keep: int,
    histories: Histories,
    rows: slice,
    progress: Progress,
) -> list[_Rows]:
    sources, weights = histories.sources(rows), (np.diff(histories.starts) ** -0.5).astype(np.float32)
    tables = histories.starts, histories.items, *histories.columns, weights, interests, items.masses**-0.5
    step = max(_ROWS_AT_ONCE, len(items.masses) // 256)  # each call clears a sum for every item

    def find(first: int) -> _Rows:
        starts = sources.starts[first - rows.start :][: step + 1]
        sizes, others, sums, common = _nearest(first, keep, starts, sources.users, sources.places, *tables)
        own = np.repeat(np.arange(first, first + len(sizes)), sizes)
        scales = (1 / items.sampled[own]).astype(np.float32)
        correlations = _correlations(common * scales / user_count, items.shares[own], items.shares[others])
        return sizes, others, sums * scales * items.masses[own] ** -0.7, correlations

    found, firsts = [], range(rows.start, rows.stop, step)
    for each in in_parallel(find, firsts):
        found.append(each)
        progress(len(found) / len(firsts))
    return found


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
    first: int,
    keep: int,
    source_starts: Ints,
    raters: Ints,
    places: Ints,
    starts: Ints,
    items: Ints,
    bins: Ints,
    weights: Floats,
    interests: Floats,
    column_scales: Floats,
) -> tuple[Ints, Ints, Floats, Floats]:
    """The rows' sizes, and then all their top neighbours, sums and numbers of common raters."""
    sums = np.zeros((len(column_scales), 2), np.float32)  # c_ij, and the number of common raters
    met, found = np.empty(len(sums) + 1, np.int32), np.empty(len(sums), np.float32)
    sizes, end = np.zeros(len(source_starts) - 1, np.int64), 0
    kept, kept_sums = np.empty(len(sizes) * keep, np.int32), np.empty((2, len(sizes) * keep), np.float32)
    for position in range(len(sizes)):
        row, met_count = first + position, 0
        for own in range(source_starts[position], source_starts[position + 1]):
            user = raters[own]
            stride = (starts[user + 1] - starts[user]) // _MOST_RATED + 1
            weight = weights[user] * interests[bins[starts[user] + places[own]]] * np.float32(stride)
            for n in range(starts[user] + row % stride, starts[user + 1], stride):
                item = np.uint32(items[np.uint64(n)])  # unsigned: no check for negative indices
                met[np.uint64(met_count)] = item
                met_count += sums[item, 1] == 0
                sums[item, 0] += weight * interests[bins[np.uint64(n)]]
                sums[item, 1] += np.float32(1)

        candidates = 0
        for item in met[:met_count]:
            if item != row and sums[item, 1] >= _LEAST_COMMON_RATERS:
                met[candidates], found[candidates] = item, sums[item, 0] * column_scales[item]
                candidates += 1
            else:
                sums[item, 0] = sums[item, 1] = 0
        for item in _strongest(met[:candidates], found[:candidates], keep):
            kept[end], kept_sums[0, end], kept_sums[1, end] = (
                item,
                sums[item, 0] * column_scales[item],
                sums[item, 1],
            )
            sizes[position] += 1
            end += 1
        for item in met[:candidates]:
            sums[item, 0] = sums[item, 1] = 0
    return sizes, kept[:end].copy(), kept_sums[0, :end], kept_sums[1, :end]


@kernel
def _strongest(labels: Ints, strengths: Floats, keep: int) -> Ints:
    """Return the labels of the `keep` strongest, in ascending order. Ties go to the lowest labels."""
    if len(labels) > keep:
        least = np.partition(strengths, len(labels) - keep)[-keep]
        labels = np.concatenate((labels[strengths > least], np.sort(labels[strengths == least])))[:keep]
    return np.sort(labels)
