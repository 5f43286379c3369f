"""The events, and the ratings' times, read into the arrays that training takes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import sqlalchemy as sa

from app.catalog.tables import items
from app.core.database import Database
from app.core.values import now
from app.events.tables import event_types, events
from app.events.totals import count_by_type
from app.ratings.tables import ratings
from app.training.loading import EVERYONE, PAGE_RATINGS, SEPARATOR, Span, pages_of, read_ahead
from models.compute.arrays import Ints
from models.data.activity import NO_TIME, Activity, Descriptions, Rows
from models.data.events import BOT_EVENTS, LARGEST_VALUE, bot_threshold
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary

PAGE_EVENTS = 100_000
MOST_TIMED_RATINGS = 2_000_000  # without events, the order of only so many of the newest is learned
_MOST_BOTS = 1_000
_INTERESTING = sa.select(event_types.c.type).where(event_types.c.meaning == "interest")

Column = sa.ColumnElement[Any]


class ActivityReader:
    """Reads a page at a time, each in a short transaction of its own, and numbers the ids as they come."""

    def __init__(self, database: Database, after_page: Callable[[], None] = lambda: None) -> None:
        self._database, self._after_page = database, after_page
        self._users, self.items, self.types = (defaultdict[str, int](count().__next__) for _ in range(3))

    def read_events(self, bots: Sequence[str], users: Span = EVERYONE) -> Rows:
        """Those that show interest."""
        columns = events.c["arrival", "user_id", "item_id", "type", "timestamp", "value"]
        wanted = [events.c.type.in_(_INTERESTING), events.c.user_id.not_in(bots)]
        # The table is stored by arrival, which is the quicker way to read all of it.
        pages = self._arrivals() if users == EVERYONE else self._by_user(events.c.user_id, users, PAGE_EVENTS)
        return self._read(list(columns), wanted, pages, self.types)

    def read_ratings(self, wanted: Sequence[Column] = (), users: Span = EVERYONE) -> Rows:
        row, kinds = ratings.c, {"volunteered": 0, "asked": 1}
        is_asked = sa.case((row.source == "asked", "asked"), else_="volunteered")
        time = sa.func.coalesce(row.timestamp, NO_TIME)
        columns: list[Column] = [sa.literal_column("0"), row.user_id, row.item_id, is_asked, time, row.rating]
        pages = self._by_user(row.user_id, users, PAGE_RATINGS)
        return self._read(columns, wanted, pages, kinds)

    def _by_user(self, user: Column, users: Span, size: int) -> Iterator[Column]:
        for after, last in pages_of(self._database, user, users, size):
            yield user > after if last is None else sa.and_(user > after, user <= last)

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

    def _read(
        self,
        columns: Sequence[Column],
        wanted: Sequence[Column],
        pages: Iterator[Column],
        types: dict[str, int],
    ) -> Rows:
        """Each column comes as one text, since a Python row for each event would cost more than the query."""
        texts = [sa.func.coalesce(sa.cast(each, sa.Text), "nan") for each in columns]
        query = sa.select(*(sa.func.aggregate_strings(each, SEPARATOR) for each in texts)).where(*wanted)

        def read(page: Column) -> list[Any]:
            with self._database.read() as connection:
                return list(connection.execute(query.where(page)).one())

        return Rows.joined([self._unpacked(page, types) for page in read_ahead(map(read, pages))])

    def _unpacked(self, texts: Sequence[Any], types: dict[str, int]) -> Rows:
        arrivals, users, item_ids, kinds, times, values = texts
        self._after_page()
        if arrivals is None:
            return Rows.none()
        amounts = np.array(values.split(SEPARATOR), np.float64).clip(-LARGEST_VALUE, LARGEST_VALUE)
        page = Rows(
            _numbered(users, self._users),
            _numbered(item_ids, self.items),
            _numbered(kinds, types).astype(np.int16),
            _integers(times),
            amounts.astype(np.float32),
        )
        return page.part(np.argsort(_integers(arrivals), kind="stable"))


def has_interest(database: Database) -> bool:
    """Whether any stored event shows interest."""
    with database.read() as connection:
        counts = count_by_type(connection)
        return any(counts.get(name) for name in connection.scalars(_INTERESTING))


def find_bots(database: Database) -> list[str]:
    """By counting alone, so that their events are never read."""
    size = sa.func.count().label("size")
    sizes = sa.select(events.c.user_id, size).group_by(events.c.user_id).subquery()
    with database.read() as connection:
        busiest = sa.select(sizes).where(sizes.c.size > BOT_EVENTS).order_by(sizes.c.size.desc())
        if not (busy := connection.execute(busiest.limit(_MOST_BOTS)).all()):
            return []
        usual = connection.scalar(sa.select(sa.func.avg(sizes.c.size)).where(sizes.c.size <= BOT_EVENTS))
    return [user for user, own in busy if own > bot_threshold(usual and float(usual))]


def read_all_events(database: Database) -> tuple[Rows, tuple[Vocabulary, Vocabulary], Descriptions]:
    """The events by positions among the sorted items and types, those two, and the items' text."""
    reader = ActivityReader(database)
    found = reader.read_events(find_bots(database))
    names = Vocabulary(reader.items), Vocabulary(reader.types)
    return by_position(found, reader.items, reader.types, names), names, describe_items(database, names[0])


def read_rating_times(
    database: Database, vocabulary: Vocabulary, scale: Scale, after_page: Callable[[], None]
) -> Activity | None:
    """For a store without events."""
    wanted = [ratings.c.timestamp.is_not(None), ratings.c.source.is_(None)]
    with database.read() as connection:
        if not (timed := connection.scalar(sa.select(sa.func.count()).where(*wanted))):
            return None
        if timed > MOST_TIMED_RATINGS:
            newest = sa.select(ratings.c.timestamp).where(*wanted).order_by(ratings.c.timestamp.desc())
            wanted.append(ratings.c.timestamp > connection.scalar(newest.offset(MOST_TIMED_RATINGS).limit(1)))
    reader = ActivityReader(database, after_page)
    rated = reader.read_ratings(wanted)
    rated = rated._replace(items=vocabulary.positions(reader.items).astype(np.int32)[rated.items])
    rated = rated.part(rated.items != UNKNOWN)  # written since the ratings were loaded
    names, descriptions = (vocabulary, Vocabulary([])), describe_items(database, vocabulary)
    return Activity.of(Rows.none(), rated, names, scale, descriptions, now())


def by_position(
    found: Rows, item_ids: Iterable[str], type_names: Iterable[str], names: tuple[Vocabulary, Vocabulary]
) -> Rows:
    """From a reader's numbers to positions in `names`."""
    return found._replace(
        items=names[0].positions(item_ids).astype(np.int32)[found.items],
        types=names[1].positions(type_names).astype(np.int16)[found.types],
    )


def describe_items(database: Database, vocabulary: Vocabulary) -> Descriptions:
    has_text = items.c.title.is_not(None) | (sa.cast(items.c.categories, sa.Text) != "[]")
    query = sa.select(items.c.id, items.c.title, items.c.categories).where(has_text)
    with database.read() as connection:
        found = connection.execute(query.execution_options(yield_per=10_000))
        rows = [row for row in found if row[0] in vocabulary]
    return Descriptions({item: title or "" for item, title, _ in rows}, {item: own for item, _, own in rows})


def _numbered(text: str, numbers: dict[str, int]) -> Ints:
    return np.fromiter(map(numbers.__getitem__, text.split(SEPARATOR)), np.int32)


def _integers(text: str) -> Ints:
    return np.fromstring(text.replace(SEPARATOR, ","), np.int64, sep=",")
