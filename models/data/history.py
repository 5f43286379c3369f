"""A user's history: their profile as arrays, by the rows of one version."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.events import LARGEST_VALUE, LIKED, MOST_EVENTS, UNLIKED, Event, in_order
from models.data.profile import Profile
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary

_NONE = np.empty(0, dtype=np.int64)
_MOST_VISITED = 100
_LATEST = np.iinfo(np.int64).max


class EventHistory(NamedTuple):
    """Oldest first. An item that the version was not trained on is UNKNOWN, and only counts as a step."""

    items: Ints = _NONE
    types: Sequence[str] = ()
    times: Ints = _NONE
    values: Floats = np.empty(0, np.float32)  # NaN where there is none

    @classmethod
    def of(cls, events: Sequence[Event], vocabulary: Vocabulary) -> Self:
        items, types, times, values = zip(*events, strict=True)
        amounts = np.array(values, np.float64).clip(-LARGEST_VALUE, LARGEST_VALUE).astype(np.float32)
        return cls(vocabulary.positions(items), types, np.array(times, np.int64), amounts)


class History(NamedTuple):
    """Ratings, answers and events. Items that the version was not trained on are left out."""

    items: Ints  # rated
    values: Floats
    asked: Mask  # the source of each rating: true if it answers a question, false if it was volunteered
    unknown: Ints = _NONE  # answered with "don't know it"
    times: Ints | None = None  # of the ratings, if any has one; a missing time counts as the latest
    untrained: tuple[float, ...] = ()  # the ratings of the items that were left out
    # Covers that were tapped, and that were not. A rating of the same item takes their place.
    picked: Ints = _NONE
    unpicked: Ints = _NONE
    interests: tuple[str, ...] = ()
    events: EventHistory = EventHistory()
    # The newest items of events that show interest, and of those that show dislike. Ratings and picks win.
    visited: Ints = _NONE
    disliked: Ints = _NONE

    @classmethod
    def of(cls, profile: Profile, vocabulary: Vocabulary) -> Self:
        ratings, answers, times, find = profile.rated, profile.answers, profile.times, vocabulary.find
        # Sorted, so that not even rounding depends on the order in which ratings were given.
        rated = [item for item in sorted(ratings) if find(item) is not None]
        unknown = [place for item in answers if item not in ratings and (place := find(item)) is not None]
        history = cls(
            vocabulary.positions(rated),
            np.array([ratings[item] for item in rated], dtype=np.float64),
            np.array([answers.get(item) is not None for item in rated], dtype=np.bool_),
            np.array(sorted(unknown), dtype=np.int64) if unknown else _NONE,
            np.array([times.get(item, _LATEST) for item in rated], dtype=np.int64) if times else None,
            tuple(sorted(ratings[item] for item in ratings.keys() - rated)),
        )
        if profile.events or profile.disliked:
            history = history._with_events(profile, vocabulary)
        if not (profile.picks or profile.interests):
            return history
        picks = sorted(
            each for each in profile.picks.items() if each[0] not in ratings and each[0] in vocabulary
        )
        picked = vocabulary.positions(item for item, is_picked in picks if is_picked)
        unpicked = vocabulary.positions(
            item for item, is_picked in picks if not (is_picked or item in answers)
        )
        return history._replace(
            unknown=np.setdiff1d(history.unknown, picked),
            picked=picked,
            unpicked=unpicked,
            interests=tuple(sorted(set(profile.interests))),
        )

    def _with_events(self, profile: Profile, vocabulary: Vocabulary) -> Self:
        told = {*profile.rated, *profile.picked}
        visited, disliked = (
            vocabulary.positions(
                [item for item in items if item in vocabulary and item not in told][:_MOST_VISITED]
            )
            for items in (dict.fromkeys(each.item for each in reversed(profile.events)), profile.disliked)
        )
        events = EventHistory.of(profile.events, vocabulary) if profile.events else self.events
        return self._replace(events=events, visited=visited, disliked=disliked)

    @classmethod
    def volunteered(cls, items: Ints, values: Floats) -> Self:
        return cls(items.astype(np.int64), values.astype(np.float64), np.zeros(len(items), np.bool_))

    @classmethod
    def empty(cls) -> Self:
        return cls.volunteered(_NONE, np.empty(0))

    def with_untrained(self) -> Self:
        """Only the ratings, with those of untrained items as UNKNOWN. They still show how the user rates."""
        if not (count := len(self.untrained)):
            return self
        # As if asked, since nothing follows from the choice of an item that is not known.
        return type(self)(
            np.append(self.items, np.full(count, UNKNOWN)),
            np.append(self.values, self.untrained),
            np.append(self.asked, np.ones(count, np.bool_)),
        )

    @property
    def seen(self) -> Ints:
        """The rated items and the unknown ones."""
        return np.concatenate([self.items, self.unknown]) if len(self.unknown) else self.items

    @property
    def chosen(self) -> Ints:
        """The picked and the visited items, which count as known and liked."""
        return np.concatenate([self.picked, self.visited]) if len(self.visited) else self.picked

    @property
    def response_count(self) -> int:
        """How many items the user was asked about or shown."""
        return int(np.count_nonzero(self.asked)) + len(self.unknown) + len(self.picked) + len(self.unpicked)


def events_and_ratings(profile: Profile, vocabulary: Vocabulary, scale: Scale | None) -> EventHistory:
    """The events, and among them the volunteered ratings that have a time and are no dislikes."""
    least, disliked = (scale.least_liked, scale.most_disliked) if scale else (-np.inf, -np.inf)
    rated = [
        (item, LIKED if rating >= least else UNLIKED, profile.times[item], rating)
        for item, rating in profile.ratings.items()
        if item in profile.times and rating > disliked
    ]
    merged = in_order([*rated, *profile.events], time.time_ns() // 1_000)[-MOST_EVENTS:]
    return EventHistory.of(merged, vocabulary) if merged else EventHistory()
