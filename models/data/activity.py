"""What training reads besides the ratings' values: who did what, in which order, and the items' text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.shards import LocalShards, Shards
from models.data.categories import Categories
from models.data.corpus import Corpus
from models.data.events import LIKED, UNLIKED, EventLog, have_baskets
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.data.sharded_log import ShardedLog
from models.data.sharded_ratings import ShardedRatings
from models.data.vocabulary import Vocabulary

NO_TIME = -(2**62)

_WITHOUT_RATINGS = Scale(0, 1, 1)


class Rows(NamedTuple):
    """Events or ratings, each user's in the order of their arrival. Users are numbers that both share."""

    users: Ints
    items: Ints  # positions in the vocabulary
    types: Ints  # of an event, a position among the types; of a rating, 1 if it was asked for
    times: Ints  # only a rating may have NO_TIME
    values: Floats

    @classmethod
    def none(cls) -> Self:
        return cls._make(np.empty(0, kind) for kind in (np.int32, np.int32, np.int16, np.int64, np.float32))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(cls.none(), *parts, strict=True)))

    def part(self, kept: Mask | Ints) -> Self:
        return type(self)._make(each[kept] for each in self)


class Descriptions(NamedTuple):
    titles: Mapping[str, str]
    categories: Mapping[str, Collection[str]]


class UserRange(NamedTuple):
    """What some users did. The number tells it from the other ranges."""

    events: Rows
    ratings: Rows
    number: int = 0


@dataclass(frozen=True, eq=False)
class Activity:
    log: ShardedLog  # the events, and the volunteered ratings that have real times and are no dislikes
    implicit: Corpus | None  # if there are events: they as likes, together with all ratings
    descriptions: Descriptions

    @classmethod
    def of(
        cls,
        events: Rows,
        ratings: Rows,
        names: tuple[Vocabulary, Vocabulary],
        scale: Scale | None,
        descriptions: Descriptions,
        now: int,
    ) -> Self | None:
        """`names` are the items and the events' types. None if nothing has an order to learn from."""
        return cls.of_ranges(LocalShards([UserRange(events, ratings)]), names, scale, descriptions, now)

    @classmethod
    def of_ranges(
        cls,
        ranges: Shards[UserRange],
        names: tuple[Vocabulary, Vocabulary],
        scale: Scale | None,
        descriptions: Descriptions,
        now: int,
    ) -> Self | None:
        (vocabulary, event_types), scale = names, scale or _WITHOUT_RATINGS
        event_count, timed_users = ranges.total(_counts, names, scale, now)
        # Where a user's ratings all have one time, it is an import's, and their order tells nothing.
        is_timed = have_baskets(*timed_users)
        if not (event_count or is_timed):
            return None
        types = Vocabulary([*event_types.ids, *((LIKED, UNLIKED) if is_timed else ())])
        log = ShardedLog(ranges.map(_as_log, names, types, scale, now), vocabulary, types)
        if not event_count:
            return cls(log, None, descriptions)
        described = vocabulary, scale, Categories.of(vocabulary, descriptions.categories)
        return cls(log, ShardedRatings(ranges.map(_as_ratings, *described), *described), descriptions)


def _timed(ratings: Rows, scale: Scale) -> Rows:
    return ratings.part((ratings.times != NO_TIME) & (ratings.types == 0) & ~scale.disliked(ratings.values))


def _counts(
    own: UserRange, names: tuple[Vocabulary, Vocabulary], scale: Scale, now: int
) -> tuple[int, tuple[int, int]]:
    timed = _timed(own.ratings, scale)
    return len(own.events.users), EventLog.of(timed.users, timed[1:], names, now).timed_users()


def _as_log(
    own: UserRange, names: tuple[Vocabulary, Vocabulary], types: Vocabulary, scale: Scale, now: int
) -> EventLog:
    rows = own.events._replace(types=types.positions(names[1].ids).astype(np.int16)[own.events.types])
    if LIKED in types:
        timed = _timed(own.ratings, scale)
        kinds = types.positions([UNLIKED, LIKED]).astype(np.int16)[1 * scale.liked(timed.values)]
        rows = Rows.joined([rows, timed._replace(types=kinds)])
    return EventLog.of(rows.users, rows[1:], (names[0], types), now)


def _as_ratings(own: UserRange, vocabulary: Vocabulary, scale: Scale, categories: Categories) -> Ratings:
    """An event is the highest rating, unless the user rated that item."""
    events, ratings = own.events, own.ratings
    users, items = (
        np.concatenate([ratings.users, events.users]),
        np.concatenate([ratings.items, events.items]),
    )
    _, kept = np.unique(users.astype(np.int64) << 32 | items, return_index=True)
    values = np.pad(ratings.values.astype(np.float32), (0, len(events.users)), constant_values=scale.max)
    bins, asked = scale.bins(values).astype(np.uint8), np.pad(ratings.types == 1, (0, len(events.users)))
    if len(ratings.users):
        kept = kept[np.lexsort((bins[kept], users[kept]))]
    return Ratings(
        np.concatenate([[0], np.unique_counts(users[kept]).counts.cumsum()]),
        items[kept].astype(np.int32),
        values[kept],
        bins[kept],
        vocabulary,
        scale,
        categories,
        first_user=own.number,
        asked=asked[kept] if asked.any() else None,
    )
