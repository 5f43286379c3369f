"""What people did since the training. An item's share of attention moves from what it was to what it is.

    share = (faded count + prior mass × share at training) / (all faded counts + prior mass)

Training chooses the fading and the prior mass that best foretell its own newest events.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, find_sorted
from models.compute.top import leading
from models.data.events import EventLog
from models.data.news import Pulse
from models.data.sharded_log import ShardedLog
from models.scorers.base import Feature, Features, Scorer, UserState

_HORIZONS = 50 * 3.0 ** np.arange(8)  # after so many later events, a person counts a quarter
_PRIOR_MASSES = 4.0 ** np.arange(-2, 4)  # as multiples of the horizon
_USUAL = 1_000.0, 1_000.0
_CHECKS, _NEXT, _MOST_REPLAYED, _FEWEST_REPLAYED = 20, 100, 100_000, 500
_MOST_READ = 4_000_000  # of the newest events
_MOST_RISE = 20.0
_PROPOSED = 30


@dataclass(frozen=True, eq=False)
class LiveScorer(Scorer):
    """`rise` is the log of the factor by which a trained item's share has grown beside the others'."""

    name = "live"
    features = (Feature("rise", 1.0, (1.0, 1.0)),)

    shares: Floats
    newest_time: Ints  # of the events that training read
    horizon: Floats
    prior_mass: Floats
    mean_rating: Floats

    @classmethod
    def of(cls, people: Floats, log: ShardedLog | None, mean_rating: float) -> Self:
        if log is None:
            shares, newest, fading = _shares(people), -(2**62), _USUAL
        else:
            items, times = map(np.concatenate, log.pieces.total(_newest, _MOST_READ / len(log)))
            items = items[np.argsort(times, kind="stable")]
            shares, newest, fading = _lately(items, len(people)), times.max(), _fading(items, len(people))
        return cls(shares.astype(np.float32), np.array(newest), *map(np.array, (*fading, mean_rating)))

    def pulse(self, users: Ints, rows: Ints, times: Ints) -> Pulse | None:
        """From recent events, the newest first. None if none came after the training."""
        users = np.unique(users, return_inverse=True)[1]
        firsts = np.sort(np.unique(users << 32 | rows, return_index=True)[1])
        users, rows, count = users[firsts], rows[firsts], int((times[firsts] > self.newest_time).sum())
        if not count:
            return None
        known, items, audiences = np.unique(rows, return_inverse=True, return_counts=True)
        scales = ((np.bincount(users)[users] + 5) * (audiences[items] + 1)) ** -0.5
        active, newest, places = np.unique(rows[:count], return_index=True, return_inverse=True)
        weights = _faded(count, float(self.horizon))
        counts = np.bincount(places, weights).astype(np.float64)
        people = sparse.csr_array((weights, (places, users[:count])), shape=(len(active), users.max() + 1))
        shared = np.maximum(counts - weights[newest], 0)
        return Pulse(active, counts, shared, people, known, sparse.csr_array((scales, (items, users))))

    def score(self, user: UserState, items: Ints) -> Features:
        if (pulse := user.catalog.news.pulse) is None:
            return {"rise": 0.0}
        (own, places), rises = find_sorted(items, pulse.rows), np.zeros(len(items), np.float32)
        expected = self.prior_mass * self.shares[items[own]]
        rises[own] = np.log(np.minimum(1 + pulse.shared[places] / (expected + 1), _MOST_RISE))
        return {"rise": rises}

    def propose(self, user: UserState) -> Ints:
        if (pulse := user.catalog.news.pulse) is None:
            return super().propose(user)
        trained = np.flatnonzero((pulse.rows < self.item_count) & (pulse.shared > 0))
        return pulse.rows[trained[leading(pulse.shared[trained], _PROPOSED)]]


def _newest(log: EventLog, share: float) -> tuple[list[Ints], list[Ints]]:
    kept = log.is_latest & (log.ages <= share)
    return [log.items[kept]], [log.times[kept]]


def _faded(count: int, horizon: float) -> Floats:
    """Age is counted in events, not hours, so that a quiet night ages nothing."""
    return (1 + np.arange(count) / horizon) ** -2


def _shares(counts: Floats) -> Floats:
    shares: Floats = (counts + 0.2) / (counts + 0.2).sum()
    return shares


def _lately(items: Ints, item_count: int) -> Floats:
    return _shares(
        np.bincount(items[::-1], _faded(len(items), len(items) / 5 + 1), item_count).astype(np.float64)
    )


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
