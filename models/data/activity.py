"""What training reads besides the ratings' values: who did what, in which order, and the items' text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.data.categories import Categories
from models.data.events import LIKED, UNLIKED, EventLog
from models.data.ratings import Ratings
from models.data.scale import Scale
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


@dataclass(frozen=True, eq=False)
class Activity:
    log: EventLog  # the events, and the volunteered ratings that have real times and are no dislikes
    implicit: Ratings | None  # if there are events: they as likes, together with all ratings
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
        vocabulary, event_types = names
        scale = scale or _WITHOUT_RATINGS
        timed = ratings.part(
            (ratings.times != NO_TIME) & (ratings.types == 0) & ~scale.disliked(ratings.values)
        )
        # Where a user's ratings all have one time, it is an import's, and their order tells nothing.
        if not EventLog.of(timed.users, timed[1:], names, now).has_baskets:
            timed = Rows.none()
        if not len(events.users) + len(timed.users):
            return None
        types = Vocabulary([*event_types.ids, *((LIKED, UNLIKED) if len(timed.users) else ())])
        events = events._replace(types=types.positions(event_types.ids).astype(np.int16)[events.types])
        timed = timed._replace(
            types=types.positions([UNLIKED, LIKED]).astype(np.int16)[1 * scale.liked(timed.values)]
        )
        both = Rows.joined([events, timed]) if len(timed.users) else events
        log = EventLog.of(both.users, both[1:], (vocabulary, types), now)
        if not len(events.users):
            return cls(log, None, descriptions)
        categories = Categories.of(vocabulary, descriptions.categories)
        return cls(log, _as_ratings(events, ratings, vocabulary, scale, categories), descriptions)


def _as_ratings(
    events: Rows, ratings: Rows, vocabulary: Vocabulary, scale: Scale, categories: Categories
) -> Ratings:
    """An event is the highest rating, unless the user rated that item."""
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
        asked=asked[kept] if asked.any() else None,
    )
