"""Removes the anonymous questionnaires that no token opens any more."""

import logging
from threading import Event

from sqlalchemy import select

from app.database import Database, clock
from app.errors import DatabaseUnavailable
from app.questionnaires.tables import questionnaires
from app.questionnaires.tallies import remove_where

PURGE_BATCH = 200
_PURGE_PAUSE_SECONDS = 0.1
_PURGE_EVERY_SECONDS = 600

logger = logging.getLogger(__name__)


def keep_purging(database: Database, stop: Event) -> None:
    """Purge now, and again at intervals until `stop` is set."""
    while not stop.is_set():
        try:
            purge_expired(database, stop)
        except DatabaseUnavailable as error:
            logger.warning("Could not purge questionnaires: %s", error.detail)
        except Exception:
            logger.exception("Could not purge questionnaires")
        stop.wait(_PURGE_EVERY_SECONDS)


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
