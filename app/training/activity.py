"""The events, and the ratings' times, read into the arrays that training takes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import sqlalchemy as sa

from app.catalog.tables import items
from app.core.database import Database
from app.core.state import read_state
from app.core.values import now
from app.events.tables import event_types, events
from app.ratings.tables import ratings
from app.training.loading import PAGE_RATINGS, load_users, user_further_on
from models.arrays import Ints
from models.data.activity import NO_TIME, Activity, Descriptions, Rows
from models.data.events import BOT_EVENTS, LARGEST_VALUE, bot_threshold
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary

PAGE_EVENTS = 100_000
MOST_TIMED_RATINGS = 2_000_000  # without events, the order of only so many of the newest is learned
_MOST_BOTS = 1_000
_SEPARATOR = "\x1f"  # a control character, which no id can hold

Column = sa.ColumnElement[Any]


class ActivityReader:
    """Reads a page at a time, each in a short transaction of its own, and numbers the ids as they come."""

    def __init__(self, database: Database, after_page: Callable[[], None] = lambda: None) -> None:
        self._database, self._after_page = database, after_page
        self._users, self._items, self._types = (defaultdict[str, int](count().__next__) for _ in range(3))

    def read_events(self) -> Rows:
        """Those that show interest, but for the bots'."""
        columns = events.c["arrival", "user_id", "item_id", "type", "timestamp", "value"]
        interesting = sa.select(event_types.c.type).where(event_types.c.meaning == "interest")
        wanted = [events.c.type.in_(interesting), events.c.user_id.not_in(self._bots())]
        return Rows.joined(
            [self._page(list(columns), [*wanted, span], self._types) for span in self._arrivals()]
        )

    def with_ratings(self, found: Rows) -> tuple[Ratings | None, Activity]:
        """All that training takes, given some events."""
        builder = load_users(self._database, "", None, self._after_page)
        rated = self._read_ratings([]) if builder.user_count else Rows.none()
        vocabulary = Vocabulary({*self._items, *builder.item_ids})
        with self._database.read() as connection:
            scale = read_state(connection).scale
        activity = self._activity(found, rated, vocabulary, scale)
        assert activity is not None, "there are events"
        if scale is None or not builder.user_count:
            return None, activity
        return builder.build(scale, vocabulary).with_categories(activity.descriptions.categories), activity

    def of_rating_times(self, vocabulary: Vocabulary, scale: Scale) -> Activity | None:
        """For a store without events."""
        wanted = [ratings.c.timestamp.is_not(None), ratings.c.source.is_(None)]
        with self._database.read() as connection:
            if not (timed := connection.scalar(sa.select(sa.func.count()).where(*wanted))):
                return None
            if timed > MOST_TIMED_RATINGS:
                newest = sa.select(ratings.c.timestamp).where(*wanted).order_by(ratings.c.timestamp.desc())
                wanted.append(
                    ratings.c.timestamp > connection.scalar(newest.offset(MOST_TIMED_RATINGS).limit(1))
                )
        return self._activity(Rows.none(), self._read_ratings(wanted), vocabulary, scale)

    def named(self, found: Rows) -> tuple[Rows, tuple[Vocabulary, Vocabulary], Descriptions]:
        """The events by positions among the sorted items and types, those two, and the items' text."""
        vocabulary = Vocabulary(self._items)
        return (
            self._by_position(found, vocabulary),
            (vocabulary, Vocabulary(self._types)),
            self._describe(vocabulary),
        )

    def _activity(
        self, found: Rows, rated: Rows, vocabulary: Vocabulary, scale: Scale | None
    ) -> Activity | None:
        rated = rated._replace(items=vocabulary.positions(self._items).astype(np.int32)[rated.items])
        return Activity.of(
            self._by_position(found, vocabulary),
            rated.part(rated.items != UNKNOWN),  # written since the ratings were loaded
            (vocabulary, Vocabulary(self._types)),
            scale,
            self._describe(vocabulary),
            now(),
        )

    def _by_position(self, found: Rows, vocabulary: Vocabulary) -> Rows:
        return found._replace(
            items=vocabulary.positions(self._items).astype(np.int32)[found.items],
            types=Vocabulary(self._types).positions(self._types).astype(np.int16)[found.types],
        )

    def _bots(self) -> list[str]:
        """Found by counting alone, so that their events are never read."""
        size = sa.func.count().label("size")
        sizes = sa.select(events.c.user_id, size).group_by(events.c.user_id).subquery()
        with self._database.read() as connection:
            busiest = sa.select(sizes).where(sizes.c.size > BOT_EVENTS).order_by(sizes.c.size.desc())
            if not (busy := connection.execute(busiest.limit(_MOST_BOTS)).all()):
                return []
            usual = connection.scalar(sa.select(sa.func.avg(sizes.c.size)).where(sizes.c.size <= BOT_EVENTS))
        return [user for user, own in busy if own > bot_threshold(usual and float(usual))]

    def _arrivals(self) -> Iterator[Column]:
        arrival, end = events.c.arrival, 0
        with self._database.read() as connection:
            last = connection.scalar(sa.select(sa.func.max(arrival)))
        while last is not None:
            with self._database.read() as connection:
                first = connection.scalar(
                    sa.select(sa.func.min(arrival)).where(arrival >= end, arrival <= last)
                )
            if first is None:
                return
            end = first + PAGE_EVENTS
            yield sa.and_(arrival >= first, arrival < end)

    def _read_ratings(self, wanted: Sequence[Column]) -> Rows:
        row, pages = ratings.c, []
        is_asked = sa.case((row.source == "asked", "asked"), else_="volunteered")
        time = sa.func.coalesce(row.timestamp, NO_TIME)
        columns: list[Column] = [sa.literal_column("0"), row.user_id, row.item_id, is_asked, time, row.rating]
        after: str | None = ""
        while after is not None:
            end = user_further_on(self._database, after, PAGE_RATINGS)
            span = [row.user_id > after] if end is None else [row.user_id > after, row.user_id <= end]
            pages.append(self._page(columns, [*wanted, *span], {"volunteered": 0, "asked": 1}))
            after = end
        return Rows.joined(pages)

    def _page(self, columns: Sequence[Column], wanted: Sequence[Column], types: dict[str, int]) -> Rows:
        """Each column comes as one text, since a Python row for each event would cost more than the query."""
        texts = [sa.func.coalesce(sa.cast(each, sa.Text), "nan") for each in columns]
        query = sa.select(*(sa.func.aggregate_strings(each, _SEPARATOR) for each in texts)).where(*wanted)
        with self._database.read() as connection:
            arrivals, users, item_ids, kinds, times, values = list(connection.execute(query).one())
        self._after_page()
        if arrivals is None:
            return Rows.none()
        amounts = np.array(values.split(_SEPARATOR), np.float64).clip(-LARGEST_VALUE, LARGEST_VALUE)
        page = Rows(
            _numbered(users, self._users),
            _numbered(item_ids, self._items),
            _numbered(kinds, types).astype(np.int16),
            _integers(times),
            amounts.astype(np.float32),
        )
        return page.part(np.argsort(_integers(arrivals), kind="stable"))

    def _describe(self, vocabulary: Vocabulary) -> Descriptions:
        has_text = items.c.title.is_not(None) | (sa.cast(items.c.categories, sa.Text) != "[]")
        query = sa.select(items.c.id, items.c.title, items.c.categories).where(has_text)
        with self._database.read() as connection:
            found = connection.execute(query.execution_options(yield_per=10_000))
            rows = [row for row in found if row[0] in vocabulary]
        return Descriptions(
            {item: title or "" for item, title, _ in rows}, {item: own for item, _, own in rows}
        )


def _numbered(text: str, numbers: dict[str, int]) -> Ints:
    return np.fromiter(map(numbers.__getitem__, text.split(_SEPARATOR)), np.int32)


def _integers(text: str) -> Ints:
    return np.fromstring(text.replace(_SEPARATOR, ","), np.int64, sep=",")
