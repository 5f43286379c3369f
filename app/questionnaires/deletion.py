"""Deleting questionnaires, which leaves counts behind so that the onboarding figures do not change."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from threading import Event
from typing import Any

import sqlalchemy as sa

from app.core.database import Database, clock, upsert
from app.questionnaires.tables import deleted_stage_totals, deleted_totals, questionnaires
from models.data.profile import DAY

_PURGE_BATCH = 200
_PURGE_PAUSE_SECONDS = 0.1


def remove_where(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> None:
    kept = ("created_at", "done_at", "linked_at", "answer_count", "asked_count", "dont_know_count", "stages")
    gone = connection.execute(questionnaires.delete().where(condition).returning(*questionnaires.c[kept]))
    by_day, by_stages = (defaultdict[tuple[Any, ...], Counter[str]](Counter) for _ in range(2))
    for row in gone.all():
        is_done = row.done_at is not None
        key = row.created_at // DAY, row.answer_count, is_done, row.linked_at is not None
        by_day[key].update(started=1, asked=row.asked_count, dont_know=row.dont_know_count)
        if row.stages:
            by_stages[row.stages, is_done].update(started=1)
    _add_counts(connection, deleted_totals, by_day)
    _add_counts(connection, deleted_stage_totals, by_stages)


def _add_counts(
    connection: sa.Connection, table: sa.Table, counts: Mapping[tuple[Any, ...], Counter[str]]
) -> None:
    """Add to the rows with these primary keys."""
    if counts:
        insert, names = upsert(connection, table), table.primary_key.columns.keys()
        sums = {each.name: each + insert.excluded[each.name] for each in table.c if not each.primary_key}
        connection.execute(
            insert.on_conflict_do_update(index_elements=names, set_=sums),
            # In order, so that two writers cannot each hold a row that the other needs.
            [dict(zip(names, key, strict=True)) | counts[key] for key in sorted(counts)],
        )


def purge_expired(database: Database, stop: Event, batch: int = _PURGE_BATCH) -> None:
    """Remove the anonymous questionnaires whose token has expired, letting other writers in between."""
    while _purge_batch(database, batch) == batch and not stop.wait(_PURGE_PAUSE_SECONDS):
        pass


def _purge_batch(database: Database, size: int) -> int:
    with database.write() as connection:
        expired = (
            sa.select(questionnaires.c.id)
            .where(questionnaires.c.user_id.is_(None), questionnaires.c.expires_at <= clock(connection))
            .limit(size)
            .with_for_update(skip_locked=True)
        )
        keys = connection.scalars(expired).all()
        remove_where(connection, questionnaires.c.id.in_(keys))
    return len(keys)
