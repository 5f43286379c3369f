"""Listing, following and cancelling jobs."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from app.admin.job_schemas import JobPage, JobReply, JobSearch
from app.core.access.roles import Role, allow
from app.core.http.parameters import AppDatabase
from app.core.http.prefix import public_path
from app.jobs import service

router = APIRouter(prefix="/v1/admin", tags=["Jobs"])

JobId = Annotated[
    str, Path(alias="id", description="The job's id.", examples=["5f0c1d7e9b2a4c6f8e3d1a7b9c0e2f48"])
]


@router.get("/jobs", summary="List jobs")
@allow(Role.OWNER)
def list_jobs(search: Annotated[JobSearch, Query()], database: AppDatabase) -> JobPage:
    """Newest first. A job is kept for 30 days after it ends."""
    with database.read() as connection:
        found = service.list_jobs(
            connection, n=search.n + 1, offset=search.offset, kind=search.kind, status=search.status
        )
    return JobPage(
        jobs=[JobReply.of(job) for job in found[: search.n]],
        next_offset=search.offset + search.n if len(found) > search.n else None,
    )


@router.get("/jobs/{id}", summary="Follow a job")
@allow(Role.OWNER)
def read_job(job_id: JobId, database: AppDatabase) -> JobReply:
    """Poll until `status` is neither `queued` nor `running`. A job stays queued until a worker takes it."""
    return JobReply.of(service.get_job(database, job_id))


@router.post("/jobs/{id}/cancel", summary="Cancel a job")
@allow(Role.OWNER)
def cancel_job(job_id: JobId, database: AppDatabase) -> JobReply:
    """Safe to repeat; 409 if the job has succeeded or failed. A cancelled retrain stores no model.

    An import that has begun to store rows is still completed, so that no file is half imported.
    """
    return JobReply.of(service.cancel_job(database, job_id))


def accepted(request: Request, response: Response, job: service.Job) -> JobReply:
    """The reply of a route that has queued a job, with the address at which to follow it."""
    response.headers["Location"] = public_path(request, f"/v1/admin/jobs/{job.id}")
    return JobReply.of(job)
