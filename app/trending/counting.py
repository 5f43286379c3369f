"""What a list of trends is counted from: a window that holds all the events asked for, or else a tally."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from app.events.reading import Codes
from app.events.recent import RecentEvents
from app.events.tally import Tally
from app.events.trends import count_fading, count_people, weighed
from app.serving.schemas import Warned
from models.compute.arrays import Floats, Ints

_PARTIAL = "The events that you asked for cannot all be read just now, so only the newest were counted."

Trends: TypeAlias = tuple[Ints, Floats, int | None]  # codes, their scores, and the oldest event's time


class Counted(NamedTuple):
    source: RecentEvents | Tally
    types: frozenset[str]
    first: int | None  # the start of the period; with none, people fade with age
    until: int | None
    bots: tuple[int, ...] = ()  # beside those that the source knows
    is_partial: bool = False
    returns: frozenset[str] = frozenset()  # those of `types` that have this role

    @classmethod
    def of_tally(cls, tally: Tally, types: frozenset[str]) -> "Counted":
        period = tally.period
        return cls(tally, types, period.first, period.until)

    def trends(self, type_codes: Codes, to_keys: Callable[[Ints], Ints] | None = None) -> Trends:
        """`to_keys` gives the codes of items' products. A tally has those of groups beside the items'."""
        if isinstance(source := self.source, Tally):
            return source.people.items, weighed(*source.people[1:]), source.since
        events = source.of_people
        if self.types:
            events = source.of_types(type_codes.find(self.types), type_codes.find(self.returns))
            events = events.part(~np.isin(events.users, self.bots))
        if self.first is not None:
            events = events.part(events.times >= self.first)
        if self.until is None or not len(events.times):
            return np.empty(0, np.int64), np.empty(0), None
        if to_keys:
            items, places = np.unique(events.items, return_inverse=True)
            events = events._replace(items=to_keys(items)[places])
        if self.first is None:
            return *count_fading(events, source.passers_by, self.until), int(events.times[-1])
        return *count_people(events, source.passers_by), int(events.times[-1])

    def warned(self, others: Warned) -> Warned:
        return {"warnings": [*others.get("warnings", ()), _PARTIAL]} if self.is_partial else others
