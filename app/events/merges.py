"""Whom the id of a merged user now stands for, and when that link was last used.

To write by the answer, hold the state's lock or the log's (`locks.hold_off_merges`): a merge takes both.
"""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from app.core.values import batches, now
from app.events.lookups import ask_each
from app.events.tables import user_merges
from models.data.profile import HOUR

USE_PRECISION = HOUR  # a link's use is written down at most this often

_INTO = sa.select(user_merges.c.into_id).where(user_merges.c.user_id == sa.bindparam("user"))
_ANY = sa.select(user_merges.c.user_id).limit(1)
_FEW = 1_000
# A row that another writer has locked is being marked by it, and waiting could deadlock.
_UNMARKED = (
    sa.select(user_merges.c.user_id)
    .where(user_merges.c.user_id.in_(sa.bindparam("users")), user_merges.c.used_at + 0 < sa.bindparam("due"))
    .with_for_update(skip_locked=True)
)
_MARK = user_merges.update().where(user_merges.c.user_id.in_(_UNMARKED)).values(used_at=sa.bindparam("now"))


def resolve_user(connection: sa.Connection, user: str) -> str:
    """The id under which the user's data is stored."""
    return connection.scalar(_INTO, {"user": user}) or user


def merged_among(connection: sa.Connection, users: Iterable[str]) -> dict[str, str]:
    """Those of the users who were merged, each with the id that took their place."""
    distinct = set(users)
    if len(distinct) > _FEW and connection.scalar(_ANY) is None:
        return {}
    return ask_each(connection, distinct, "SELECT into_id FROM user_merges WHERE user_id = member.value")


def follow_merges(connection: sa.Connection, users: Iterable[str]) -> dict[str, str]:
    """`merged_among` for a write, which is a use of the links."""
    merged = merged_among(connection, users)
    note_used(connection, merged)
    return merged


def note_used(connection: sa.Connection, users: Collection[str]) -> None:
    """Keep the links of those of the users who were merged from ending."""
    for some in batches(list(users)):
        connection.execute(_MARK, {"users": some, "now": now(), "due": now() - USE_PRECISION})


def record_merge(connection: sa.Connection, source: str, target: str) -> None:
    """Let `source`, and the ids that stood for it, stand for `target`. Neither may be a merged id."""
    connection.execute(user_merges.update().filter_by(into_id=source).values(into_id=target))
    times = dict.fromkeys(("used_at", "merged_at"), now())
    connection.execute(user_merges.insert().values(user_id=source, into_id=target, **times))


def names_of(connection: sa.Connection, user: str) -> set[str]:
    """All the ids that stand for this user, who must not be a merged one."""
    return {user, *connection.scalars(sa.select(user_merges.c.user_id).filter_by(into_id=user))}


def forget_merges(connection: sa.Connection, user: str) -> None:
    connection.execute(user_merges.delete().filter_by(into_id=user))
