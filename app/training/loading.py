"""The ratings table, read into the arrays that training takes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import sqlalchemy as sa

from app.catalog.tables import items
from app.core.database import Database
from app.core.errors import Conflict
from app.core.state import read_state
from app.ratings.picks import read_picks_for_training
from app.ratings.tables import ratings
from models.data.profile import Profile
from models.data.ratings import Ratings, RatingsBuilder
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary

PAGE_RATINGS = 50_000
_MARKS_PER_PART = 16
_SEPARATOR, _USER_SEPARATOR = "\x1f", "\x1e"  # control characters, which no id can hold

Page = list[tuple[str, str, str]]  # each user's item ids, ratings and asked items, joined into text


class NoRatings(Conflict):
    code = "no_ratings"


def require_ratings(connection: sa.Connection) -> None:
    if connection.scalar(sa.select(ratings.c.user_id).limit(1)) is None:
        raise NoRatings(
            "There are no ratings to train on, and no events that show interest. Add some with "
            "`foretaste import ratings FILE` or `foretaste import events FILE`, or through the API."
        )


def load_ratings(database: Database, after_page: Callable[[], None] = lambda: None) -> Ratings:
    """All ratings, ordered by user and then item, with their items' categories."""
    with database.read() as connection:
        require_ratings(connection)
    builder = load_users(database, "", None, after_page)
    vocabulary = Vocabulary(builder.item_ids)
    scale, categories = describe(database, vocabulary)
    return builder.build(scale, vocabulary).with_categories(categories)


def load_users(
    database: Database, after: str, last: str | None, after_page: Callable[[], None] = lambda: None
) -> RatingsBuilder:
    """Load the ratings of the users whose ids follow `after`, up to and including `last`.

    Each page of whole users is a short read of its own, so no snapshot stays open for long.
    """
    builder = RatingsBuilder()
    for page in _pages(database, after, last):
        for item_ids, values, asked in page:
            builder.add_user(
                item_ids.split(_SEPARATOR),
                list(map(float, values.split(","))),
                set(asked.split(_SEPARATOR)) if asked else (),
            )
        after_page()
    return builder


def describe(database: Database, rated: Vocabulary) -> tuple[Scale, dict[str, list[str]]]:
    """Return the scale and the items' categories.

    Call it after loading: new ratings may have widened the scale.
    """
    with database.read() as connection:
        scale = read_state(connection).scale
    assert scale is not None, "ratings cannot be stored without a scale"
    return scale, _read_categories(database, rated)


def cut_users(database: Database, parts: int, after_page: Callable[[], None]) -> list[str]:
    """Split the users into up to `parts` ranges of about equal ratings. Return the ids between ranges.

    Each is the last id of its range; the final range has none.
    """
    with database.read() as connection:
        require_ratings(connection)
    step = PAGE_RATINGS
    while True:
        marks = [""]
        while (mark := user_further_on(database, marks[-1], step)) is not None:
            marks.append(mark)
            after_page()
        if len(marks) >= _MARKS_PER_PART * parts or step == 0:
            return sorted({marks[len(marks) * part // parts] for part in range(1, parts)} - {""})
        step //= _MARKS_PER_PART


def user_further_on(database: Database, after: str, step: int) -> str | None:
    user = ratings.c.user_id
    with _reading_in_order(database) as connection:
        found: str | None = connection.scalar(
            sa.select(user).where(user > after).order_by(user).offset(step).limit(1)
        )
    return found


@contextmanager
def _reading_in_order(database: Database) -> Iterator[sa.Connection]:
    with database.read() as connection:
        if connection.dialect.name == "postgresql":
            # Straight after an import it has no statistics, and would sort the whole table for each page.
            connection.exec_driver_sql("SET LOCAL enable_sort = off")
        yield connection


def _read_categories(database: Database, rated: Vocabulary) -> dict[str, list[str]]:
    query = sa.select(items.c.id, items.c.categories).where(sa.cast(items.c.categories, sa.Text) != "[]")
    with database.read() as connection:
        rows = connection.execute(query.execution_options(yield_per=10_000))
        return {item: categories for item, categories in rows if item in rated}


def _pages(database: Database, after: str, last: str | None) -> Iterator[Page]:
    """Yield pages of ratings, prefetching the next while the caller unpacks this one."""

    def read(after: str) -> tuple[Page, str | None]:
        end = user_further_on(database, after, PAGE_RATINGS)
        if end is None or (last is not None and end > last):  # both databases order ids as Python does
            end = last
        with _reading_in_order(database) as connection:
            return _read_page(connection, after, end), end

    with ThreadPoolExecutor(1) as reader:
        page, end = read(after)
        while end != last and end is not None:
            ahead = reader.submit(read, end)
            yield page
            page, end = ahead.result()
        yield page


def _read_page(connection: sa.Connection, after: str, last: str | None) -> Page:
    user = ratings.c.user_id
    in_page = [user > after] if last is None else [user > after, user <= last]
    asked = sa.func.aggregate_strings(sa.case((ratings.c.source == "asked", ratings.c.item_id)), _SEPARATOR)
    asked_ids = sa.func.coalesce(asked, "")
    # One row for each user: a Python object for each rating would cost more than the query itself.
    if connection.dialect.name == "postgresql":
        query = sa.select(
            sa.func.string_agg(ratings.c.item_id, _SEPARATOR).aggregate_order_by(ratings.c.item_id),
            sa.func.string_agg(sa.cast(ratings.c.rating, sa.Text), ",").aggregate_order_by(ratings.c.item_id),
            asked_ids,
        )
        rows = connection.execute(query.where(*in_page).group_by(user).order_by(user))
        return [(item_ids, values, asked) for item_ids, values, asked in rows]
    # The table is stored in key order, and is read and joined up in that order.
    whole = sa.cast(ratings.c.rating, sa.Integer)  # much quicker to write as text
    value = sa.case((whole == ratings.c.rating, whole), else_=ratings.c.rating)
    query = sa.select(
        sa.func.group_concat(ratings.c.item_id, _SEPARATOR), sa.func.group_concat(value, ","), asked_ids
    )
    users = query.where(*in_page).group_by(user).order_by(user).subquery()
    # And one row for the page: after each row, SQLite would wait for the thread that is unpacking.
    page = connection.execute(
        sa.select(*(sa.func.group_concat(own, _USER_SEPARATOR) for own in users.c))
    ).one()
    return list(zip(*(text.split(_USER_SEPARATOR) for text in page), strict=True)) if page[0] else []


def load_onboarded(database: Database) -> list[Profile]:
    """Return the picks and interests of linked users."""
    with database.read() as connection:
        return read_picks_for_training(connection)
