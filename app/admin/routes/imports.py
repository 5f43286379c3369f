"""Uploading a file to import, confirming it, fetching its rejects, and undoing it."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.admin import import_history as history
from app.admin.job_schemas import JobReply
from app.admin.routes.jobs import JobId, accepted
from app.core.access.roles import Role, allow
from app.core.database import Database
from app.core.errors import BadInput, TooLarge, Unavailable
from app.core.http.downloads import CSV_REPLIES, csv_download
from app.core.http.parameters import AppDatabase, AppWriter
from app.core.values import MAX_N, MAX_OFFSET, MAX_UPLOAD_BYTES, UPLOAD_PATH
from app.events.schemas import DeletedEvents
from app.imports import kept_files, uploads
from app.imports.options import Confirmation, Upload
from app.jobs.service import Job
from app.placements.erasure import forget_events

router = APIRouter(prefix=UPLOAD_PATH, tags=["Importing"])


_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_TOO_LARGE = f"The file is larger than {MAX_UPLOAD_BYTES // 2**30} GB. Gzip it, or use `foretaste import`."


class ImportPage(BaseModel):
    imports: list[history.ImportRecord]
    next_offset: int | None = Field(description="The `offset` of the next page; null on the last.")


@router.get("", summary="List imports")
@allow(Role.OWNER)
def list_imports(
    database: AppDatabase,
    n: Annotated[int, Query(ge=1, le=MAX_N, description="The size of the page.")] = 20,
    offset: Annotated[int, Query(ge=0, le=MAX_OFFSET)] = 0,
) -> ImportPage:
    """Newest first: those of uploads, feeds and commands."""
    found = history.list_imports(database, n + 1, offset)
    return ImportPage(imports=found[:n], next_offset=offset + n if found[n:] else None)


@router.post("/{id}/undo", summary="Take back the events that an import added")
@allow(Role.OWNER)
def undo_import(
    which: Annotated[str, Path(alias="id", description="The job's id, or the import's number.")],
    writer: AppWriter,
) -> DeletedEvents:
    """Safe to repeat. An event that has also come through the API stays. Only events can be undone."""
    deleted = history.undo_import(writer.database, which, forget_events)
    writer.after_commit()
    return DeletedEvents(deleted=deleted)


@router.post(
    "",
    status_code=202,
    summary="Import a file",
    openapi_extra={"requestBody": {"required": True, "content": _FILE}},
)
@allow(Role.OWNER)
async def upload_file(
    request: Request, response: Response, database: AppDatabase, upload: Annotated[Upload, Query()]
) -> JobReply:
    """The body is the file itself. Once the job has succeeded, its `summary` says what was understood."""
    upload.check_for(upload.kind)
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise TooLarge(_TOO_LARGE)
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise BadInput("Send the file itself as the body, as `curl --data-binary @FILE` does, not a form.")
    file_id = await run_in_threadpool(kept_files.create_file, database)
    try:
        position = 0
        async for piece in _pieces(request):
            await run_in_threadpool(kept_files.add_piece, database, file_id, position, piece)
            position += 1
    except BadInput:
        await run_in_threadpool(_discard, database, file_id)
        raise
    job = await run_in_threadpool(_request, database, file_id, upload)
    return accepted(request, response, job)


@router.post("/{id}/confirm", status_code=202, summary="Import the file of a dry run or a failed job")
@allow(Role.OWNER)
def confirm_import(
    request: Request,
    response: Response,
    database: AppDatabase,
    job_id: JobId,
    body: Confirmation | None = None,
) -> JobReply:
    """Queue a new job for the same file and options. Options in the body replace the earlier ones.

    A mirror that was held back goes ahead, unless the body changes how it is read.
    """
    return accepted(request, response, uploads.confirm_import(database, job_id, body or Confirmation()))


@router.get(
    "/{id}/rejects",
    summary="Fetch the rows that an import skipped",
    response_class=StreamingResponse,
    responses=CSV_REPLIES,
)
@allow(Role.OWNER)
def read_rejects(database: AppDatabase, job_id: JobId) -> StreamingResponse:
    """Kept for a day after a job with `skip_bad_rows` has succeeded."""
    return csv_download("rejects.csv", uploads.read_rejects(database, job_id))


async def _pieces(request: Request) -> AsyncIterator[bytes]:
    piece = bytearray()
    size = 0
    try:
        async for data in request.stream():
            size += len(data)
            if size > MAX_UPLOAD_BYTES:
                raise TooLarge(_TOO_LARGE)
            piece += data
            while len(piece) >= kept_files.PIECE_BYTES:
                yield bytes(piece[: kept_files.PIECE_BYTES])
                del piece[: kept_files.PIECE_BYTES]
    except ClientDisconnect:
        raise BadInput("The upload was cut off.") from None
    if not size:
        raise BadInput("The body is empty. Send the file as the body.")
    if piece:
        yield bytes(piece)


def _request(database: Database, file_id: str, upload: Upload) -> Job:
    with database.write() as connection:
        return uploads.request_import(connection, file_id, upload)


def _discard(database: Database, file_id: str) -> None:
    # Without the database, the file expires by itself.
    with suppress(Unavailable), database.write() as connection:
        kept_files.release_file(connection, file_id)
