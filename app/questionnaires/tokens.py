"""The secret that opens one questionnaire. Only its hash is stored."""

import secrets

from sqlalchemy import ColumnElement, Connection, select

from app.core.access.tokens import TOKEN_PREFIX
from app.core.database import Database
from app.core.values import now
from app.questionnaires.tables import questionnaires
from models.data.profile import DAY


def new_token(days: int) -> tuple[str, int]:
    """A token, and when it expires."""
    return TOKEN_PREFIX + secrets.token_urlsafe(32), now() + days * DAY


def opened_by(database: Database, token_hash: str) -> str | None:
    """The id of the token's questionnaire, unless the token is unknown, replaced or expired."""
    query = select(questionnaires.c.id).where(
        questionnaires.c.token_hash == token_hash, questionnaires.c.expires_at > now()
    )
    with database.read() as connection:
        found: str | None = connection.scalar(query)
    return found


def end_tokens_where(connection: Connection, which: ColumnElement[bool]) -> None:
    valid = questionnaires.update().where(which, questionnaires.c.expires_at > now())
    connection.execute(valid.values(expires_at=now(), revision=questionnaires.c.revision + 1))
