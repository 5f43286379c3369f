"""Counting users and ratings. A request counts one page at most; a worker stores the full counts."""

import time
from threading import Event
from typing import NamedTuple

import sqlalchemy as sa

from app.admin.tables import rating_statistics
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
    """Return the numbers of users and ratings, exact or estimated, reading at most one page of ratings."""
    last = connection.execute(rating_statistics.select()).one()
    if last.ratings_revision == read_state(connection).ratings_revision:
        return Size(last.users, last.ratings, exact=True)
    users, count, end = _count_page(connection, after="")
    if end is None:
        return Size(users, count, exact=True)
    return Size(max(users, last.users), max(count, last.ratings), exact=False)


def refresh_counts(database: Database, stop: Event) -> None:
    """If the ratings have changed and a count is due, count them all, each page in a read of its own."""
    with database.read() as connection:
        revision = read_state(connection).ratings_revision
        due = rating_statistics.c.ratings_revision.is_distinct_from(revision) & (
            rating_statistics.c.due_at <= clock(connection)
        )
        if not connection.scalar(sa.select(due)):
            return
    with database.write() as connection:
        claim = (
            rating_statistics.update()
            .where(due)
            .values(due_at=clock(connection) + _CLAIM_SECONDS * 1_000_000)
        )
        if not connection.execute(claim).rowcount:
            return
    started, found = time.monotonic(), {}
    try:
        if totals := _count_all(database, stop):
            found = {"users": totals[0], "ratings": totals[1], "ratings_revision": revision}
    finally:
        rest = round((time.monotonic() - started) * _REST_PER_COUNT * 1_000_000) if found else 0
        with database.write() as connection:
            connection.execute(rating_statistics.update().values(due_at=clock(connection) + rest, **found))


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
    """Count a page of whole users. Return users, ratings and the last user, or None at the table's end."""
    user = ratings.c.user_id
    following = sa.select(user).where(user > after)
    end = connection.scalar(following.order_by(user).offset(PAGE_RATINGS).limit(1))
    page = following if end is None else following.where(user <= end)
    each = page.add_columns(sa.func.count().label("rated")).group_by(user).subquery()
    users, count = connection.execute(sa.select(sa.func.count(), sa.func.sum(each.c.rated))).one()
    return users, int(count or 0), end
