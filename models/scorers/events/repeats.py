"""Coming back to an item: how the user has met it so far, and how often others return to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.data.events import EventLog
from models.scorers.events.base import EventScorer, network_input
from models.sequence.data import EventData
from models.sequence.visits import OWN, Visits

_FIXED = {"seen": 1.0, "count": 1.0, "recent": 1.0}
_PSEUDO_USERS = 10.0


@dataclass(frozen=True, eq=False)
class RepeatScorer(EventScorer):
    """All features are 0 for an item that is not in the history."""

    name = "repeats"
    features = tuple(network_input(f"own_{name}", _FIXED.get(name, 0.0)) for name in (*OWN, "item_returns"))

    item_returns: Floats  # the log of how much more than usual an item's people come back to it

    @classmethod
    def fit(cls, data: EventData) -> Self:
        log, returned = data.log, data.log.pieces.total(_returned)
        usual = (returned.sum() + 1) / (log.users_per_item.sum() + 1)
        ratios = (returned / usual + _PSEUDO_USERS) / (log.users_per_item + _PSEUDO_USERS)
        return cls(np.log(ratios).astype(np.float32))

    def describe(self, visits: Visits, candidates: Ints) -> Floats:
        own = np.column_stack([visits.own, self.item_returns[visits.items]])
        return _of_candidates(
            visits.starts, visits.items, own, candidates, np.zeros(self.item_count + 1, np.int32)
        )


def _returned(log: EventLog) -> Ints:
    pairs = np.unique(log.users[~log.is_latest].astype(np.int64) << 32 | log.items[~log.is_latest])
    return np.bincount(pairs & 0xFFFFFFFF, minlength=len(log.vocabulary))


@kernel
def _of_candidates(starts: Ints, items: Ints, own: Floats, candidates: Ints, rows: Ints) -> Floats:
    found = np.zeros((len(candidates), candidates.shape[1], own.shape[1]), np.float32)
    for visit in range(len(candidates)):
        for row in range(starts[visit], starts[visit + 1]):
            rows[items[row]] = row + 1
        for slot in range(candidates.shape[1]):
            row = rows[candidates[visit, slot]]
            if row:
                for feature in range(own.shape[1]):
                    found[visit, slot, feature] = own[row - 1, feature]
        for row in range(starts[visit], starts[visit + 1]):
            rows[items[row]] = 0
    return found
