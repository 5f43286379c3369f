"""Following a job."""

from typing import Annotated

from fastapi import APIRouter, Path, Request

from app.jobs.schemas import JobReply
from app.jobs.service import get_job

router = APIRouter(prefix="/v1/admin", tags=["Jobs"])


@router.get("/jobs/{id}", summary="Follow a job")
def read_job(
    request: Request, job_id: Annotated[str, Path(alias="id", examples=["5f0c1d7e9b2a4c6f8e3d1a7b9c0e2f48"])]
) -> JobReply:
    """Poll until `status` is neither `queued` nor `running`. A job stays queued until a worker takes it."""
    return JobReply.of(get_job(request.app.state.database, job_id))
