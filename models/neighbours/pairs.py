"""Item-based nearest neighbours by an asymmetric cosine, in which active users count for less.

S[i,j] = c_ij / ((c_ii + 1)^0.7 (c_jj + 1)^0.5)
c_ij = Σ over common raters of (interest in i) × (interest in j) × (their number of ratings)^−½
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, Progress, no_progress
from models.compute.jit import kernel
from models.compute.threads import in_parallel
from models.data.corpus import Corpus
from models.data.embedding import interest
from models.data.ratings import GOLDEN_RATIO, Ratings
from models.neighbours.table import Neighbours

MOST_NEIGHBOURS = 500
_FEWEST_NEIGHBOURS, _ALL_NEIGHBOURS = 20, 10_000_000  # a large catalogue keeps fewer for each item
_LEAST_COMMON_RATERS = 2  # so that no similarity reveals a single user's ratings
# Beyond these sizes an even sample is used, since the number of pairs grows quadratically.
_MOST_RATERS, _MOST_RATED = 2_000, 1_000
_MOST_PARTIAL = 5_000  # on a cluster, each process returns this many of a row's largest partial sums
_ROWS_AT_ONCE, _BLOCKS = 4_096, 32


@dataclass(frozen=True)
class _Raters:
    """A process's ratings, by item as well as by user."""

    ratings: Ratings
    by_item: "sparse.csc_array[Any]"
    weights: Floats

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        weights = (ratings.per_user**-0.5).astype(np.float32)
        return cls(ratings, ratings.as_matrix(ratings.bins).tocsc(), weights)

    def masses(self) -> Floats:
        """Return each item's c_ii."""
        by_item, interests = self.by_item, interest(self.ratings.scale)
        return _masses(by_item.indptr, by_item.indices, by_item.data, self.weights, interests)


def find_neighbours(corpus: Corpus, progress: Progress = no_progress) -> Neighbours:
    keep = min(max(_ALL_NEIGHBOURS // corpus.item_count, _FEWEST_NEIGHBOURS), MOST_NEIGHBOURS)
    raters = corpus.shards().map(_Raters.of)
    masses = raters.total(_Raters.masses) + 1
    sampled = np.minimum(_MOST_RATERS / np.maximum(corpus.per_item, 1), 1)
    searches = raters.map(_with_tables, sampled, masses**-0.5)
    wanted = (keep, _LEAST_COMMON_RATERS) if corpus.process_count == 1 else (_MOST_PARTIAL, 1)
    shares, row_scales = (corpus.per_item / corpus.user_count).astype(np.float32), masses**-0.7
    parts: list[tuple[Ints, Ints, Floats, Floats]] = []

    def finish(found: "sparse.csr_array[Any]", first: int, block: slice) -> tuple[Ints, Ints, Floats, Floats]:
        starts = found.indptr[block.start : block.stop + 1]
        sizes, items, sums = _strongest_of_rows(starts, found.indices, found.data, keep)
        own = np.repeat(np.arange(first + block.start, first + block.stop), sizes)
        sums /= sampled[own]
        correlations = _correlations(sums.imag / corpus.user_count, shares[own], shares[items])
        return sizes, items, sums.real * row_scales[own], correlations

    for first in range(0, corpus.item_count, _ROWS_AT_ONCE):
        rows = np.arange(first, min(first + _ROWS_AT_ONCE, corpus.item_count))
        found = searches.total(_pairs, rows, *wanted)
        parts += in_parallel(partial(finish, found, first), _blocks(len(rows)))
        progress((rows[-1] + 1) / corpus.item_count)
    sizes, items, strengths, correlations = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Neighbours(np.concatenate([[0], sizes.cumsum()]), items, strengths, correlations)


def _with_tables(raters: _Raters, sampled: Floats, column_scales: Floats) -> tuple[Any, ...]:
    """Return the arguments of `_nearest` after its first three, so that each process gets them only once."""
    ratings, by_item = raters.ratings, raters.by_item
    by_user = ratings.first_user, ratings.starts, ratings.items, ratings.bins
    of_items = by_item.indptr, by_item.indices, by_item.data
    return *by_user, *of_items, raters.weights, interest(ratings.scale), sampled, column_scales


def _pairs(tables: tuple[Any, ...], rows: Ints, keep: int, least_common: int) -> "sparse.csr_array[Any]":
    """Return the rows' partial sums as complex numbers: the similarity is real, the common raters imaginary.

    One sparse addition then adds up both.
    """
    parts = in_parallel(lambda block: _nearest(rows[block], keep, least_common, *tables), _blocks(len(rows)))
    sizes, items, sums = (np.concatenate(column) for column in zip(*parts, strict=True))
    starts = np.concatenate([[0], sizes.cumsum()]).astype(np.int32)
    return sparse.csr_array((sums, items, starts), shape=(len(rows), len(tables[-1])))


def _blocks(rows: int) -> list[slice]:
    cuts = np.linspace(0, rows, _BLOCKS + 1).astype(int).tolist()
    return [slice(start, stop) for start, stop in pairwise(cuts) if start < stop]


def _correlations(both: Floats, first: Floats, second: Floats) -> Floats:
    """Return phi coefficients, clipped at 0, from the shares of users who rated both items and each one."""
    spread = np.sqrt(first * (1 - first) * second * (1 - second)) + 1e-9
    correlations: Floats = np.clip((both - first * second) / spread, 0, 1)
    return correlations


@kernel
def _masses(item_starts: Ints, raters: Ints, item_bins: Ints, weights: Floats, interests: Floats) -> Floats:
    masses = np.zeros(len(item_starts) - 1, np.float32)
    for item in range(len(masses)):
        mass = 0.0
        for n in range(item_starts[item], item_starts[item + 1]):
            mass += weights[raters[n]] * interests[item_bins[n]] ** 2
        masses[item] = mass
    return masses


@kernel
def _nearest(
    rows: Ints,
    keep: int,
    least_common: int,
    first_user: int,
    starts: Ints,
    items: Ints,
    bins: Ints,
    item_starts: Ints,
    raters: Ints,
    item_bins: Ints,
    weights: Floats,
    interests: Floats,
    sampled: Floats,  # [item]: the share of its raters that is looked at
    column_scales: Floats,
) -> tuple[Ints, Ints, Any]:
    """Find each row's top neighbours. Return the rows' sizes, then all their neighbours and sums."""
    sums = np.zeros((len(column_scales), 2), np.float32)  # c_ij, and the number of common raters
    met, found = np.empty(len(sums) + 1, np.int32), np.empty(len(sums), np.float32)
    sizes, kept = np.zeros(len(rows), np.int64), np.empty(len(rows) * keep, np.int32)
    kept_sums, end = np.empty(len(kept), np.complex64), 0
    for position, row in enumerate(rows):
        met_count = 0
        for own in range(item_starts[row], item_starts[row + 1]):
            user = raters[own]
            if (first_user + user + row) * GOLDEN_RATIO % 1 >= sampled[row]:
                continue
            stride = (starts[user + 1] - starts[user]) // _MOST_RATED + 1
            weight = weights[user] * interests[item_bins[own]] * np.float32(stride)
            for n in range(starts[user] + row % stride, starts[user + 1], stride):
                item = np.uint32(items[np.uint64(n)])  # unsigned: no check for negative indices
                met[np.uint64(met_count)] = item
                met_count += sums[item, 1] == 0
                sums[item, 0] += weight * interests[bins[np.uint64(n)]]
                sums[item, 1] += np.float32(1)

        candidates = 0
        for item in met[:met_count]:
            if item != row and sums[item, 1] >= least_common:
                met[candidates], found[candidates] = item, sums[item, 0] * column_scales[item]
                candidates += 1
            else:
                sums[item, 0] = sums[item, 1] = 0
        for item in _strongest(met[:candidates], found[:candidates], keep):
            kept[end], kept_sums[end] = item, complex(sums[item, 0] * column_scales[item], sums[item, 1])
            sizes[position] += 1
            end += 1
        for item in met[:candidates]:
            sums[item, 0] = sums[item, 1] = 0
    return sizes, kept[:end].copy(), kept_sums[:end].copy()


@kernel
def _strongest(labels: Ints, strengths: Floats, keep: int) -> Ints:
    """Return the labels of the `keep` strongest, in ascending order. Ties go to the lowest labels."""
    if len(labels) > keep:
        least = np.partition(strengths, len(labels) - keep)[-keep]
        labels = np.concatenate((labels[strengths > least], np.sort(labels[strengths == least])))[:keep]
    return np.sort(labels)


@kernel
def _strongest_of_rows(starts: Ints, items: Ints, sums: Any, keep: int) -> tuple[Ints, Ints, Any]:
    """Keep each row's strongest neighbours with enough common raters, once the processes' sums are added."""
    sizes, kept, end = np.zeros(len(starts) - 1, np.int64), np.empty(starts[-1] - starts[0], np.int32), 0
    for row in range(len(sizes)):
        places = np.arange(starts[row], starts[row + 1], dtype=np.int32)
        places = places[sums[places].imag >= _LEAST_COMMON_RATERS]
        if len(places) > keep:
            places = _strongest(places, sums[places].real.copy(), keep)
        kept[end : end + len(places)], sizes[row] = places, len(places)
        end += len(places)
    return sizes, items[kept[:end]].astype(np.int32), sums[kept[:end]]
