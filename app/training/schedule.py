"""The retraining schedule: whether a retrain is due, and pausing. Writers hold the state's lock."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from app.core.changes import log_change
from app.core.database import clock
from app.core.state import State, lock_state, read_state
from app.core.values import SECOND
from app.events.totals import data_revision
from app.events.types import list_types
from app.jobs.service import cancel, find_job, unfinished_jobs
from app.ratings.tables import ratings
from app.training.tables import model_versions, schedule

RETRAIN = "retrain"
# Ratings and events. Below this, the live list of popular items serves better than a model that is a day old.
FIRST_MODEL_ROWS = 1_000

_AFTER_IMPORT_SECONDS = 600
_SETTLING_SECONDS = 3_600

Status = Literal["off", "paused", "training", "idle", "waiting", "due"]
IdleReason = Literal["no_ratings", "too_little_data", "up_to_date", "declined"]


@dataclass(frozen=True)
class Schedule:
    status: Status
    every: int | None  # seconds
    pause_reason: str | None
    next_at: int | None
    job_id: str | None
    idle_reason: IdleReason | None


def read_schedule(
    connection: sa.Connection, every: int | None, imported: tuple[int, int] | None = None
) -> Schedule:
    """`imported` has the times of the first and the latest import, which hold up a first model."""
    row, state = connection.execute(schedule.select()).one(), read_state(connection)
    status: Status
    next_at = idle_reason = None
    if every is None:
        status = "off"
    elif row.pause_reason is not None:
        status = "paused"
    elif unfinished_jobs(connection, RETRAIN):
        status = "training"
    elif idle_reason := _why_idle(connection, state, row.declined_revision):
        status = "idle"
    else:
        now = connection.execute(sa.select(clock(connection))).scalar_one()
        next_at = max(now, _earliest(connection, state, every, row.queued_at, row.job_id))
        if imported and state.active_version is None:
            next_at = max(next_at, _end_of_imports(*imported, every))
        status = "waiting" if next_at > now else "due"
    return Schedule(status, every, row.pause_reason, next_at, row.job_id, idle_reason)


def can_train(connection: sa.Connection) -> bool:
    """Whether there is anything to learn from. Dislikes and ignored events alone give no model."""
    return _has_rows(connection, 1)


def _has_rows(connection: sa.Connection, wanted: int) -> bool:
    some = sa.select(ratings.c.user_id).limit(wanted).subquery()
    rated = connection.execute(sa.select(sa.func.count()).select_from(some)).scalar_one()
    if rated == wanted:
        return True
    return rated + sum(each.count for each in list_types(connection) if each.meaning == "interest") >= wanted


def _why_idle(connection: sa.Connection, state: State, declined: int | None) -> IdleReason | None:
    if not can_train(connection):
        return "no_ratings"
    revision = data_revision(connection)
    query = sa.select(model_versions.c.version).filter_by(data_revision=revision)
    of_this_data = connection.scalars(query).all()
    if state.active_version in of_this_data:
        return "up_to_date"
    # Training again would put live much the same model as the one that the owner left inactive.
    if revision == declined or max(of_this_data, default=0) > (state.active_version or 0):
        return "declined"
    if state.active_version is None and not _has_rows(connection, FIRST_MODEL_ROWS):
        return "too_little_data"
    return None


def _earliest(
    connection: sa.Connection, state: State, every: int, queued_at: int | None, job_id: str | None
) -> int:
    """When the next retrain may be queued. An inactive version counts too: the owner may be judging it."""
    stored_at = connection.scalar(sa.select(sa.func.max(model_versions.c.created_at)))
    last = max(stored_at or 0, queued_at or 0)
    job = find_job(connection, job_id) if job_id and state.previous_version is None else None
    if job and job.result and job.result.get("activated"):
        every = min(every, _SETTLING_SECONDS)  # its first model may have caught the data half loaded
    return last + every * SECOND if last else 0


def _end_of_imports(first: int, latest: int, every: int) -> int:
    """A file is often followed by another, or by `foretaste train`. A steady feed is not waited out."""
    return min(latest + min(every, _AFTER_IMPORT_SECONDS) * SECOND, first + _SETTLING_SECONDS * SECOND)


def has_begun(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(schedule.c.queued_at)) is not None


def begin(connection: sa.Connection) -> None:
    """The first time that the schedule is on, pause it if the newest version is not the active one.

    That choice was made while nothing would replace the version, perhaps before an upgrade turned the
    schedule on. A `queued_at` of 0 records that this has been seen to.
    """
    active = lock_state(connection).active_version
    if has_begun(connection):
        return
    update_schedule(connection, queued_at=0)
    newest = connection.scalar(sa.select(sa.func.max(model_versions.c.version)))
    if newest != active and pause_reason(connection) is None:
        choice = f"Version {active} was kept in place of {newest}" if active else "No version was activated"
        pause(connection, f"{choice} before the schedule came on.")


def pause_reason(connection: sa.Connection) -> str | None:
    reason: str | None = connection.scalar(sa.select(schedule.c.pause_reason))
    return reason


def pause_notice(connection: sa.Connection) -> str | None:
    """What to tell the owner if the schedule is paused."""
    if (reason := pause_reason(connection)) is None:
        return None
    return (
        f"The retraining schedule is paused. {reason} "
        "Resume it in the console, or with POST /v1/admin/schedule/resume."
    )


def pause(connection: sa.Connection, reason: str) -> None:
    """Pause the schedule, and cancel a scheduled retrain under way so that nothing goes live after this."""
    _set_pause(connection, reason)
    cancel_scheduled(connection, "The schedule was paused.")


def resume(connection: sa.Connection) -> None:
    _set_pause(connection, None)
    # Having been resumed, it is not paused again by `begin`.
    update_schedule(connection, queued_at=sa.func.coalesce(schedule.c.queued_at, 0))


def _set_pause(connection: sa.Connection, reason: str | None) -> None:
    lock_state(connection)
    if (stored := pause_reason(connection)) != reason:
        before, after = ({"paused": each is not None, "pause_reason": each} for each in (stored, reason))
        log_change(connection, "schedule", None, before, after)
        update_schedule(connection, pause_reason=reason)


def cancel_scheduled(connection: sa.Connection, reason: str) -> None:
    for job in unfinished_jobs(connection, RETRAIN):
        if job.scheduled:
            cancel(connection, job.id, reason)


def update_schedule(connection: sa.Connection, **values: object) -> None:
    connection.execute(schedule.update().values(**values))
