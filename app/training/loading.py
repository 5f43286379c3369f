"""The ratings table, read into the arrays that training takes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from app.catalog.tables import items
from app.database import Database
from app.errors import Conflict
from app.ratings.tables import ratings
from app.state import read_state
from models.data.ratings import Ratings, RatingsBuilder
from models.data.vocabulary import Vocabulary

PAGE_RATINGS = 50_000
_SEPARATOR = "\x1f"  # a control character, which no id can hold

Page = list[tuple[str, str]]  # each user's item ids and ratings, joined into text


class NoRatings(Conflict):
    code = "no_ratings"

    def __init__(self) -> None:
        super().__init__(
            "There are no ratings to train on. "
            "Add some with `foretaste import ratings FILE` or POST /v1/ratings."
        )


def require_ratings(connection: sa.Connection) -> None:
    if connection.scalar(sa.select(ratings.c.user_id).limit(1)) is None:
        raise NoRatings


def load_ratings(database: Database, after_page: Callable[[], None] = lambda: None) -> Ratings:
    """All ratings, ordered by user and then item, with their items' categories.

    Each page of whole users is a short read of its own, so no snapshot stays open for long.
    """
    builder = RatingsBuilder()
    with database.read() as connection:
        require_ratings(connection)
    for page in _pages(database):
        for item_ids, values in page:
            builder.add_user(item_ids.split(_SEPARATOR), list(map(float, values.split(","))))
        after_page()
    # Read last, because ratings written during the load may be on a wider scale.
    with database.read() as connection:
        scale = read_state(connection).scale
    assert scale is not None, "ratings cannot be stored without a scale"
    loaded = builder.build(scale)
    return loaded.with_categories(_read_categories(database, loaded.vocabulary))


def _read_categories(database: Database, rated: Vocabulary) -> dict[str, list[str]]:
    query = sa.select(items.c.id, items.c.categories).where(sa.cast(items.c.categories, sa.Text) != "[]")
    with database.read() as connection:
        rows = connection.execute(query.execution_options(yield_per=10_000))
        return {item: categories for item, categories in rows if item in rated}


def _pages(database: Database) -> Iterator[Page]:
    """The database prepares the next page while the caller unpacks this one."""

    def read(after: str) -> tuple[Page, str | None]:
        with database.read() as connection:
            return _read_page(connection, after)

    with ThreadPoolExecutor(1) as reader:
        page, last = read("")
        while last is not None:
            ahead = reader.submit(read, last)
            yield page
            page, last = ahead.result()
        yield page


def _read_page(connection: sa.Connection, after: str) -> tuple[Page, str | None]:
    """The users that follow `after`, and the last one's id unless the table ends there."""
    if connection.dialect.name == "postgresql":
        # Straight after an import it has no statistics, and would sort the rest of the table for each page.
        connection.exec_driver_sql("SET LOCAL enable_sort = off")
    user = ratings.c.user_id
    last = connection.scalar(sa.select(user).where(user > after).order_by(user).offset(PAGE_RATINGS).limit(1))
    in_page = [user > after] if last is None else [user > after, user <= last]
    # One row for each user: a Python object for each rating would cost more than the query itself.
    if connection.dialect.name == "sqlite":
        # The table is stored in key order, and is read and joined up in that order.
        query = sa.select(
            sa.func.group_concat(ratings.c.item_id, _SEPARATOR), sa.func.group_concat(ratings.c.rating, ",")
        )
    else:
        query = sa.select(
            sa.func.string_agg(ratings.c.item_id, _SEPARATOR).aggregate_order_by(ratings.c.item_id),
            sa.func.string_agg(sa.cast(ratings.c.rating, sa.Text), ",").aggregate_order_by(ratings.c.item_id),
        )
    rows = connection.execute(query.where(*in_page).group_by(user).order_by(user))
    return [(item_ids, values) for item_ids, values in rows], last
