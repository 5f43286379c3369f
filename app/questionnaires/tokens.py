"""The secret that opens one questionnaire. Only its hash is stored."""

import hashlib
import secrets

from sqlalchemy import select

from app.database import Database
from app.questionnaires.tables import questionnaires
from app.values import now

PREFIX = "ftq_"
_DAY = 86_400 * 1_000_000


def new_token(days: int) -> tuple[str, int]:
    """A token, and when it expires."""
    return PREFIX + secrets.token_urlsafe(32), now() + days * _DAY


def hash_of(token: str) -> str:
    # 256 random bits cannot be guessed, so they need no salt and no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()


def opened_by(database: Database, token_hash: str) -> str | None:
    """The id of the token's questionnaire, unless the token is unknown, replaced or expired."""
    query = select(questionnaires.c.id).where(
        questionnaires.c.token_hash == token_hash, questionnaires.c.expires_at > now()
    )
    with database.read() as connection:
        found: str | None = connection.scalar(query)
    return found
