"""The overview, with what to do next."""

from collections.abc import Iterator

import sqlalchemy as sa

from app.admin.counting import read_size
from app.admin.job_schemas import JobReply
from app.admin.schemas import ActiveModel, DataSize, NextStep, Overview, RetrainUnderWay, ScheduleReply
from app.catalog.tables import items
from app.core.database import clock
from app.core.state import State, read_state
from app.core.values import from_microseconds
from app.events.totals import count_by_type, data_revision
from app.jobs.presence import count_workers, shortest_interval
from app.jobs.service import Job, find_job, list_jobs, unfinished_jobs
from app.ratings.schemas import ScaleReply
from app.training.schedule import RETRAIN, read_schedule
from app.training.schemas import ModelReply
from app.training.service import why_not_live
from app.training.store import describe_version


def describe_schedule(connection: sa.Connection) -> ScheduleReply:
    """Describe the schedule. Workers run it, so their setting counts and not this server's."""
    schedule = read_schedule(connection, shortest_interval(connection))
    job = find_job(connection, schedule.job_id) if schedule.job_id else None
    return ScheduleReply(
        status=schedule.status,
        idle_reason=schedule.idle_reason,
        every_seconds=schedule.every,
        paused=schedule.pause_reason is not None,
        pause_reason=schedule.pause_reason,
        next_at=from_microseconds(schedule.next_at) if schedule.next_at else None,
        last_job=JobReply.of(job) if job else None,
    )


def read_overview(connection: sa.Connection) -> Overview:
    state, size = read_state(connection), read_size(connection)
    counted = sa.select(sa.func.count(), sa.func.count(items.c.title)).where(~items.c.deleted)
    item_count, titled = connection.execute(counted).one()
    events = sum(count_by_type(connection).values())
    overview = Overview(
        data=DataSize(
            users=size.users, items=item_count, ratings=size.ratings, events=events, exact=size.exact
        ),
        scale=ScaleReply.of(state.scale) if state.scale else None,
        model=_active_model(connection, state),
        schedule=describe_schedule(connection),
        retrains=[_under_way(job, state) for job in unfinished_jobs(connection, RETRAIN)],
        workers=count_workers(connection),
        next_steps=[],
    )
    overview.next_steps += _next_steps(connection, overview, has_titles=titled > 0)
    return overview


def _active_model(connection: sa.Connection, state: State) -> ActiveModel | None:
    if state.active_version is None:
        return None
    stored = describe_version(connection, state.active_version)
    now = connection.execute(sa.select(clock(connection))).scalar_one()
    return ActiveModel(
        **dict(ModelReply.of(stored)),
        age_seconds=max(0, now - stored.created_at) // 1_000_000,
        data_changed=stored.data_revision != data_revision(connection),
    )


def _under_way(job: Job, state: State) -> RetrainUnderWay:
    reason = why_not_live(job, state)
    return RetrainUnderWay(job=JobReply.of(job), may_go_live=reason is None, reason=reason)


def _next_steps(connection: sa.Connection, overview: Overview, *, has_titles: bool) -> Iterator[NextStep]:
    model, schedule = overview.model, overview.schedule
    if not overview.workers:
        detail = "No worker is running, so uploads and retrains wait. Start one with `foretaste worker`."
        yield NextStep(code="start_worker", detail=detail)
    if not (overview.data.ratings or overview.data.events):
        detail = "There are no ratings or events yet. Import a file of either."
        yield NextStep(code="import_ratings", detail=detail)
    elif not overview.retrains:
        if trouble := _trouble(list_jobs(connection, kind=RETRAIN, n=1), model):
            yield NextStep(code="review_job", detail=trouble)
        elif model is None:
            yield NextStep(code="train", detail="No model is active yet. Train one.")
        elif model.data_changed and schedule.status == "off":
            detail = "The data has changed since training. Retrain, or set FORETASTE_RETRAIN_EVERY."
            yield NextStep(code="retrain", detail=detail)
    if schedule.status == "paused":
        detail = f"{schedule.pause_reason} Nothing is retrained by itself until you resume the schedule."
        yield NextStep(code="resume_schedule", detail=detail)
    if overview.data.items and not has_titles:
        detail = "No item has a title, so people see only ids. Import a file of items."
        yield NextStep(code="import_items", detail=detail)


def _trouble(latest: list[Job], model: ActiveModel | None) -> str | None:
    """What went wrong with the latest retrain, unless a newer model has put it right."""
    if not latest:
        return None
    job = JobReply.of(latest[0])
    if job.status == "failed" and job.error and (model is None or model.created_at < job.created_at):
        return f"The latest retrain failed. {job.error.detail}"
    refused = job.model_version if job.scheduled and not job.activated else None
    if refused and (model is None or model.version < refused):
        return f"Version {refused} did not go live. {job.reason} Check the data, or activate it anyway."
    return None
