"""The retraining schedule: whether a retrain is due, and pausing. Writers hold the state's lock."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from app.core.database import clock
from app.core.state import lock_state, read_state
from app.events.totals import data_revision
from app.events.types import list_types
from app.jobs.service import cancel, unfinished_jobs
from app.ratings.tables import ratings
from app.training.tables import model_versions, schedule

RETRAIN = "retrain"

Status = Literal["off", "paused", "training", "idle", "waiting", "due"]
IdleReason = Literal["no_ratings", "up_to_date", "declined"]


@dataclass(frozen=True)
class Schedule:
    status: Status
    every: int | None  # seconds
    pause_reason: str | None
    next_at: int | None
    job_id: str | None
    idle_reason: IdleReason | None


def read_schedule(connection: sa.Connection, every: int | None) -> Schedule:
    row, state = connection.execute(schedule.select()).one(), read_state(connection)
    active = sa.select(model_versions.c.data_revision, model_versions.c.created_at)
    found = connection.execute(active.filter_by(version=state.active_version)).first()
    trained_on, trained_at = found or (None, 0)
    status: Status
    next_at = idle_reason = None
    if every is None:
        status = "off"
    elif row.pause_reason is not None:
        status = "paused"
    elif unfinished_jobs(connection, RETRAIN):
        status = "training"
    elif idle_reason := _why_idle(connection, data_revision(connection), trained_on, row.declined_revision):
        status = "idle"
    else:
        now = connection.execute(sa.select(clock(connection))).scalar_one()
        last = max(trained_at, row.queued_at or 0)
        next_at = max(now, last + every * 1_000_000) if last else now
        status = "waiting" if next_at > now else "due"
    return Schedule(status, every, row.pause_reason, next_at, row.job_id, idle_reason)


def can_train(connection: sa.Connection) -> bool:
    """Whether there is anything to learn from. Dislikes and ignored events alone give no model."""
    if connection.scalar(sa.select(ratings.c.user_id).limit(1)) is not None:
        return True
    return any(each.count and each.meaning == "interest" for each in list_types(connection))


def _why_idle(
    connection: sa.Connection, revision: int, trained_on: int | None, declined: int | None
) -> IdleReason | None:
    if not can_train(connection):
        return "no_ratings"
    if revision == trained_on:
        return "up_to_date"
    return "declined" if revision == declined else None


def pause(connection: sa.Connection, reason: str) -> None:
    """Pause the schedule, and cancel a scheduled retrain under way so that nothing goes live after this."""
    lock_state(connection)
    update_schedule(connection, pause_reason=reason)
    cancel_scheduled(connection, "The schedule was paused.")


def resume(connection: sa.Connection) -> None:
    lock_state(connection)
    update_schedule(connection, pause_reason=None)


def cancel_scheduled(connection: sa.Connection, reason: str) -> None:
    for job in unfinished_jobs(connection, RETRAIN):
        if job.scheduled:
            cancel(connection, job.id, reason)


def update_schedule(connection: sa.Connection, **values: object) -> None:
    connection.execute(schedule.update().values(**values))
