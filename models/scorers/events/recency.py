"""How many people had an event on each item: ever, lately, and in the very newest events."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.top import best
from models.data.events import EventLog
from models.scorers.base import Feature, Features, UserState
from models.scorers.events.base import EventScorer, network_input
from models.sequence.data import EventData
from models.sequence.visits import Visits
from models.sequence.worth import Worths

_SPANS = (np.inf, 0.1, 0.01)  # as shares of all events


@dataclass(frozen=True, eq=False)
class RecencyScorer(EventScorer):
    """log(1 + people), where a person's last event on the item fades over each span.

    `momentum` is how much more of its people came lately than is usual. It is for a user with no history.
    """

    name = "recency"
    features = (
        network_input("people_ever", 0.1),
        network_input("people_lately", 0.3),
        network_input("people_just_now", 0.1),
        Feature("momentum", 0.0, (0.0, 0.0), for_new_users=0.7),
    )

    counts: Floats  # [item, feature]

    @classmethod
    def fit(cls, data: EventData) -> Self:
        ever, lately, now = data.log.pieces.total(_faded_counts, data.worths)
        momentum = np.log((lately + 1) / (ever * lately.sum() / ever.sum() + 1))
        return cls(np.column_stack([*np.log1p([ever, lately, now]), momentum]).astype(np.float32))

    def describe(self, visits: Visits, candidates: Ints) -> Floats:
        return self.counts.take(candidates, axis=0)

    def score(self, user: UserState, items: Ints) -> Features:
        return {each.name: self.counts[items, column] for column, each in enumerate(self.features)}

    @cached_property
    def leading(self) -> Ints:
        """All items, the most popular of late first."""
        return np.argsort(-self.counts[:, 1:3].sum(axis=1), kind="stable").astype(np.int32)

    def most_popular(self, n: int) -> list[Ints]:
        """For each span."""
        return [best(self.counts[:, column], n) for column in range(len(_SPANS))]


def _faded_counts(log: EventLog, worths: Worths) -> Floats:
    items, ages, weights = (each[log.is_latest] for each in (log.items, log.ages, worths.of_events(log)))
    return np.array(
        [np.bincount(items, weights * np.exp(-ages / span), len(log.vocabulary)) for span in _SPANS]
    )
