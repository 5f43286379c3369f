"""What people did since the training. An item's share of attention moves from what it was to what it is.

    share = (faded count + prior mass × share at training) / (all faded counts + prior mass)

Training chooses the fading and the prior mass that best foretell its own newest events.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, Progress, find_sorted
from models.compute.top import first_eligible
from models.data.biases import fit_biases
from models.data.catalog import LiveCounts
from models.data.dataset import Dataset
from models.data.interactions import NO_TIME, Interactions
from models.data.query import Query
from models.scorers.base import Feature, Scorer, Shares

_HORIZONS = 50 * 3.0 ** np.arange(8)  # after so many later events, a person counts a quarter
_PRIOR_MASSES = 4.0 ** np.arange(-2, 4)  # as multiples of the horizon
_USUAL = 1_000.0, 1_000.0
_CHECKS, _NEXT, _MOST_REPLAYED, _FEWEST_REPLAYED = 20, 100, 100_000, 500
_MOST_READ = 4_000_000  # of the newest events
_MOST_RISE = 20.0
_PROPOSED = 30
_PERSONAL = 0.7
_RATINGS_MASS = 1_000


@dataclass(frozen=True, eq=False)
class LiveScorer(Scorer):
    """`rise` is the log of the factor by which a trained item's share has grown beside the others'."""

    name = "live"
    provides = (Feature("rise", 1.0, is_fixed=True, for_strangers=1.0),)

    trained_shares: Floats
    newest_time: int  # of the events that training read
    horizon: float
    prior_mass: float
    mean_rating: float

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if data.is_trial:
            return None
        shares, newest, fading = _shares(data.people.astype(np.float64)), NO_TIME, _USUAL
        if data.event_count:
            items, times = map(np.concatenate, data.log.pieces.total(_newest, _MOST_READ / len(data.log)))
            items, newest = items[np.argsort(times, kind="stable")], int(times.max())
            logged = float(data.in_log @ shares)
            shares = logged * _lately(items, len(shares)) + (1 - logged) * shares
            fading = _fading(items, len(shares))
        mean = 0.0 if data.ratings is None else fit_biases(data.ratings).mean
        return cls(shares.astype(np.float32), newest, *map(float, (*fading, mean)))

    def count(self, users: Ints, rows: Ints, times: Ints) -> LiveCounts | None:
        """Counts recent events, which come newest first. None if none came after the training."""
        users = np.unique(users, return_inverse=True)[1]
        firsts = np.sort(np.unique(users << 32 | rows, return_index=True)[1])
        users, rows, count = users[firsts], rows[firsts], int((times[firsts] > self.newest_time).sum())
        if not count:
            return None
        known, items, audiences = np.unique(rows, return_inverse=True, return_counts=True)
        scales = ((np.bincount(users)[users] + 5) * (audiences[items] + 1)) ** -0.5
        active, newest, places = np.unique(rows[:count], return_index=True, return_inverse=True)
        weights = _faded(count, self.horizon)
        counts = np.bincount(places, weights).astype(np.float64)
        people = sparse.csr_array((weights, (places, users[:count])), shape=(len(active), users.max() + 1))
        shared = np.maximum(counts - weights[newest], 0)  # so that nobody makes a trend alone
        rising = active[is_trained := (active < self.item_count) & (shared > 0)]
        rises = 0 * self.trained_shares
        expected = self.prior_mass * self.trained_shares[rising]
        rises[rising] = np.log(np.minimum(1 + shared[is_trained] / (expected + 1), _MOST_RISE))
        rising = rising[np.argsort(-shared[is_trained], kind="stable")]
        known_by = sparse.csr_array((scales, (items, users)))
        return LiveCounts(active, counts, rises, rising.astype(np.int64), people, known, known_by)

    def features(self, query: Query, items: Ints) -> Floats | None:
        return None if (live := query.catalog.live.counts) is None else live.rises.take(items)[None]

    def propose(self, query: Query, eligible: Mask) -> Ints | None:
        if (live := query.catalog.live.counts) is None:
            return None
        return first_eligible(live.rising, eligible, _PROPOSED)[None]

    def shares(self, query: Query) -> Shares | None:
        """New items' shares of attention, from their first likes and first events."""
        live, ratings = query.catalog.live.counts, query.catalog.live.ratings
        if live is not None and live.rows[-1] < self.item_count and query.catalog.live.new_items is None:
            live = None  # it has counted no new item
        if query.is_cart or (live is None and not len(ratings.rows)):
            return None
        liked = ratings.likes / (ratings.since_training + _RATINGS_MASS)
        if live is None:
            return Shares(ratings.rows, liked)
        is_new, total = live.rows >= self.item_count, live.counts.sum() + self.prior_mass
        taken = float(live.counts[is_new].sum() / total)
        is_new[query.catalog.live.find_new_items(live.rows)[0]] = True
        rows, visited = live.rows[is_new], _personal(live, query.positives)[is_new] / total
        return Shares(np.append(ratings.rows, rows), np.append(liked, visited), taken)


def _personal(live: LiveCounts, positives: Ints) -> Floats:
    """The counts, mostly shared out by the people whose recent items are like the user's (user-based kNN)."""
    _, places = find_sorted(positives, live.known_rows)
    if not (len(places) and (theirs := live.people @ np.square(live.known_by[places].sum(axis=0))).any()):
        return live.counts
    mixed: Floats = (1 - _PERSONAL) * live.counts + _PERSONAL * live.counts.sum() * theirs / theirs.sum()
    return mixed


def _newest(log: Interactions, share: float) -> tuple[list[Ints], list[Ints]]:
    kept = log.is_latest & (log.ages <= share)
    return [log.items[kept]], [log.times[kept]]


def _faded(count: int, horizon: float) -> Floats:
    """Age is counted in events, not hours, so that a quiet night ages nothing."""
    return (1 + np.arange(count) / horizon) ** -2


def _shares(counts: Floats) -> Floats:
    shares: Floats = (counts + 0.2) / (counts + 0.2).sum()
    return shares


def _lately(items: Ints, item_count: int) -> Floats:
    return _shares(np.bincount(items[::-1], _faded(len(items), len(items) / 5 + 1), item_count) * 1.0)


def _fading(items: Ints, item_count: int) -> tuple[float, float]:
    """Replays the newest fifth of the items of events, which come oldest first."""
    cut = len(items) - min(len(items) // 5, _MOST_REPLAYED)
    if len(items) - cut < _FEWEST_REPLAYED:
        return _USUAL
    before, fits = _lately(items[:cut], item_count), np.zeros((len(_HORIZONS), len(_PRIOR_MASSES)))
    for end in np.linspace(cut, len(items) - _NEXT, _CHECKS + 1).astype(int)[1:].tolist():
        since, following = items[cut:end][::-1], items[end : end + _NEXT]
        for row, horizon in enumerate(_HORIZONS):
            weights, masses = _faded(len(since), horizon), horizon * _PRIOR_MASSES[:, None]
            counts = np.bincount(since, weights, item_count)[following]
            fits[row] += np.log((counts + masses * before[following]) / (weights.sum() + masses)).sum(axis=1)
    row, column = divmod(int(fits.argmax()), len(_PRIOR_MASSES))
    return _HORIZONS[row], _HORIZONS[row] * _PRIOR_MASSES[column]
