"""What the service knows of one person, by item id. `Interactions` has the same as rows."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, repeat
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from models.compute.arrays import lazy
from models.data.purchases import NO_ORDER, basket_times

MOST_EVENTS = 1_000  # of one user, the newest count
HOUR = 3_600_000_000  # in microseconds, as all times are
DAY = 24 * HOUR

GivenEvent = tuple[str, str, int | None, float | None, str | None]  # an event that may lack its time
Traits = Mapping[str, Any]  # text, numbers, booleans and lists of text, by name
Value = TypeVar("Value", float, bool, int, float | None)


class Event(NamedTuple):
    item: str
    type: str
    time: int
    value: float | None = None
    order: str | None = None


@dataclass(slots=True, eq=False)
class Events(Sequence[Event]):
    """A sequence of events as columns, which is how the database gives them and the models take them."""

    items: Sequence[str] = ()
    types: Sequence[str] = ()
    times: Sequence[int] = ()
    values: Sequence[float | None] = ()
    orders: Sequence[str | None] = ()  # may be empty if none has one

    @staticmethod
    def of(events: Sequence[Event]) -> "Events":
        return events if type(events) is Events else Events(*zip(*events, strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Event]:
        return map(Event, self.items, self.types, self.times, self.values, self.orders or repeat(None))

    def __getitem__(self, at: Any) -> Any:
        kind: Any = Events if isinstance(at, slice) else Event
        more = (self.orders[at],) if self.orders else ()
        return kind(self.items[at], self.types[at], self.times[at], self.values[at], *more)

    def only(self, kept: Sequence[object]) -> "Events":
        columns: Any = self.items, self.types, self.times, self.values, self.orders
        return Events(*(list(compress(each, kept)) for each in columns))

    def in_baskets(self) -> "Events":
        """In order, with the times that make each order a basket."""
        if not any(self.orders):
            return self
        codes = {name: code for code, name in enumerate({*self.orders, *self.types}, NO_ORDER + 1)}
        codes[None] = NO_ORDER
        types, orders = (np.array([codes[each] for each in own]) for own in (self.types, self.orders))
        times = basket_times(0 * types, types, orders, np.array(self.times))
        places = np.argsort(times, kind="stable").tolist()
        columns: Any = self.items, self.types, times.tolist(), self.values
        return Events(*([each[place] for place in places] for each in columns))


def in_order(events: Sequence[GivenEvent], now: int) -> list[Event]:
    """Sorts by time, and ties stay as given. An event with no time came just before the next one, or now.

    A time up to a day ahead is a clock's error, and counts as now. A later one is unknown, and goes first.
    """
    timed, following = [], now + 1
    earliest = min((time for _, _, time, _, _ in events if time is not None), default=now)
    for item, kind, time, value, order in reversed(events):
        if time is not None and time > now + DAY:
            timed.append(Event(item, kind, min(earliest, now) - len(events), value, order))
        else:
            following = following - 1 if time is None else time
            timed.append(Event(item, kind, following, value, order))
    timed.reverse()
    timed.sort(key=attrgetter("time"))
    return [event if event.time <= now else event._replace(time=now) for event in timed]


def by_product(values: Mapping[str, Value], names: Mapping[str, str]) -> dict[str, Value]:
    """The values under the ids that `names` gives. Where several get the same, the highest value holds."""
    ascending: list[Any] = sorted(values.items(), key=lambda own: -math.inf if own[1] is None else own[1])
    return {names.get(item, item): value for item, value in ascending}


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
    bought: Sequence[Event] = ()  # the purchases that no return has cancelled, oldest first
    log: Sequence[Event] = field(default=(), compare=False)  # all events, which the four above come from
    at: int | None = field(default=None, compare=False)  # the moment that a list is for
    traits: Traits = field(default_factory=dict)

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
            + max(len(self.events), len(self.excluded), len(self.disliked), len(self.bought))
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

    def positives(self, least_liked: float) -> list[str]:
        """The items that were visited, the newest first, and then those that were liked or picked."""
        liked = (item for item, rating in self.rated.items() if rating >= least_liked)
        return list(dict.fromkeys([*Events.of(self.events).items[::-1], *liked, *self.picked]))

    @property
    def may_buy_again(self) -> bool:
        """Whether lists may hold something that was bought."""
        return bool(self.bought) and not all(map(self.excluded.__contains__, Events.of(self.bought).items))

    @property
    def items(self) -> list[str]:
        """All items that affect a list, some several times. The person's favourites come last."""
        timed = (*Events.of(self.events).items, *Events.of(self.bought).items)
        return [
            *self.picks,
            *self.answers,
            *self.disliked,
            *timed,
            *self.picked,
            *sorted(self.rated, key=self.rated.__getitem__),
        ]

    def renamed(self, names: Mapping[str, str]) -> "Profile":
        """With a product's id in place of each member's."""
        if not names:
            return self
        events, bought = (
            replace(own, items=[names.get(item, item) for item in own.items])
            for own in map(Events.of, (self.events, self.bought))
        )
        ratings, answers = by_product(self.ratings, names), by_product(self.answers, names)
        told = ratings, answers, by_product(self.times, names), by_product(self.picks, names), self.interests
        disliked = dict.fromkeys(names.get(item, item) for item in self.disliked)
        return Profile(*told, events, disliked, self.excluded, bought, at=self.at, traits=self.traits)

    def without_disliked_events(self, most_disliked: float) -> "Profile":
        """Without the events on items that were rated so low, such as a purchase that disappointed."""
        if not self.events or not (rated := self.rated):
            return self
        kept = [each for each in self.events if rated.get(each.item, math.inf) > most_disliked]
        return replace(self, events=kept)
