"""Reading tables a page of whole users at a time, and the ratings into the arrays that training takes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import sqlalchemy as sa

from app.core.background import read_ahead
from app.core.database import Database
from app.ratings.tables import ratings
from models.compute.arrays import Floats
from models.data.interactions import person_keys
from models.data.profile import by_product
from models.data.ratings import RatingsBuilder

PAGE_RATINGS = 50_000
_MARKS_PER_PART = 16
SEPARATOR, _USER_SEPARATOR = "\x1f", "\x1e"  # control characters, which no id can hold

Page = list[tuple[str, ...]]  # each user's id, and their item ids, ratings and asked items, joined into text
Span = tuple[str, str | None]  # the users whose ids follow the first, up to and including the second

EVERYONE: Span = "", None


def load_users(
    database: Database, users: Span, leads: Mapping[str, str], after_page: Callable[[], None] = lambda: None
) -> tuple[RatingsBuilder, Floats, Counter[str]]:
    """The ratings of these users by product, their keys, and how many each member of a group has.

    Each page of whole users is a short read of its own, so no snapshot stays open for long.
    """
    builder, keys, counts = RatingsBuilder(), [person_keys([])], Counter[str]()
    for page in read_ahead(_pages(database, users)):
        for _, joined, texts, answered in page:
            items, values = joined.split(SEPARATOR), list(map(float, texts.split(",")))
            asked = set(answered.split(SEPARATOR)) if answered else set()
            if leads:
                counts.update(filter(leads.__contains__, items))
                highest = by_product(dict(zip(items, values, strict=True)), leads)
                items, values = list(highest), list(highest.values())
                asked = {leads.get(item, item) for item in asked}
            builder.add_user(items, values, asked)
        keys.append(person_keys(user for user, *_ in page))
        after_page()
    return builder, np.concatenate(keys), counts


def cut_users(
    database: Database, user: sa.ColumnElement[str], parts: int, after_page: Callable[[], None]
) -> list[Span]:
    """Up to `parts` ranges of users, with about as many rows each in the table of `user`."""
    step = PAGE_RATINGS
    while True:
        marks = []
        for after, _ in pages_of(database, user, EVERYONE, step):
            marks.append(after)
            after_page()
        if len(marks) >= _MARKS_PER_PART * parts or step == 0:
            cuts = sorted({marks[len(marks) * part // parts] for part in range(1, parts)} - {""})
            return list(zip(["", *cuts], [*cuts, None], strict=True))
        step //= _MARKS_PER_PART


def pages_of(database: Database, user: sa.ColumnElement[str], users: Span, size: int) -> Iterator[Span]:
    """Ranges of whole users, each with about `size` rows in the table of `user`."""
    after, last = users
    while True:
        with _reading_in_order(database) as connection:
            end = connection.scalar(sa.select(user).where(user > after).order_by(user).offset(size).limit(1))
        if end is None or (last is not None and end >= last):  # both databases order ids as Python does
            yield after, last
            return
        yield after, end
        after = end


def in_span(user: sa.ColumnElement[str], users: Span) -> sa.ColumnElement[bool]:
    after, last = users
    return user > after if last is None else sa.and_(user > after, user <= last)


def pages_of_ids(database: Database, user: sa.ColumnElement[str], size: int) -> Iterator[Sequence[str]]:
    """A column's distinct ids in order, each page in a short transaction of its own."""
    query, last = sa.select(user).distinct().order_by(user).limit(size), ""
    while True:
        with database.read() as connection:
            ids = connection.scalars(query.where(user > last)).all()
        if not ids:
            return
        yield ids
        last = ids[-1]


@contextmanager
def _reading_in_order(database: Database) -> Iterator[sa.Connection]:
    with database.read() as connection:
        if connection.dialect.name == "postgresql":
            # Straight after an import it has no statistics, and would sort the whole table for each page.
            connection.exec_driver_sql("SET LOCAL enable_sort = off")
        yield connection


def _pages(database: Database, users: Span) -> Iterator[Page]:
    for span in pages_of(database, ratings.c.user_id, users, PAGE_RATINGS):
        with _reading_in_order(database) as connection:
            page = _read_page(connection, span)
        yield page


def _read_page(connection: sa.Connection, span: Span) -> Page:
    user = ratings.c.user_id
    in_page = in_span(user, span)
    asked = sa.func.aggregate_strings(sa.case((ratings.c.source == "asked", ratings.c.item_id)), SEPARATOR)
    asked_ids = sa.func.coalesce(asked, "")
    # One row for each user: a Python object for each rating would cost more than the query itself.
    if connection.dialect.name == "postgresql":
        query = sa.select(
            user,
            sa.func.string_agg(ratings.c.item_id, SEPARATOR).aggregate_order_by(ratings.c.item_id),
            sa.func.string_agg(sa.cast(ratings.c.rating, sa.Text), ",").aggregate_order_by(ratings.c.item_id),
            asked_ids,
        )
        rows = connection.execute(query.where(in_page).group_by(user).order_by(user))
        return list(map(tuple, rows))
    # The table is stored in key order, and is read and joined up in that order.
    whole = sa.cast(ratings.c.rating, sa.Integer)  # much quicker to write as text
    value = sa.case((whole == ratings.c.rating, whole), else_=ratings.c.rating)
    query = sa.select(
        user, sa.func.group_concat(ratings.c.item_id, SEPARATOR), sa.func.group_concat(value, ","), asked_ids
    )
    users = query.where(in_page).group_by(user).order_by(user).subquery()
    # And one row for the page: after each row, SQLite would wait for the thread that is unpacking.
    page = connection.execute(
        sa.select(*(sa.func.group_concat(own, _USER_SEPARATOR) for own in users.c))
    ).one()
    return list(zip(*(text.split(_USER_SEPARATOR) for text in page), strict=True)) if page[0] else []
