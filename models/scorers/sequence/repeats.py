"""The history itself: how the person has met an item so far, and what kind of visit this is."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress, workspace
from models.compute.jit import kernel
from models.compute.top import move_best_first
from models.data.dataset import Dataset
from models.data.interactions import Interactions
from models.data.query import Query
from models.data.summary import CONTEXT, OWN
from models.scorers.base import SHORTLIST, Feature, Scorer

_PSEUDO_USERS = 10.0
_FAVOURED = ("seen", "count", "recent")
_SEEN, _COUNT = OWN.index("seen"), OWN.index("count")


@dataclass(frozen=True, eq=False)
class ContextScorer(Scorer):
    """Features of the history as a whole, which tell the network how far to trust each of the others."""

    name = "context"
    provides = tuple(Feature(f"visit_{name}") for name in (*CONTEXT, "last_popularity"))

    people: Ints

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(data.people)

    def features(self, query: Query, items: Ints) -> Floats:
        own = query.summary
        return _of_visits(own.starts, own.items, own.context, self.people)


@dataclass(frozen=True, eq=False)
class RepeatScorer(Scorer):
    """All features are 0 for an item that is not in the history."""

    name = "repeats"
    provides = tuple(Feature(f"own_{name}", float(name in _FAVOURED)) for name in (*OWN, "item_returns"))
    turns = 6
    is_personal = True

    item_returns: Floats  # the log of how much more than usual an item's people come back to it

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if not data.event_count:
            return None
        returned, people = data.log.pieces.total(_returned, len(data.items)), data.in_log * data.people
        usual = (returned.sum() + 1) / (people.sum() + 1)
        return cls(np.log((returned / usual + _PSEUDO_USERS) / (people + _PSEUDO_USERS)).astype(np.float32))

    def features(self, query: Query, items: Ints) -> Floats:
        own, slots = query.summary, workspace(len(self.item_returns) + 1).slots
        return _of_items(own.starts, own.items, own.own, self.item_returns, items, slots)

    def propose(self, query: Query, eligible: Mask) -> Ints:
        own = query.summary
        return _best_own(own.starts, own.items, own.own, own.by_span, eligible)


def _returned(log: Interactions, item_count: int) -> Ints:
    pairs = np.unique(log.users[~log.is_latest].astype(np.int64) << 32 | log.items[~log.is_latest])
    return np.bincount(pairs & 0xFFFFFFFF, minlength=item_count)


@kernel
def _of_items(starts: Ints, items: Ints, own: Floats, returns: Floats, others: Ints, slots: Ints) -> Floats:
    found = np.zeros((own.shape[1] + 1, len(others), others.shape[1]), np.float32)
    for history in range(len(others)):
        for row in range(starts[history], starts[history + 1]):
            slots[items[row]] = row + 1
        for place in range(others.shape[1]):
            row = slots[others[history, place]] - 1
            if row >= 0:
                for feature in range(own.shape[1]):
                    found[feature, history, place] = own[row, feature]
                found[-1, history, place] = returns[items[row]] * own[row, 0]
        for row in range(starts[history], starts[history + 1]):
            slots[items[row]] = 0
    return found


@kernel
def _best_own(starts: Ints, items: Ints, own: Floats, by_span: Floats, eligible: Mask) -> Ints:
    found = np.full((len(starts) - 1, SHORTLIST), -1, np.int32)
    kept, scores = np.empty_like(items), np.empty(len(items), np.float32)
    for history in range(len(found)):
        count = np.int64(0)
        for at in range(starts[history], starts[history + 1]):
            kept[count], scores[count] = items[at], own[at, _COUNT] + by_span[at, 1] + by_span[at, 2]
            count += eligible[items[at]] and own[at, _SEEN] > 0
        for n in range(move_best_first(scores, kept, count, np.int64(SHORTLIST))):
            found[history, n] = kept[n]
    return found


@kernel
def _of_visits(starts: Ints, items: Ints, context: Floats, people: Ints) -> Floats:
    found = np.zeros((context.shape[1] + 1, len(context), 1), np.float32)
    for history in range(len(context)):
        for feature in range(context.shape[1]):
            found[feature, history, 0] = context[history, feature]
        if starts[history] < starts[history + 1]:
            found[-1, history, 0] = math.log(1 + people[items[starts[history]]])
    return found
