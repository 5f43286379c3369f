"""Queries that keep to the index of users, whatever PostgreSQL's statistics say.

Those lag behind an import or a bot. Left to itself, the planner then sorts a whole history for its newest
events.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from app.events.tables import IS_NO_VIEW, events

_USER = sa.bindparam("user", type_=events.c.user_id.type)
_ORDER = events.c["user_id", "timestamp", "arrival"]


def history(*columns: str, newest_first: bool = False) -> sa.Select[*tuple[Any, ...]]:
    """A query of one user's events in order, for `read_history`."""
    order = [column.desc() for column in _ORDER] if newest_first else _ORDER
    # As a range, the user stays part of the order, which no other index then gives.
    return (
        sa.select(*events.c[columns])
        .where(events.c.user_id >= _USER, events.c.user_id <= _USER)
        .order_by(*order)
    )


def history_between(*columns: str) -> sa.Select[*tuple[Any, ...]]:
    """Like `history`, from the time `first` to `last`. Only as a pair with the user do times bound a scan."""
    first, last = (sa.tuple_(_USER, sa.bindparam(name, type_=sa.BigInteger)) for name in ("first", "last"))
    place = sa.tuple_(events.c.user_id, events.c.timestamp)
    return sa.select(*events.c[columns]).where(place >= first, place <= last).order_by(*_ORDER)


def history_of_type(*columns: str) -> sa.Select[*tuple[Any, ...]]:
    """A query of one user's events of one `type`, which is not `view`, newest first. For `read_history`."""
    kind, named = events.c.type, sa.bindparam("type", type_=events.c.type.type)
    return (
        sa.select(*events.c[columns])
        .where(events.c.user_id == _USER, kind >= named, kind <= named, IS_NO_VIEW)
        .order_by(kind.desc(), events.c.timestamp.desc())
    )


def read_history(
    connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], user: str, **values: object
) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    with without_sorting(connection):
        return connection.execute(query, {"user": user, **values}).all()


@contextmanager
def without_sorting(connection: sa.Connection) -> Iterator[None]:
    """Make PostgreSQL take its order from an index, and skip JIT, which takes longer than these queries."""
    if connection.dialect.name == "postgresql":
        driver: Any = connection.connection.driver_connection
        driver.execute("SET LOCAL enable_sort = off; SET LOCAL jit = off")
        yield
        driver.execute("SET LOCAL enable_sort = DEFAULT")
    else:
        yield


def nth_newest_time(
    user: sa.ColumnElement[Any],
    n: int,
    types: Collection[str],
    times: tuple[int, int] | None = None,
    settled: int | None = None,
) -> sa.ScalarSelect[int]:
    """For each row of an outer query: when its user's nth newest event of these types was, or null."""
    own = events.alias().c
    query = sa.select(own.timestamp).where(own.user_id >= user, own.user_id <= user, own.type.in_(types))
    if times is not None:
        query = query.where((own.timestamp + 0).between(*times))
    if settled is not None:
        query = query.where(own.arrival + 0 <= settled)
    newest_first = query.order_by(own.user_id.desc(), own.timestamp.desc())
    return newest_first.offset(n - 1).limit(1).correlate_except(own.user_id.table).scalar_subquery()


def is_only_event(
    user: sa.ColumnElement[Any], types: Collection[str], settled: int | None = None
) -> sa.ColumnElement[bool]:
    """For each row of an outer query: whether its user has no second event of these types."""
    return nth_newest_time(user, 2, types, settled=settled).is_(None)
