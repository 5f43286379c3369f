"""The queue of jobs: adding, reading and claiming."""

import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from app.database import Database, clock
from app.errors import NotFound
from app.jobs.tables import jobs
from app.values import id_problem

LEASE_SECONDS = 20.0
MAX_LAPSES = 3

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    status: Status
    request: dict[str, Any]
    result: dict[str, Any] | None
    progress: float
    attempt: int
    lapses: int
    lease_expires_at: int | None
    error_code: str | None
    error_detail: str | None
    created_at: int
    started_at: int | None
    finished_at: int | None


def enqueue(connection: sa.Connection, kind: str, request: Mapping[str, Any]) -> Job:
    insert = jobs.insert().values(
        id=uuid.uuid4().hex,
        kind=kind,
        status="queued",
        request=request,
        progress=0,
        attempt=0,
        lapses=0,
        created_at=clock(connection),
    )
    return Job(**connection.execute(insert.returning(jobs)).one()._mapping)


def get_job(database: Database, job_id: str) -> Job:
    if id_problem(job_id) is None:
        with database.read() as connection:
            if row := connection.execute(jobs.select().where(jobs.c.id == job_id)).first():
                return Job(**row._mapping)
    raise NotFound("There is no job with this id.")


def claim(database: Database, kinds: Collection[str], lease_seconds: float = LEASE_SECONDS) -> Job | None:
    """Take the oldest job that is queued, or whose worker has stopped renewing its lease."""
    # Looking first keeps an idle worker from taking SQLite's write lock at every poll.
    with database.read() as connection:
        if connection.scalar(_next_job(connection, kinds)) is None:
            return None
    with database.write() as connection:
        next_job = _next_job(connection, kinds).with_for_update(skip_locked=True).scalar_subquery()
        row = connection.execute(
            jobs.update()
            .where(jobs.c.id == next_job)
            .values(
                status="running",
                progress=0,
                attempt=jobs.c.attempt + 1,
                lapses=jobs.c.lapses + sa.case((jobs.c.status == "running", 1), else_=0),
                lease_expires_at=lease_end(connection, lease_seconds),
                started_at=clock(connection),
            )
            .returning(jobs)
        ).first()
    return Job(**row._mapping) if row else None


def lease_end(connection: sa.Connection, seconds: float) -> sa.ColumnElement[int]:
    return clock(connection) + round(seconds * 1_000_000)


def _next_job(connection: sa.Connection, kinds: Collection[str]) -> sa.Select[str]:
    lapsed = (jobs.c.status == "running") & (jobs.c.lease_expires_at < clock(connection))
    return (
        sa.select(jobs.c.id)
        .where(jobs.c.kind.in_(list(kinds)), (jobs.c.status == "queued") | lapsed)
        .order_by(jobs.c.created_at, jobs.c.id)
        .limit(1)
        .correlate(None)
    )
