"""The overview, and the state of the schedule."""

import sqlalchemy as sa

from app.admin.advice import next_steps
from app.admin.counting import read_size
from app.admin.job_schemas import JobReply
from app.admin.schemas import ActiveModel, DataSize, Overview, RetrainUnderWay, ScheduleReply
from app.catalog.tables import items
from app.core.database import clock
from app.core.state import State, read_state
from app.core.values import from_microseconds
from app.events.totals import count_by_type, data_revision
from app.imports.staging import import_times
from app.jobs.presence import count_workers, shortest_interval
from app.jobs.service import Job, find_job, unfinished_jobs
from app.ratings.schemas import ScaleReply
from app.training.schedule import RETRAIN, can_train, read_schedule
from app.training.schemas import ModelReply
from app.training.service import why_not_live
from app.training.store import describe_version


def describe_schedule(connection: sa.Connection) -> ScheduleReply:
    """Describe the schedule. Workers run it, so their setting counts and not this server's."""
    schedule = read_schedule(connection, shortest_interval(connection), import_times(connection))
    job = find_job(connection, schedule.job_id) if schedule.job_id else None
    return ScheduleReply(
        status=schedule.status,
        idle_reason=schedule.idle_reason,
        every_seconds=schedule.every,
        workers=count_workers(connection),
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
        can_train=can_train(connection),
        scale=ScaleReply.of(state.scale) if state.scale else None,
        model=_active_model(connection, state),
        schedule=describe_schedule(connection),
        retrains=[_under_way(job, state) for job in unfinished_jobs(connection, RETRAIN)],
        workers=count_workers(connection),
        next_steps=[],
    )
    overview.next_steps += next_steps(connection, overview, has_titles=titled > 0)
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
