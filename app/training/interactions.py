"""The interactions that have times, from the tables of events and of ratings, read as rows of numbers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress, count
from typing import Any, NamedTuple, Self

import numpy as np
import sqlalchemy as sa

from app.catalog.groups import read_leads
from app.catalog.tables import items
from app.core.background import read_ahead
from app.core.database import Database
from app.events.known_types import KnownTypes, read_known_types
from app.events.tables import events
from app.events.totals import count_by_type
from app.ratings.tables import ratings
from app.training.loading import EVERYONE, PAGE_RATINGS, SEPARATOR, Span, in_span, pages_of
from app.training.sorted_files import without_order_by_id
from models.compute.arrays import Ints
from models.data.dataset import Descriptions
from models.data.interactions import BOT_EVENTS, EVENT, NO_TIME, RATING, Rows, bot_threshold
from models.data.purchases import NO_ORDER, RETURN, basket_times, cancelled
from models.data.vocabulary import UNKNOWN, Vocabulary

PAGE_EVENTS = 100_000
MOST_TIMED_RATINGS = 2_000_000  # the order of only so many of the newest is learned
_MOST_BOTS = 1_000

_IS_VOLUNTEERED = ratings.c.source.is_(None)

Column = sa.ColumnElement[Any]
_NOTHING: Column = sa.literal_column("0")
# Only the events that have an order add to this text.
_ORDERS = sa.cast(events.c.arrival, sa.Text).concat(SEPARATOR).concat(events.c.order_id)


class ReadPlan(NamedTuple):
    """What is to be read, which is settled before any range of users is."""

    bots: Sequence[str] | None  # None if no event shows interest
    rated_after: int | None  # None if no volunteered rating has a time
    known_types: KnownTypes
    leads: Mapping[str, str]  # for each member of a group, the one under whose id they are all learned

    @classmethod
    def of(cls, database: Database) -> Self:
        times = sa.select(ratings.c.timestamp).where(ratings.c.timestamp.is_not(None), _IS_VOLUNTEERED)
        with database.read() as connection:
            counts, known_types, leads = (
                count_by_type(connection),
                read_known_types(connection),
                read_leads(connection),
            )
            has_events = any(map(counts.get, known_types.interests))
            after = NO_TIME if connection.scalar(times.limit(1)) is not None else None
            if after and connection.scalar(times.offset(MOST_TIMED_RATINGS).limit(1)) is not None:
                after = connection.scalar(
                    times.order_by(ratings.c.timestamp.desc()).offset(MOST_TIMED_RATINGS).limit(1)
                )
        return cls(_find_bots(database) if has_events else None, after, known_types, leads)


class InteractionReader:
    """Reads a page at a time, each in a short transaction of its own, and numbers the ids as they come."""

    def __init__(self, database: Database, after_page: Callable[[], None] = lambda: None) -> None:
        self._database, self._after_page = database, after_page
        self.users, self.items, self.types = (defaultdict[str, int](count().__next__) for _ in range(3))

    def read(self, wanted: ReadPlan, users: Span = EVERYONE) -> Rows:
        """The events that show interest and still stand, and the volunteered ratings that have times."""
        found, row = [], ratings.c
        if wanted.bots is not None:
            columns: list[Column] = [*events.c["arrival", "user_id", "item_id", "type", "timestamp", "value"]]
            types = wanted.known_types.interests | wanted.known_types.returns
            conditions: list[Column] = [events.c.type.in_(types), events.c.user_id.not_in(wanted.bots)]
            # The table is stored by arrival, which is the quicker way to read all of it.
            pages = (
                self._arrivals() if users == EVERYONE else self._by_user(events.c.user_id, users, PAGE_EVENTS)
            )
            rows = standing(*self._read(EVENT, columns, conditions, pages), self.types, wanted.known_types)
            found.append(without_order_by_id(rows, list(self.users), list(self.items)))
        if wanted.rated_after is not None:
            columns = [_NOTHING, row.user_id, row.item_id, _NOTHING, row.timestamp, row.rating]
            pages = self._by_user(row.user_id, users, PAGE_RATINGS)
            conditions = [row.timestamp > wanted.rated_after, _IS_VOLUNTEERED]
            found.append(self._read(RATING, columns, conditions, pages)[0])
        return found[0] if len(found) == 1 else Rows.joined(found)

    def _by_user(self, user: Column, users: Span, size: int) -> Iterator[Column]:
        return (in_span(user, span) for span in pages_of(self._database, user, users, size))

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
        self, kind: int, columns: Sequence[Column], wanted: Sequence[Column], pages: Iterator[Column]
    ) -> tuple[Rows, Ints]:
        """The rows and their orders.

        Each column comes as one text, since a Python row for each event would cost more than the query.
        """
        texts: list[Column] = [sa.func.coalesce(sa.cast(each, sa.Text), "nan") for each in columns]
        texts += [_ORDERS] * (kind == EVENT)
        query = sa.select(*(sa.func.aggregate_strings(each, SEPARATOR) for each in texts)).where(*wanted)

        def read(page: Column) -> list[Any]:
            with self._database.read() as connection:
                return list(connection.execute(query.where(page)).one())

        parts = [self._unpacked(kind, page) for page in read_ahead(map(read, pages))]
        orders = [own for _, own in parts]
        return Rows.joined([rows for rows, _ in parts]), np.concatenate([_no_orders(0), *orders])

    def _unpacked(self, kind: int, texts: Sequence[Any]) -> tuple[Rows, Ints]:
        arrivals, users, item_ids, types, times, values, *ordered = texts
        self._after_page()
        if arrivals is None:
            return Rows.none(), _no_orders(0)
        order = np.argsort(arrivals := _integers(arrivals), kind="stable")
        orders = _no_orders(len(order))
        if any(ordered):
            cells = ordered[0].split(SEPARATOR)
            places = arrivals[order].searchsorted(np.array(cells[::2], np.int64))
            orders = orders.astype(np.int64)
            orders[places] = [hash(each) | 1 for each in cells[1::2]]
        type_numbers = _numbered(types, self.types) if kind == EVENT else np.full(len(order), UNKNOWN)
        page = Rows(
            _numbered(users, self.users),
            _numbered(item_ids, self.items),
            np.full(len(order), kind, np.int8),
            type_numbers.astype(np.int16),
            _integers(times),
            np.array(values.split(SEPARATOR), np.float64),
        )
        return page.part(order), orders


def standing(rows: Rows, orders: Ints, type_names: Iterable[str], known_types: KnownTypes) -> Rows:
    """Without returns and what they cancel, and with the times that make each order a basket."""
    names = list(type_names)
    signs = np.array(known_types.signs(names, [None] * len(names)), np.int8)[rows.types]
    signs[(signs != 0) & (rows.values < 0)] = RETURN
    if (is_gone := cancelled(rows.users, rows.items, rows.times, signs)).any():
        rows, orders = rows.part(~is_gone), orders[~is_gone]
    return rows._replace(times=basket_times(rows.users, rows.types, orders, rows.times))


def in_use(names: Iterable[str], numbers: Ints) -> set[str]:
    """Those of a reader's names that a row still has."""
    listed = list(names)
    is_used = np.zeros(len(listed) + 1, np.bool_)  # the last is for UNKNOWN
    is_used[numbers] = True
    return set(compress(listed, is_used))


def _find_bots(database: Database) -> list[str]:
    """The users with far more events than is usual. Counting finds them without reading those."""
    size = sa.func.count().label("size")
    sizes = sa.select(events.c.user_id, size).group_by(events.c.user_id).subquery()
    with database.read() as connection:
        busiest = sa.select(sizes).where(sizes.c.size > BOT_EVENTS).order_by(sizes.c.size.desc())
        if not (busy := connection.execute(busiest.limit(_MOST_BOTS)).all()):
            return []
        usual = connection.scalar(sa.select(sa.func.avg(sizes.c.size)).where(sizes.c.size <= BOT_EVENTS))
    return [user for user, own in busy if own > bot_threshold(usual and float(usual))]


def read_all_events(database: Database) -> tuple[Rows, Vocabulary, Descriptions, frozenset[str]]:
    """For an evaluation: the events, their types, their products, and the types that are purchases."""
    reader, wanted = InteractionReader(database), ReadPlan.of(database)._replace(rated_after=None)
    found = reader.read(wanted)
    item_ids = [wanted.leads.get(item, item) for item in reader.items]
    names = Vocabulary(in_use(item_ids, found.items)), Vocabulary(in_use(reader.types, found.types))
    rows = by_position(found, item_ids, reader.types, names)
    return rows, names[1], describe_items(database, names[0]), wanted.known_types.purchases


def by_position(
    found: Rows, item_ids: Iterable[str], type_names: Iterable[str], names: tuple[Vocabulary, Vocabulary]
) -> Rows:
    """From a reader's numbers to positions in `names`."""
    return found._replace(
        items=names[0].positions(item_ids).astype(np.int32)[found.items],
        types=np.append(names[1].positions(type_names), UNKNOWN).astype(np.int16)[found.types],
    )


def describe_items(database: Database, vocabulary: Vocabulary) -> Descriptions:
    has_text = items.c.title.is_not(None) | (sa.cast(items.c.categories, sa.Text) != "[]")
    query = sa.select(items.c.id, items.c.title, items.c.categories).where(has_text)
    with database.read() as connection:
        found = connection.execute(query.execution_options(yield_per=10_000))
        rows = [row for row in found if row[0] in vocabulary]
    return Descriptions(
        vocabulary, {item: title or "" for item, title, _ in rows}, {item: own for item, _, own in rows}
    )


def _no_orders(count: int) -> Ints:
    return np.full(count, NO_ORDER, np.int8)


def _numbered(text: str, numbers: dict[str, int]) -> Ints:
    return np.fromiter(map(numbers.__getitem__, text.split(SEPARATOR)), np.int32)


def _integers(text: str) -> Ints:
    return np.fromstring(text.replace(SEPARATOR, ","), np.int64, sep=",")
