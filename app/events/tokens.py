"""Visitors' tokens, and how many events each may send. Only their hashes are stored."""

import secrets
from collections.abc import Collection

import sqlalchemy as sa

from app.core.access.tokens import VISITOR_PREFIX, TokenEnded, Visitor, hash_token
from app.core.database import Database
from app.core.errors import RateLimited
from app.core.values import batches, now
from app.events.locks import hold_off_merges
from app.events.lookups import ask_each
from app.events.merges import note_used
from app.events.tables import user_merges, visitor_tokens
from models.data.profile import DAY

DAILY_EVENTS = 10_000

_HASH, _USER = visitor_tokens.c["token_hash", "user_id"]
_IS_VALID = (sa.bindparam("hash") == _HASH) & (visitor_tokens.c.expires_at > sa.bindparam("now"))
_VISITOR = sa.select(_USER, sa.exists().where(user_merges.c.user_id == _USER)).where(_IS_VALID)
_TODAY = sa.bindparam("today", type_=sa.Integer)
_SENT = sa.case((visitor_tokens.c.day == _TODAY, visitor_tokens.c.events), else_=0) + sa.bindparam("more")
_SPEND = (
    visitor_tokens.update().where(_IS_VALID, sa.bindparam("most") >= _SENT).values(day=_TODAY, events=_SENT)
)


def add_token(connection: sa.Connection, user: str, days: int) -> tuple[str, int]:
    """A token, and when it expires."""
    token, expires_at = VISITOR_PREFIX + secrets.token_urlsafe(32), now() + days * DAY
    hold_off_merges(connection)
    note_used(connection, [user])
    row = {"token_hash": hash_token(token), "user_id": user, "expires_at": expires_at}
    connection.execute(visitor_tokens.insert(), row)
    return token, expires_at


def visitor_of(database: Database, token_hash: str) -> Visitor | None:
    with database.read() as connection:
        found = connection.execute(_VISITOR, {"hash": token_hash, "now": now()}).first()
    return None if found is None else Visitor(token_hash, found[0], is_merged=bool(found[1]))


def spend(connection: sa.Connection, token_hash: str, events: int) -> None:
    """Take events from a token's budget, or raise and take none. The caller must hold off merges.

    Only here, inside the write, is it certain that the token's user has not been erased.
    Writers must spend in the order of the hashes, so that two cannot deadlock.
    """
    present = now()
    token = {"hash": token_hash, "now": present}
    budget = {"today": present // DAY, "more": events, "most": DAILY_EVENTS}
    if connection.execute(_SPEND, token | budget).rowcount:
        return
    if connection.execute(_VISITOR, token).first() is None:
        raise TokenEnded
    raise RateLimited(
        f"A visitor's token may send {DAILY_EVENTS:,} events a day.",
        retry_after=(DAY - present % DAY) // 1_000_000 + 1,
    )


def ended_among(connection: sa.Connection, hashes: Collection[str]) -> set[str]:
    stored = ask_each(connection, hashes, "SELECT 1 FROM visitor_tokens WHERE token_hash = member.value")
    return set(hashes) - stored.keys()


def end_token(connection: sa.Connection, token_hash: str) -> None:
    connection.execute(visitor_tokens.delete().filter_by(token_hash=token_hash))


def end_tokens_of(connection: sa.Connection, users: Collection[str]) -> None:
    for some in batches(list(users)):
        in_order = sa.select(_HASH).where(_USER.in_(some)).order_by(_HASH).with_for_update()
        connection.execute(visitor_tokens.delete().where(_HASH.in_(in_order)))
