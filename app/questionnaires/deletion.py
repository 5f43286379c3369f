"""Deleting questionnaires, which leaves counts behind so that the onboarding figures do not change."""

from collections import Counter, defaultdict

import sqlalchemy as sa

from app.core.database import upsert
from app.questionnaires.tables import deleted_stage_totals, deleted_totals, questionnaires
from models.data.profile import DAY

_COUNTS = ("started", "asked", "dont_know")


def remove_where(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> None:
    kept = ("created_at", "done_at", "linked_at", "answer_count", "asked_count", "dont_know_count", "stages")
    gone = connection.execute(questionnaires.delete().where(condition).returning(*questionnaires.c[kept]))
    counts: defaultdict[tuple[int, ...], Counter[str]] = defaultdict(Counter)
    by_stages: Counter[tuple[str, bool]] = Counter()
    for row in gone.all():
        if row.stages:
            by_stages[row.stages, row.done_at is not None] += 1
        key = row.created_at // DAY, row.answer_count, row.done_at is not None, row.linked_at is not None
        counts[key].update(started=1, asked=row.asked_count, dont_know=row.dont_know_count)
    if not counts:
        return
    statement, names = upsert(connection, deleted_totals), deleted_totals.primary_key.columns.keys()
    sums = {name: deleted_totals.c[name] + statement.excluded[name] for name in _COUNTS}
    connection.execute(
        statement.on_conflict_do_update(index_elements=names, set_=sums),
        # In order, so that two writers cannot each hold a row that the other needs.
        [dict(zip(names, key, strict=True)) | counts[key] for key in sorted(counts)],
    )
    if by_stages:
        statement = upsert(connection, deleted_stage_totals)
        started = {"started": deleted_stage_totals.c.started + statement.excluded.started}
        connection.execute(
            statement.on_conflict_do_update(index_elements=["stages", "finished"], set_=started),
            [{"stages": key[0], "finished": key[1], "started": by_stages[key]} for key in sorted(by_stages)],
        )
