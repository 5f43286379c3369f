"""The queue of jobs: adding, reading, claiming, cancelling and pruning."""

import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from app.core.changes import SERVICE, Author, author
from app.core.database import Database, clock
from app.core.errors import Conflict, NotFound
from app.core.values import id_problem
from app.jobs.tables import jobs

LEASE_SECONDS = 20.0
MAX_LAPSES = 3
KEPT_DAYS = 30
_PRUNE_BATCH = 1_000
_UNFINISHED = jobs.c.status.in_(["queued", "running"])
_ALREADY_STORING = (
    "The import had already begun to store rows. A worker stores the rest, so that no file is half imported."
)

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
    asked_by: dict[str, Any] | None

    @property
    def author(self) -> Author:
        return Author(**self.asked_by)._replace(via="worker") if self.asked_by else SERVICE

    @property
    def scheduled(self) -> bool:
        return bool(self.request.get("scheduled"))

    @property
    def storing(self) -> bool:
        """Whether it has committed to an import, which from then on can only be completed."""
        return bool(self.request.get("storing"))


def enqueue(connection: sa.Connection, kind: str, request: Mapping[str, Any]) -> Job:
    insert = jobs.insert().values(
        id=uuid.uuid4().hex,
        kind=kind,
        status="queued",
        request=request,
        progress=0,
        attempt=0,
        lapses=0,
        asked_by=author.get()._asdict(),
        created_at=clock(connection),
    )
    return Job(**connection.execute(insert.returning(jobs)).one()._mapping)


def get_job(database: Database, job_id: str) -> Job:
    if id_problem(job_id) is None:
        with database.read() as connection:
            if job := find_job(connection, job_id):
                return job
    raise NotFound("There is no job with this id.")


def find_job(connection: sa.Connection, job_id: str) -> Job | None:
    row = connection.execute(jobs.select().where(jobs.c.id == job_id)).first()
    return Job(**row._mapping) if row else None


def list_jobs(
    connection: sa.Connection, *, n: int, offset: int = 0, kind: str | None = None, status: str | None = None
) -> list[Job]:
    """Return the matching jobs, newest first."""
    wanted = {name: value for name, value in {"kind": kind, "status": status}.items() if value}
    query = jobs.select().filter_by(**wanted).order_by(jobs.c.created_at.desc(), jobs.c.id.desc())
    return [Job(**row._mapping) for row in connection.execute(query.offset(offset).limit(n))]


def unfinished_jobs(connection: sa.Connection, kind: str) -> list[Job]:
    """Return the queued and running jobs of this kind, oldest first."""
    query = jobs.select().where(jobs.c.kind == kind, _UNFINISHED).order_by(jobs.c.created_at, jobs.c.id)
    return [Job(**row._mapping) for row in connection.execute(query)]


def cancel(connection: sa.Connection, job_id: str, reason: str) -> None:
    """End the job unless it has ended. Its worker's next write is refused, which stops the work."""
    ended = {"status": "cancelled", "finished_at": clock(connection), "lease_expires_at": None}
    update = jobs.update().where(jobs.c.id == job_id, _UNFINISHED)
    connection.execute(update.values(result={"reason": reason}, **ended))


def cancel_job(database: Database, job_id: str) -> Job:
    get_job(database, job_id)
    with database.write() as connection:
        request = connection.scalar(sa.select(jobs.c.request).filter_by(id=job_id).with_for_update()) or {}
        reason = _ALREADY_STORING if request.get("storing") else "An owner cancelled it. Nothing was stored."
        cancel(connection, job_id, reason)
    job = get_job(database, job_id)
    if job.status != "cancelled":
        raise Conflict(f"The job has already {job.status}, so it cannot be cancelled.")
    return job


def prune_jobs(database: Database) -> None:
    """Delete the jobs that ended long ago, a batch in each transaction."""
    deleted = _PRUNE_BATCH
    while deleted == _PRUNE_BATCH:
        with database.write() as connection:
            limit = clock(connection) - KEPT_DAYS * 86_400_000_000
            old = sa.select(jobs.c.id).where(jobs.c.created_at < limit, jobs.c.finished_at < limit)
            batch = old.limit(_PRUNE_BATCH).with_for_update(skip_locked=True).correlate(None)
            deleted = connection.execute(jobs.delete().where(jobs.c.id.in_(batch))).rowcount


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
