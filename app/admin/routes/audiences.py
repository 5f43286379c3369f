"""Asking who most wants some items, and fetching the answer."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from app.admin.job_schemas import JobReply
from app.admin.routes.jobs import JobId, accepted
from app.audiences.members import check_found, read_members
from app.audiences.schemas import AUDIENCE, AudiencePage, AudienceRequest
from app.core.access.roles import Role, allow
from app.core.errors import Conflict
from app.core.http.downloads import CSV_REPLIES, csv_download
from app.core.http.parameters import AppDatabase
from app.core.values import MAX_N
from app.exports.audience import LAYOUT, check_request
from app.jobs.service import enqueue, unfinished_jobs
from app.serving.schemas import PageQuery

MOST_UNDER_WAY = 10

router = APIRouter(prefix="/v1/admin/audiences", tags=["Audiences"])


@router.post("", status_code=202, summary="Find who most wants some items")
@allow(Role.OWNER)
def find_audience(
    body: AudienceRequest, request: Request, response: Response, database: AppDatabase
) -> JobReply:
    """Queues a job that ranks every stored user who has had none of them. It is kept as long as its job.

    For a volume of a series, those who liked or bought the one before are favoured.
    """
    with database.write() as connection:
        check_request(connection, body)
        if len(under_way := unfinished_jobs(connection, AUDIENCE)) >= MOST_UNDER_WAY:
            raise Conflict(
                f"{len(under_way)} audiences are under way already. Wait for them, or cancel some."
            )
        job = enqueue(connection, AUDIENCE, body.model_dump(mode="json"))
    return accepted(request, response, job)


@router.get("/{id}", summary="Read an audience")
@allow(Role.OWNER)
def read_audience(job_id: JobId, page: Annotated[PageQuery, Query()], database: AppDatabase) -> AudiencePage:
    """The keenest first. 409 until the job has succeeded."""
    check_found(database, job_id)
    found = read_members(database, job_id, page.n + 1, page.offset)
    return AudiencePage(
        users=found[: page.n], next_offset=found[page.n - 1].position if found[page.n :] else None
    )


@router.get(
    "/{id}/file",
    summary="Fetch an audience as CSV",
    response_class=StreamingResponse,
    responses=CSV_REPLIES,
)
@allow(Role.OWNER)
def read_audience_file(job_id: JobId, database: AppDatabase) -> StreamingResponse:
    """With the columns `user`, `position` and `score`."""
    check_found(database, job_id)

    def lines() -> Iterator[str]:
        yield ",".join(LAYOUT.columns) + "\n"
        last = 0
        while found := read_members(database, job_id, MAX_N, last):
            yield (
                "\n".join(LAYOUT.csv_lines([(each.user, each.position, each.score) for each in found])) + "\n"
            )
            last = found[-1].position

    return csv_download("audience.csv", lines())
