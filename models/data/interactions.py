"""What people did with items, in one table: ratings, answers, picks and events."""

import hashlib
import math
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, joined_starts, starts_of
from models.data.profile import DAY, MOST_EVENTS, Events, Profile, in_order
from models.data.vocabulary import UNKNOWN, Vocabulary

# The kinds of row. A rating was volunteered, and an answer asked for. NEAR is a trained item that is near a
# new one of the history in text, and its value says how near.
EVENT, RATING, ANSWER, PICK, DISLIKE, NEAR, DONT_KNOW, NO_PICK = range(8)
NO_TIME = -(2**62)
BOT_EVENTS = 10_000  # a user with no more is never taken for a bot
PASSERS_PER_PERSON = 50  # so many ids with a single event, as a crawler leaves, count as one person
LARGEST_VALUE = 1e30  # a larger one counts as this
_BASKET_USERS = 0.25
_BOT_TIMES_USUAL = 100


def person_keys(ids: Iterable[str]) -> Floats:
    """A number from 0 to 1 for each id. It never changes, so every training holds out the same people."""
    digests = b"".join(hashlib.blake2b(each.encode(), digest_size=8).digest() for each in ids)
    return np.asarray((np.frombuffer(digests, "<u8") >> 11) / 2**53, np.float64)


def bot_threshold(usual: float | None) -> float:
    """How many events make a user a bot, given the mean of the users who surely are none."""
    return np.inf if usual is None else max(BOT_EVENTS, _BOT_TIMES_USUAL * usual)


def have_real_times(timed_users: int, users: int) -> bool:
    """Whether enough users have rows at several times. If not, an import gave all of them one time."""
    return timed_users > _BASKET_USERS * users


class Rows(NamedTuple):
    """Interactions as they were read: each user's in the order of their arrival."""

    users: Ints  # any numbers
    items: Ints
    kinds: Ints
    types: Ints  # of an event
    times: Ints
    values: Floats

    @classmethod
    def none(cls) -> Self:
        return cls._make(np.empty(0, each) for each in (np.int32, *_COLUMNS))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(cls.none(), *parts, strict=True)))

    def part(self, kept: Mask | Ints) -> Self:
        return type(self)._make(each[kept] for each in self)


_COLUMNS = np.int32, np.int8, np.int16, np.int64, np.float64
_NO_KEY = np.zeros(1)


@dataclass(eq=False)
class Interactions:
    """Person p's rows are at `starts[p]:starts[p + 1]`: those with NO_TIME, and then the oldest first."""

    starts: Ints
    keys: Floats  # of each person
    items: Ints  # UNKNOWN for one that the version was not trained on
    kinds: Ints
    types: Ints
    times: Ints
    values: Floats  # NaN where there is none
    ages_in_whole: Floats | None = None  # if this is a part of a larger log

    @classmethod
    def of(cls, rows: Rows, keys: Floats, now: int) -> Self:
        """Each user's newest rows. `keys` has an entry for each of the rows' user numbers."""
        times = np.where(rows.times > now + DAY, rows.times.min(initial=now), np.minimum(rows.times, now))
        rows = rows._replace(times=times, values=rows.values.clip(-LARGEST_VALUE, LARGEST_VALUE))
        order, (users, sizes) = np.lexsort((times, rows.users)), np.unique_counts(rows.users)
        order = order[np.repeat(sizes.cumsum(), sizes) - np.arange(len(order)) <= MOST_EVENTS]
        columns: Any = map(np.asarray, rows.part(order)[1:], _COLUMNS)
        return cls(starts_of(np.minimum(sizes, MOST_EVENTS)), keys[users], *columns)

    @classmethod
    def of_profile(
        cls,
        profile: Profile,
        names: tuple[Vocabulary, Vocabulary],
        timed_above: float = np.inf,
        near: Mapping[str, float] = MappingProxyType({}),
    ) -> Self:
        """One person's history.

        `names` are the items and the types. Ratings above `timed_above` keep their times.
        """
        rated, answers, picks, events = profile.rated, profile.answers, profile.picks, profile.events
        others: Collection[str] = rated
        if profile.times and timed_above < np.inf:
            given = (item for item in profile.times if item in profile.ratings and answers.get(item) is None)
            timed = [(item, "", profile.times[item], rated[item], None) for item in sorted(given)]
            if timed := [each for each in timed if each[3] > timed_above]:
                events = in_order([*timed, *events], time.time_ns() // 1_000)[-MOST_EVENTS:]
                others = rated.keys() - {each.item for each in events if not each.type}
        # Of two rows with one item the later holds. Sorted, so that no rounding depends on the order.
        items: list[str] = []
        values: list[float] = []
        kinds = bytearray()
        if picks or answers or near or profile.disliked:
            for kind, own in (
                (NO_PICK, [item for item in sorted(picks) if not (picks[item] or item in answers)]),
                (DONT_KNOW, [item for item in sorted(answers) if item not in rated]),
                (NEAR, near),
                (DISLIKE, list(profile.disliked)[:MOST_EVENTS][::-1]),
                (PICK, [item for item in sorted(picks) if picks[item]]),
            ):
                if own:
                    items += own
                    kinds += bytes([kind]) * len(own)
                    values += near.values() if kind == NEAR else [np.nan] * len(own)
        if others := sorted(others):
            items += others
            asked = [RATING + (answers.get(item) is not None) for item in others] if answers else None
            kinds.extend(asked or bytes([RATING]) * len(others))
            values += map(rated.__getitem__, others)
        types, times = np.empty(count := len(items) + len(events), np.int16), np.empty(count, np.int64)
        types.fill(UNKNOWN)
        times.fill(NO_TIME)
        if events:
            events = Events.of(events).in_baskets()
            types[len(items) :], times[len(items) :] = names[1].positions(events.types), events.times
            items += events.items
            kinds.extend([EVENT if name else RATING for name in events.types])
            values += [math.nan if each is None else each for each in events.values]
        rows, numbers = names[0].positions(items, np.int32), np.fromiter(values, np.float64, count)
        return cls(np.array((0, count)), _NO_KEY, rows, np.frombuffer(kinds, np.int8), types, times, numbers)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        starts = joined_starts(each.starts for each in parts)
        columns = zip(*((each.keys, *each._columns, each.ages) for each in parts), strict=True)
        return cls(starts, *map(np.concatenate, columns))

    def __getstate__(self) -> dict[str, object]:
        """Without the cached properties, which are larger than the rows."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def users(self) -> Ints:
        return np.repeat(np.arange(len(self.keys), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def ages(self) -> Floats:
        """The share of all rows that came later. Unlike days, it suits a log of any pace."""
        if self.ages_in_whole is not None:
            return self.ages_in_whole
        ages = np.empty(len(self), np.float32)
        ages[np.argsort(self.times, kind="stable")] = np.linspace(1, 0, len(self) + 1)[1:]
        return ages

    @cached_property
    def is_latest(self) -> Mask:
        """Whether a row is its user's last on its item. Counting these counts people."""
        places, is_latest = np.argsort(self.items, kind="stable"), np.ones(len(self), np.bool_)
        users, items = self.users[places], self.items[places]
        is_latest[places[:-1]] = (users[1:] != users[:-1]) | (items[1:] != items[:-1])
        return is_latest

    def basket_bounds(self) -> Ints:
        """Where each run of one user's rows at one time begins, and where the last ends."""
        is_first = np.ones(len(self) + 1, np.bool_)
        is_first[1:-1] = self.times[1:] != self.times[:-1]
        is_first[self.starts] = True
        return np.flatnonzero(is_first)

    def timed_users(self) -> tuple[int, int]:
        """How many users have rows at several times, and how many have several rows."""
        firsts, lasts = self.starts[:-1], self.starts[1:] - 1
        return int((self.times[lasts] > self.times[firsts]).sum()), int((lasts > firsts).sum())

    def only(self, kept: Mask) -> Self:
        """Some rows, with their ages as they were. A user who has none left is dropped."""
        sizes = np.bincount(self.users[kept], minlength=len(self.keys))
        columns: Any = (each[kept] for each in (*self._columns, self.ages))
        return type(self)(starts_of(sizes[sizes > 0]), self.keys[sizes > 0], *columns)

    def by_itself(self) -> Self:
        """As a log of its own, in which ages count among these rows alone."""
        return replace(self, ages_in_whole=None)

    @property
    def _columns(self) -> tuple[Ints, Ints, Ints, Ints, Floats]:
        return self.items, self.kinds, self.types, self.times, self.values
