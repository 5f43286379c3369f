"""Whom the id of a merged user now stands for.

To write by the answer, hold the state's lock or the log's (`locks.hold_off_merges`): a merge takes both.
"""

from collections.abc import Iterable

import sqlalchemy as sa

from app.events.lists import ask_each
from app.events.tables import user_merges

_INTO = sa.select(user_merges.c.into_id).where(user_merges.c.user_id == sa.bindparam("user"))
_ANY = sa.select(user_merges.c.user_id).limit(1)
_FEW = 1_000


def resolve_user(connection: sa.Connection, user: str) -> str:
    """The id under which the user's data is stored."""
    return connection.scalar(_INTO, {"user": user}) or user


def merged_among(connection: sa.Connection, users: Iterable[str]) -> dict[str, str]:
    """Those of the users who were merged, each with the id that took their place."""
    distinct = set(users)
    if len(distinct) > _FEW and connection.scalar(_ANY) is None:
        return {}
    return ask_each(connection, distinct, "SELECT into_id FROM user_merges WHERE user_id = member.value")


def record_merge(connection: sa.Connection, source: str, target: str) -> None:
    """Neither id may be a merged one. Those that stood for `source` follow it."""
    connection.execute(user_merges.update().filter_by(into_id=source).values(into_id=target))
    connection.execute(user_merges.insert().values(user_id=source, into_id=target))


def merged_into(connection: sa.Connection, user: str) -> list[str]:
    """The other ids that stand for this user."""
    return list(connection.scalars(sa.select(user_merges.c.user_id).filter_by(into_id=user)))


def forget_merges(connection: sa.Connection, user: str) -> None:
    connection.execute(user_merges.delete().filter_by(into_id=user))
