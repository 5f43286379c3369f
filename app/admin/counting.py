"""How many users and ratings there are. A request counts a few, and a worker counts the rest ahead of it."""

import time
from threading import Event
from typing import NamedTuple

import sqlalchemy as sa

from app.admin.tables import census
from app.core.database import Database, clock
from app.core.state import read_state
from app.ratings.tables import ratings

PAGE_RATINGS = 200_000
_REST_PER_COUNT = 20  # so that counting takes a twentieth of the time at most
_CLAIM_SECONDS = 600


class Size(NamedTuple):
    users: int
    ratings: int
    exact: bool


def read_size(connection: sa.Connection) -> Size:
    """Reads one page of ratings at most, however many there are."""
    last = connection.execute(census.select()).one()
    if last.ratings_revision == read_state(connection).ratings_revision:
        return Size(last.users, last.ratings, exact=True)
    users, count, end = _count_page(connection, after="")
    if end is None:
        return Size(users, count, exact=True)
    return Size(max(users, last.users), max(count, last.ratings), exact=False)


def take_census(database: Database, stop: Event) -> None:
    """If the ratings have changed and a count is due, count them all, each page in a read of its own."""
    with database.read() as connection:
        revision = read_state(connection).ratings_revision
        due = census.c.ratings_revision.is_distinct_from(revision) & (census.c.due_at <= clock(connection))
        if not connection.scalar(sa.select(due)):
            return
    with database.write() as connection:
        claim = census.update().where(due).values(due_at=clock(connection) + _CLAIM_SECONDS * 1_000_000)
        if not connection.execute(claim).rowcount:
            return
    started, found = time.monotonic(), {}
    try:
        if totals := _count_all(database, stop):
            found = {"users": totals[0], "ratings": totals[1], "ratings_revision": revision}
    finally:
        rest = round((time.monotonic() - started) * _REST_PER_COUNT * 1_000_000) if found else 0
        with database.write() as connection:
            connection.execute(census.update().values(due_at=clock(connection) + rest, **found))


def _count_all(database: Database, stop: Event) -> tuple[int, int] | None:
    users = count = 0
    after: str | None = ""
    while after is not None:
        if stop.is_set():
            return None
        with database.read() as connection:
            more_users, more, after = _count_page(connection, after)
        users, count = users + more_users, count + more
    return users, count


def _count_page(connection: sa.Connection, after: str) -> tuple[int, int, str | None]:
    """Whole users, their ratings, and the last of those users unless the table ends here."""
    user = ratings.c.user_id
    following = sa.select(user).where(user > after)
    end = connection.scalar(following.order_by(user).offset(PAGE_RATINGS).limit(1))
    page = following if end is None else following.where(user <= end)
    each = page.add_columns(sa.func.count().label("rated")).group_by(user).subquery()
    users, count = connection.execute(sa.select(sa.func.count(), sa.func.sum(each.c.rated))).one()
    return users, int(count or 0), end
