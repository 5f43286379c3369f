"""What a scorer of events is, and the one that turns a user's events into a visit for the others."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints
from models.data.events import EventLog
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.scorers.base import Feature, Features, Scorer, UserState
from models.sequence.data import EventData
from models.sequence.visits import CONTEXT, WEIGHTINGS, Events, Visits
from models.sequence.worth import Worths


def network_input(name: str, for_events: float = 0.0) -> Feature:
    return Feature(name, 0.0, (0.0, 0.0), for_events=for_events)


def by_weighting(name: str, *for_events: float) -> tuple[Feature, ...]:
    """A feature for each way of weighting the history."""
    return tuple(
        network_input(f"{name}_{how}", each) for how, each in zip(WEIGHTINGS, for_events, strict=True)
    )


@dataclass(frozen=True, eq=False)
class EventScorer(Scorer):
    """It scores many visits at once, because the ranker learns from tens of thousands."""

    @classmethod
    @abstractmethod
    def fit(cls, data: EventData) -> Self: ...

    @abstractmethod
    def describe(self, visits: Visits, candidates: Ints) -> Floats:
        """The features as [visit, candidate, feature]. A visit's candidates are distinct, or -1 for none."""

    def score(self, user: UserState, items: Ints) -> Features:
        found = self.describe(visit_of(user), items[None].astype(np.int32))[0]
        return dict(zip((each.name for each in self.features), np.ascontiguousarray(found.T), strict=True))


@dataclass(frozen=True, eq=False)
class VisitScorer(EventScorer):
    """Features of the history as a whole, which tell the network how far to trust each of the others."""

    name = "visit"
    features = tuple(network_input(f"visit_{name}") for name in (*CONTEXT, "last_popularity"))

    log_users: Floats
    worths: Worths
    has_baskets: bool

    @classmethod
    def fit(cls, data: EventData) -> Self:
        return cls(np.log1p(data.log.users_per_item, dtype=np.float32), data.worths, data.has_baskets)

    def events_of(self, log: EventLog) -> Events:
        """A log's events as a request would bring them: without the items that were not trained on."""
        items = np.where(self.log_users[log.items] > 0, log.items, np.int32(-1))
        return self._events(items, log.types, log.times, log.values)

    def prepare(self, user: UserState) -> Visits:
        own = user.history.events
        types = self.worths.type_names.positions(own.types)
        events = self._events(own.items.astype(np.int32), types, own.times, own.values)
        return Visits.of(events, np.zeros(1, np.int64), np.array([len(types)]), self.item_count)

    def describe(self, visits: Visits, candidates: Ints) -> Floats:
        of_last = np.append(self.log_users[visits.items], np.float32(0))[visits.starts[:-1]]
        context = np.column_stack([visits.context, of_last])
        return np.broadcast_to(context[:, None], (*candidates.shape, context.shape[1]))

    def _events(self, items: Ints, types: Ints, times: Ints, values: Floats) -> Events:
        kinds, baskets = (
            self.worths.kinds(types, values),
            times if self.has_baskets else np.arange(len(times)),
        )
        return Events(items, times, baskets, self.worths.worths.take(kinds), self.worths.returns.take(kinds))

    def to_arrays(self) -> Arrays:
        own = self.worths
        return {
            "log_users": self.log_users,
            "has_baskets": np.array(self.has_baskets),
            "type_names": own.type_names.to_array(),
            "cuts": own.cuts,
            "worths": own.worths,
            "returns": own.returns,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        tables = arrays["cuts"], arrays["worths"], arrays["returns"]
        worths = Worths(Vocabulary.from_array(arrays["type_names"]), *tables)
        return cls(arrays["log_users"], worths, bool(arrays["has_baskets"]))


def visit_of(user: UserState) -> Visits:
    visits: Visits = user.prepared(user.scorer(VisitScorer))
    return visits
