"""Importing an uploaded file, as a job."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import BadField, BadInput, Conflict, NotFound
from app.core.state import lock_state
from app.imports import files
from app.imports.erasures import copy_file_erasures, erased_since_upload
from app.imports.merging import finish_imports
from app.imports.options import ImportOptions
from app.imports.redaction import redact_job, redact_result
from app.imports.schemas import Confirmation, Upload
from app.imports.scratch import scratch_folder
from app.imports.service import complete_import, import_events, import_items, import_ratings
from app.imports.staging import Progress
from app.imports.summary import Summary
from app.imports.tables import import_files
from app.jobs.lease import Lease, LeaseLost
from app.jobs.service import Job, enqueue, find_job, get_job
from app.jobs.worker import Handler
from models.compute.errors import ModelError

IMPORT = "import"

# Where each step begins and ends, in the job's progress.
_STEPS = {"Reading": (0.05, 0.3), "Staging": (0.3, 0.45), "Storing": (0.45, 1.0), "Comparing": (0.3, 1.0)}


def check_upload(upload: Upload) -> None:
    if upload.kind != "ratings" and upload.scale is not None:
        raise BadField("scale", "only ratings have a scale")
    if upload.kind != "events" and upload.type is not None:
        raise BadField("type", "only events have a type")
    if upload.kind != "items" and upload.attributes is not None:
        raise BadField("attributes", "only items have attributes")
    for name in ("not_rated", "rating_words"):
        if upload.kind == "events" and getattr(upload, name):
            raise BadField(name, "events have no rating")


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
        latest = find_job(connection, connection.scalar(holder) or job_id)
        if latest and latest.status in ("queued", "running"):
            raise Conflict(f"The job {latest.id} is at work on this file. Wait for it to finish.")
        if (latest and latest.storing) or not files.is_kept(connection, request["file"]):
            raise Conflict(
                "The file has been imported, has expired, or was deleted because it may hold a user who has "
                "been erased. To import it again, upload it again."
            )
        if latest:  # erasure looks only at a file's latest job
            redact_job(connection, latest.id, erased_since_upload(connection, request["file"]))
        return _enqueue(connection, request["file"], upload)


def read_rejects(database: Database, job_id: str) -> Iterator[bytes]:
    job = _get_import(database, job_id)
    file_id = (job.result or {}).get("rejects_file") if job.status == "succeeded" else None
    with database.read() as connection:
        if not files.is_kept(connection, file_id):
            raise NotFound(
                "This job has no rejects: it has not succeeded, it skipped no row, or they expired."
            )
    return files.read_pieces(database, str(file_id))


def run_import(database: Database, lease: Lease) -> None:
    """Run an import job. A retry resumes the import that was committed to, so no row is written twice."""
    job, reached = lease.job, 0.0

    def report(step: str, done: float) -> None:
        nonlocal reached
        start, end = _STEPS.get(step, (0, 0))
        reached = max(reached, start + done * (end - start))
        lease.report(reached)

    if not job.storing:
        _import_file(database, lease, report)
    elif job.result:
        summary = Summary(**job.result["summary"])
        _finish(database, lease, complete_import(database, job.request["import"], summary, report))
    else:  # an earlier release noted neither the import nor its summary
        finish_imports(database, report)
        with database.write() as connection:
            files.release_file(connection, job.request["file"])
            lease.succeed(connection, {"reason": "All rows were stored. An upgrade lost the summary."})


def _import_file(database: Database, lease: Lease, report: Progress) -> None:
    file_id, upload = lease.job.request["file"], Upload(**lease.job.request["upload"])
    options = ImportOptions(**upload.model_dump(exclude={"kind", "name"}))
    of_users = import_ratings if upload.kind == "ratings" else import_events
    run = import_items if upload.kind == "items" else partial(of_users, file_id=file_id)
    rejects_id: str | None = None

    def keep_rejects(summary: Summary) -> None:
        nonlocal rejects_id
        if summary.skipped:
            rejects_id = files.store_file(database, rejects)
            with database.write() as connection:
                lock_state(connection)
                copy_file_erasures(connection, file_id, rejects_id)
                files.keep_file(connection, rejects_id, lease.job.id)

    def result_of(connection: sa.Connection, summary: Summary) -> dict[str, Any]:
        result = {"summary": summary.model_dump(mode="json"), "rejects_file": rejects_id}
        return redact_result(result, erased_since_upload(connection, file_id))

    def commit(connection: sa.Connection, import_id: int, summary: Summary) -> None:
        lease.begin_storing(connection, import_id, result_of(connection, summary))
        files.release_file(connection, file_id)  # so that it cannot be imported a second time

    with scratch_folder() as folder:
        path, rejects = folder / "upload", folder / "rejects.csv"
        with path.open("wb") as file:
            for piece in files.read_pieces(database, file_id):
                file.write(piece)
                lease.report(0)
        try:
            summary = run(
                database, path, options, report, upload.name, rejects, checked=keep_rejects, commit=commit
            )
        except ModelError as error:
            raise BadInput(str(error)) from error
    if not upload.dry_run:
        _finish(database, lease, summary)
        return
    with database.write() as connection:
        lock_state(connection)
        files.keep_file(connection, file_id, lease.job.id)
        lease.succeed(connection, result_of(connection, summary))


def _finish(database: Database, lease: Lease, summary: Summary) -> None:
    """Add the counts to the result that the job holds, which erasures have kept up to date."""
    with database.write() as connection:
        lock_state(connection)
        job = find_job(connection, lease.job.id)
        if job is None or job.status != "running" or job.result is None:
            raise LeaseLost
        job.result["summary"] |= summary.model_dump(mode="json", include={"counts"})
        if rejects_id := job.result["rejects_file"]:
            files.keep_file(connection, rejects_id, job.id)
        lease.succeed(connection, job.result)


def _enqueue(connection: sa.Connection, file_id: str, upload: Upload) -> Job:
    job = enqueue(connection, IMPORT, {"file": file_id, "upload": upload.model_dump(exclude_unset=True)})
    files.keep_file(connection, file_id, job.id)
    return job


def _get_import(database: Database, job_id: str) -> Job:
    job = get_job(database, job_id)
    if job.kind != IMPORT:
        raise NotFound("This job is not an import.")
    return job


HANDLERS: dict[str, Handler] = {IMPORT: run_import}
