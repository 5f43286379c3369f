"""Events: what a person did with an item, and when. A log holds those of all users as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.vocabulary import Vocabulary

MOST_EVENTS = 1_000  # of one user, the newest count
BOT_EVENTS = 10_000  # a user with no more is never taken for a bot
LARGEST_VALUE = 1e30  # a larger one counts as this
HOUR = 3_600_000_000  # in microseconds, as all times are
DAY = 24 * HOUR
# The types under which ratings that have a time join the events. No customer's type has a control character.
LIKED, UNLIKED = "\x01liked", "\x01unliked"

_BASKET_USERS = 0.25
_BOT_TIMES_USUAL = 100

GivenEvent = tuple[str, str, int | None, float | None]  # an event that may lack its time


class Event(NamedTuple):
    item: str
    type: str
    time: int
    value: float | None = None


def bot_threshold(usual: float | None) -> float:
    """How many events make a user a bot, given the mean of the users who surely are none."""
    return np.inf if usual is None else max(BOT_EVENTS, _BOT_TIMES_USUAL * usual)


def have_baskets(timed_users: int, users: int) -> bool:
    return timed_users > _BASKET_USERS * users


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


@dataclass(frozen=True, eq=False)
class EventLog:
    """User u's events are at `starts[u]:starts[u + 1]`, oldest first."""

    starts: Ints
    items: Ints
    types: Ints
    times: Ints
    values: Floats  # NaN where there is none
    vocabulary: Vocabulary
    type_names: Vocabulary
    ages_in_whole: Floats | None = None  # if this is a part of a larger log

    @classmethod
    def of(
        cls,
        users: Ints,
        columns: tuple[Ints, Ints, Ints, Floats],
        names: tuple[Vocabulary, Vocabulary],
        now: int,
    ) -> Self:
        """From items, types, times and values in the order of their arrival. Users are any numbers."""
        items, types, times, values = columns
        earliest = times.min(initial=now)
        times = np.where(times > now + DAY, earliest, np.minimum(times, now))
        order = np.lexsort((times, users))
        sizes = np.unique_counts(users).counts
        order = order[np.repeat(sizes.cumsum(), sizes) - np.arange(len(order)) <= MOST_EVENTS]
        return cls(
            np.concatenate([[0], np.minimum(sizes, MOST_EVENTS).cumsum()]),
            items[order].astype(np.int32, copy=False),
            types[order].astype(np.int16, copy=False),
            times[order].astype(np.int64, copy=False),
            values[order].clip(-LARGEST_VALUE, LARGEST_VALUE).astype(np.float32, copy=False),
            *names,
        )

    def __getstate__(self) -> dict[str, object]:
        """Without the cached properties, which are larger than the log."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __len__(self) -> int:
        return len(self.items)

    @property
    def user_count(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def users(self) -> Ints:
        return np.repeat(np.arange(self.user_count, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def ages(self) -> Floats:
        """The share of all events that came later. Unlike days, it suits a log of any pace."""
        if self.ages_in_whole is not None:
            return self.ages_in_whole
        ages = np.empty(len(self), np.float32)
        ages[np.argsort(self.times, kind="stable")] = np.linspace(1, 0, len(self) + 1)[1:]
        return ages

    @cached_property
    def is_latest(self) -> Mask:
        """Whether an event is its user's last on its item. Counting these counts people."""
        places, is_latest = np.argsort(self.items, kind="stable"), np.ones(len(self), np.bool_)
        users, items = self.users[places], self.items[places]
        is_latest[places[:-1]] = (users[1:] != users[:-1]) | (items[1:] != items[:-1])
        return is_latest

    @cached_property
    def users_per_item(self) -> Ints:
        return np.bincount(self.items[self.is_latest], minlength=len(self.vocabulary))

    @cached_property
    def has_baskets(self) -> bool:
        """Whether events at one time happened together. In a log without real times, only the order tells."""
        return have_baskets(*self.timed_users())

    def timed_users(self) -> tuple[int, int]:
        """How many users have events at several times, and how many have several events."""
        firsts, lasts = self.starts[:-1], self.starts[1:] - 1
        return int((self.times[lasts] > self.times[firsts]).sum()), int((lasts > firsts).sum())

    def is_of_type(self, *names: str) -> Mask:
        return np.isin(self.types, self.type_names.positions(names))

    def only(self, kept: Mask) -> Self:
        """Some events. A user who has none left is dropped, and an item keeps its row."""
        sizes = np.bincount(self.users[kept], minlength=self.user_count)
        return replace(
            self,
            starts=np.concatenate([[0], sizes[sizes > 0].cumsum()]),
            items=self.items[kept],
            types=self.types[kept],
            times=self.times[kept],
            values=self.values[kept],
            ages_in_whole=None,
        )
