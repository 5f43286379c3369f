"""Items that the same people rate and like.

S[i,j] = c_ij / ((c_ii + 1)^0.7 (c_jj + 1)^0.5)
c_ij = Σ over common raters of (interest in i) × (interest in j) × (their number of ratings)^−½
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints, Progress, no_progress
from models.compute.jit import kernel
from models.compute.threads import all_cores
from models.data.ratings import Ratings
from models.familiarity.traits import interest

MOST_NEIGHBOURS = 500
_FEWEST_NEIGHBOURS, _ALL_NEIGHBOURS = 20, 10_000_000  # a large catalogue keeps fewer for each item
_LEAST_COMMON_RATERS = 2  # so that no single user shows through
# Beyond these an even sample stands for all, or pairs would grow with the square.
_MOST_RATERS, _MOST_RATED = 2_000, 1_000
_BLOCKS = 64


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Item i's neighbours are at `starts[i]:starts[i + 1]`, in the order of their positions."""

    starts: Ints
    items: Ints
    strengths: Floats
    correlations: Floats  # of having rated the two, at least 0

    def scores(self, rated: Ints, weights: Floats) -> Floats:
        """Σ_i weights[i] S[i,j] for every item j but the rated ones, scaled to lie within ±1."""
        return _scores(self.starts, self.items, self.strengths, rated, weights.astype(np.float32))

    def strongest(self, rated: Ints, others: Ints, most: int) -> tuple[Ints, Floats]:
        """The rated items with the highest S to each of the distinct `others`, and that S.

        Both are [other, place], strongest first. A place that is not filled has strength 0.
        """
        return _strongest(self.starts, self.items, self.strengths, rated, others, most)

    def overlap(self, asked: Ints, others: Ints) -> Floats:
        """For each of `others`, its largest correlation with any of `asked`."""
        largest: Floats = _look_up(self.starts, self.items, self.correlations, asked, others).max(
            0, initial=0
        )
        return largest


def find_neighbours(ratings: Ratings, progress: Progress = no_progress) -> Neighbours:
    keep = min(max(_ALL_NEIGHBOURS // ratings.item_count, _FEWEST_NEIGHBOURS), MOST_NEIGHBOURS)
    by_item = ratings.as_matrix(ratings.bins).tocsc()
    weights = (ratings.per_user**-0.5).astype(np.float32)
    interests = interest(ratings)
    masses = _masses(by_item.indptr, by_item.indices, by_item.data, weights, interests) + 1
    by_user, of_items = (
        (ratings.starts, ratings.items, ratings.bins),
        (by_item.indptr, by_item.indices, by_item.data),
    )
    tables = *by_user, *of_items, weights, interests, masses**-0.7, masses**-0.5
    blocks = np.array_split(np.arange(ratings.item_count), _BLOCKS)
    parts = []
    with all_cores() as pool:
        for part in pool.map(lambda rows: _nearest(rows, keep, *tables), blocks):
            parts.append(part)
            progress(len(parts) / _BLOCKS)
    sizes, items, strengths, common = (np.concatenate(column) for column in zip(*parts, strict=True))
    shares = (ratings.per_item / ratings.user_count).astype(np.float32)
    correlations = _correlations(common / ratings.user_count, np.repeat(shares, sizes), shares[items])
    return Neighbours(np.concatenate([[0], sizes.cumsum()]), items, strengths, correlations)


def _correlations(both: Floats, first: Floats, second: Floats) -> Floats:
    spread = np.sqrt(first * (1 - first) * second * (1 - second)) + 1e-9
    correlations: Floats = np.clip((both - first * second) / spread, 0, 1)
    return correlations


@kernel
def _masses(item_starts: Ints, raters: Ints, item_bins: Ints, weights: Floats, interests: Floats) -> Floats:
    masses = np.zeros(len(item_starts) - 1, np.float32)
    for item in range(len(masses)):
        for n in range(item_starts[item], item_starts[item + 1]):
            masses[item] += weights[raters[n]] * interests[item_bins[n]] ** 2
    return masses


@kernel
def _nearest(
    rows: Ints,
    keep: int,
    starts: Ints,
    items: Ints,
    bins: Ints,
    item_starts: Ints,
    raters: Ints,
    item_bins: Ints,
    weights: Floats,
    interests: Floats,
    row_scales: Floats,
    column_scales: Floats,
) -> tuple[Ints, Ints, Floats, Floats]:
    """Each row's size, then all rows' neighbours, their strengths and their numbers of common raters."""
    sums = np.zeros((len(row_scales), 2), np.float32)  # c_ij, and the number of common raters
    met, found = np.empty(len(sums) + 1, np.int32), np.empty(len(sums), np.float32)
    sizes, kept = np.zeros(len(rows), np.int64), np.empty(len(rows) * keep, np.int32)
    strengths, common = np.empty(len(kept), np.float32), np.empty(len(kept), np.float32)
    end = 0
    for position, row in enumerate(rows):
        rater_count = item_starts[row + 1] - item_starts[row]
        sample = range(item_starts[row], item_starts[row + 1], rater_count // _MOST_RATERS + 1)
        met_count = 0
        for own in sample:
            user = raters[own]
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
            if item != row and sums[item, 1] >= _LEAST_COMMON_RATERS:
                met[candidates], found[candidates] = item, sums[item, 0] * column_scales[item]
                candidates += 1
            else:
                sums[item] = 0
        least = np.partition(found[:candidates], candidates - keep)[-keep] if candidates > keep else 0.0
        chosen = np.concatenate(
            (met[:candidates][found[:candidates] > least], met[:candidates][found[:candidates] == least])
        )
        sampling = rater_count / max(len(sample), 1)
        for item in np.sort(chosen[:keep]):
            kept[end], common[end] = item, sums[item, 1] * sampling
            strengths[end] = sums[item, 0] * sampling * row_scales[row] * column_scales[item]
            sizes[position] += 1
            end += 1
        for item in met[:candidates]:
            sums[item] = 0
    return sizes, kept[:end].copy(), strengths[:end].copy(), common[:end].copy()


@kernel
def _scores(starts: Ints, items: Ints, strengths: Floats, rated: Ints, weights: Floats) -> Floats:
    scores = np.zeros(len(starts) - 1, np.float32)
    for position, item in enumerate(rated):
        for n in range(starts[item], starts[item + 1]):
            scores[items[n]] += weights[position] * strengths[n]
    scores[rated] = 0
    largest = np.float32(0)
    for score in scores:
        largest = max(largest, abs(score))
    if largest > 0:
        scores /= largest
    return scores


@kernel
def _look_up(starts: Ints, items: Ints, entries: Floats, rows: Ints, columns: Ints) -> Floats:
    table = np.zeros((len(rows), len(columns)), np.float32)
    for r, row in enumerate(rows):
        own = items[starts[row] : starts[row + 1]]
        for c, column in enumerate(columns):
            place = np.searchsorted(own, column)
            if place < len(own) and own[place] == column:
                table[r, c] = entries[starts[row] + place]
    return table


@kernel
def _strongest(
    starts: Ints, items: Ints, strengths: Floats, rated: Ints, others: Ints, most: int
) -> tuple[Ints, Floats]:
    rows = np.full(len(starts) - 1, -1, np.int32)
    rows[others] = np.arange(len(others))
    sources, found = np.zeros((len(others), most), np.int64), np.zeros((len(others), most), np.float32)
    for source in rated:
        for n in range(starts[source], starts[source + 1]):
            row, place = rows[items[n]], most - 1
            if row >= 0 and strengths[n] > found[row, place]:
                while place > 0 and strengths[n] > found[row, place - 1]:
                    sources[row, place], found[row, place] = sources[row, place - 1], found[row, place - 1]
                    place -= 1
                sources[row, place], found[row, place] = source, strengths[n]
    return sources, found
