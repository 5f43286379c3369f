"""Visitors' tokens. Only their hashes are stored."""

import secrets

import sqlalchemy as sa

from app.core.database import Database
from app.core.http.keys import VISITOR_PREFIX, hash_token
from app.core.values import now
from app.events.locks import hold_off_merges
from app.placements.tables import visitor_tokens
from models.data.events import DAY

_USER = sa.select(visitor_tokens.c.user_id).where(
    visitor_tokens.c.token_hash == sa.bindparam("hash"), visitor_tokens.c.expires_at > sa.bindparam("now")
)


def add_token(connection: sa.Connection, user: str, days: int) -> tuple[str, int]:
    """A token, and when it expires."""
    token, expires_at = VISITOR_PREFIX + secrets.token_urlsafe(32), now() + days * DAY
    hold_off_merges(connection)
    row = {"token_hash": hash_token(token), "user_id": user, "expires_at": expires_at}
    connection.execute(visitor_tokens.insert(), row)
    return token, expires_at


def user_of(database: Database, token_hash: str) -> str | None:
    with database.read() as connection:
        user: str | None = connection.scalar(_USER, {"hash": token_hash, "now": now()})
    return user
