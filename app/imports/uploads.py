"""Importing an uploaded file, as a job."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from app.database import Database
from app.errors import BadField, BadInput, Conflict, NotFound
from app.imports import files
from app.imports.erasures import erased_since_upload, without_users
from app.imports.options import ImportOptions
from app.imports.schemas import Confirmation, Upload
from app.imports.scratch import scratch_folder
from app.imports.service import import_items, import_ratings
from app.imports.tables import import_files
from app.jobs.lease import Lease
from app.jobs.service import Job, enqueue, get_job
from app.jobs.tables import jobs
from app.jobs.worker import Handler
from app.state import lock_state
from models.errors import ModelError

IMPORT = "import"

# Where each step begins and ends, in the job's progress.
_STEPS = {"Reading": (0.05, 0.3), "Staging": (0.3, 0.45), "Storing": (0.45, 1.0), "Comparing": (0.3, 1.0)}


def check_upload(upload: Upload) -> None:
    if upload.kind == "items" and upload.scale is not None:
        raise BadField("scale", "only ratings have a scale")


def request_import(database: Database, file_id: str, upload: Upload) -> Job:
    with database.write() as connection:
        return _enqueue(connection, file_id, upload)


def confirm_import(database: Database, job_id: str, changes: Confirmation) -> Job:
    """Queue another job for an earlier one's file."""
    request = _get_import(database, job_id).request
    upload = Upload(**request["upload"] | {"dry_run": False} | changes.model_dump(exclude_unset=True))
    check_upload(upload)
    with database.write() as connection:
        holder = sa.select(import_files.c.job_id).filter_by(id=request["file"]).with_for_update()
        latest = connection.scalar(holder)
        if connection.scalar(sa.select(jobs.c.status).filter_by(id=latest)) in ("queued", "running"):
            raise Conflict(f"The job {latest} is at work on this file. Wait for it to finish.")
        if not files.is_kept(connection, request["file"]):
            raise Conflict("The file has been imported, or has expired. To import it again, upload it again.")
        return _enqueue(connection, request["file"], upload)


def read_rejects(database: Database, job_id: str) -> Iterator[bytes]:
    file_id = (_get_import(database, job_id).result or {}).get("rejects_file")
    with database.read() as connection:
        if not files.is_kept(connection, file_id):
            raise NotFound(
                "This job has no rejects: it has not succeeded, it skipped no row, or they expired."
            )
    return files.read_pieces(database, str(file_id))


def run_import(database: Database, lease: Lease) -> None:
    file_id, upload = lease.job.request["file"], Upload(**lease.job.request["upload"])
    options = ImportOptions(**upload.model_dump(exclude={"kind", "name"}))
    run = partial(import_ratings, file_id=file_id) if upload.kind == "ratings" else import_items
    reached = 0.0

    def report(step: str, done: float) -> None:
        nonlocal reached
        start, end = _STEPS.get(step, (0, 0))
        reached = max(reached, start + done * (end - start))
        lease.report(reached)

    with scratch_folder() as folder:
        path, rejects = folder / "upload", folder / "rejects.csv"
        with path.open("wb") as file:
            for piece in files.read_pieces(database, file_id):
                file.write(piece)
                lease.report(0)
        try:
            summary = run(database, path, options, report, upload.name, rejects, commit=lease.begin_storing)
        except ModelError as error:
            raise BadInput(str(error)) from error
        rejects_id = _store(database, rejects) if summary.skipped else None
    with database.write() as connection:
        lock_state(connection)
        shown = without_users(summary.model_dump(mode="json"), erased_since_upload(connection, file_id))
        if rejects_id:
            files.keep_file(connection, rejects_id, lease.job.id)
        if upload.dry_run:
            files.keep_file(connection, file_id, lease.job.id)
        else:
            files.release_file(connection, file_id)
        lease.succeed(connection, {"summary": shown, "rejects_file": rejects_id})


def _enqueue(connection: sa.Connection, file_id: str, upload: Upload) -> Job:
    job = enqueue(connection, IMPORT, {"file": file_id, "upload": upload.model_dump(exclude_unset=True)})
    files.keep_file(connection, file_id, job.id)
    return job


def _get_import(database: Database, job_id: str) -> Job:
    job = get_job(database, job_id)
    if job.kind != IMPORT:
        raise NotFound("This job is not an import.")
    return job


def _store(database: Database, path: Path) -> str:
    file_id = files.create_file(database)
    with path.open("rb") as file:
        for position, piece in enumerate(iter(lambda: file.read(files.PIECE_BYTES), b"")):
            files.add_piece(database, file_id, position, piece)
    return file_id


HANDLERS: dict[str, Handler] = {IMPORT: run_import}
