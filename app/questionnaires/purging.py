"""Removes the anonymous questionnaires that no token opens any more."""

from threading import Event

from sqlalchemy import select

from app.core.database import Database, clock
from app.questionnaires.deletion import remove_where
from app.questionnaires.tables import questionnaires

PURGE_BATCH = 200
_PURGE_PAUSE_SECONDS = 0.1


def purge_expired(database: Database, stop: Event, batch: int = PURGE_BATCH) -> None:
    """Remove the anonymous questionnaires whose token has expired, letting other writers in between."""
    while _purge_batch(database, batch) == batch and not stop.wait(_PURGE_PAUSE_SECONDS):
        pass


def _purge_batch(database: Database, size: int) -> int:
    with database.write() as connection:
        expired = (
            select(questionnaires.c.id)
            .where(questionnaires.c.user_id.is_(None), questionnaires.c.expires_at <= clock(connection))
            .limit(size)
            .with_for_update(skip_locked=True)
        )
        keys = connection.scalars(expired).all()
        remove_where(connection, questionnaires.c.id.in_(keys))
    return len(keys)
