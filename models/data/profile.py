"""What the service knows of one person, by item id. `Interactions` has the same as rows."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, NamedTuple

from models.compute.arrays import lazy

MOST_EVENTS = 1_000  # of one user, the newest count
HOUR = 3_600_000_000  # in microseconds, as all times are
DAY = 24 * HOUR

GivenEvent = tuple[str, str, int | None, float | None]  # an event that may lack its time


class Event(NamedTuple):
    item: str
    type: str
    time: int
    value: float | None = None


@dataclass(slots=True, eq=False)
class Events(Sequence[Event]):
    """As columns, which is how the database gives a history and how the models take it."""

    items: Sequence[str] = ()
    types: Sequence[str] = ()
    times: Sequence[int] = ()
    values: Sequence[float | None] = ()

    @staticmethod
    def of(events: Sequence[Event]) -> "Events":
        return events if type(events) is Events else Events(*zip(*events, strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Event]:
        return map(Event, self.items, self.types, self.times, self.values)

    def __getitem__(self, at: Any) -> Any:
        kind: Any = Events if isinstance(at, slice) else Event
        return kind(self.items[at], self.types[at], self.times[at], self.values[at])


def in_order(events: Sequence[GivenEvent], now: int) -> list[Event]:
    """Sorts by time, and ties stay as given. An event with no time came just before the next one, or now.

    A time up to a day ahead is a clock's error, and counts as now. A later one is unknown, and goes first.
    """
    timed, following = [], now + 1
    earliest = min((time for _, _, time, _ in events if time is not None), default=now)
    for item, kind, time, value in reversed(events):
        if time is not None and time > now + DAY:
            timed.append(Event(item, kind, min(earliest, now) - len(events), value))
        else:
            following = following - 1 if time is None else time
            timed.append(Event(item, kind, following, value))
    timed.reverse()
    timed.sort(key=attrgetter("time"))
    return [event if event.time <= now else event._replace(time=now) for event in timed]


@dataclass(frozen=True)
class Profile:
    """Ratings that the user volunteered, and replies to questions, where None is "don't know it"."""

    ratings: Mapping[str, float] = field(default_factory=dict)
    answers: Mapping[str, float | None] = field(default_factory=dict)
    times: Mapping[str, int] = field(default_factory=dict)  # microseconds since 1970, where they are known
    picks: Mapping[str, bool] = field(default_factory=dict)  # the covers shown, and whether each was tapped
    interests: Sequence[str] = ()  # categories that the user says they like
    events: Sequence[Event] = ()  # those that show interest, oldest first
    disliked: Collection[str] = ()  # items whose newest event says so
    excluded: Collection[str] = ()  # items that an event keeps out of lists

    @lazy
    def rated(self) -> Mapping[str, float]:
        """All ratings. An answer replaces a volunteered rating, but "don't know" removes nothing."""
        if not self.answers:
            return self.ratings
        return {**self.ratings, **{item: value for item, value in self.answers.items() if value is not None}}

    @property
    def size(self) -> int:
        """About how many entries it has."""
        return (
            len(self.ratings)
            + len(self.answers)
            + len(self.picks)
            + max(len(self.events), len(self.excluded), len(self.disliked))
        )

    @property
    def picked(self) -> list[str]:
        """The covers that were tapped."""
        return [item for item, is_picked in self.picks.items() if is_picked]

    @property
    def seen(self) -> set[str]:
        """The items that must not be asked about again."""
        return {*self.ratings, *self.answers}

    @property
    def shown(self) -> set[str]:
        """The items that must not be in a grid again."""
        return {*self.ratings, *self.answers, *self.picks, *self.disliked, *Events.of(self.events).items}

    @property
    def known(self) -> set[str]:
        """The items that lists leave out."""
        return {*self.rated, *self.excluded, *self.disliked, *(self.picked if self.picks else ())}

    def met(self, least_liked: float) -> list[str]:
        """The items that were visited, newest first, or else liked or picked."""
        liked = (item for item, rating in self.rated.items() if rating >= least_liked)
        return list(dict.fromkeys([*Events.of(self.events).items[::-1], *liked, *self.picked]))

    def without_regrets(self, most_disliked: float) -> "Profile":
        """Without the events on items that were rated so low, such as a purchase that disappointed."""
        if not self.events or not (rated := self.rated):
            return self
        kept = [each for each in self.events if rated.get(each.item, math.inf) > most_disliked]
        return replace(self, events=kept)
