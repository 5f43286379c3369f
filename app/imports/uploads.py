"""Importing a file as a job."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import BadInput, Conflict, NotFound
from app.core.scratch import scratch_folder
from app.core.state import lock_state
from app.imports.erasures import erased_since_upload, inherit_erasures, redact_job, redact_result
from app.imports.formats.delimited import escape_formulas
from app.imports.kept_files import (
    create_file,
    is_kept,
    keep_file,
    read_pieces,
    release_file,
    store_file,
)
from app.imports.options import Confirmation, Upload
from app.imports.pipeline import Origin, complete_import, import_file
from app.imports.staging import Progress, finish_imports
from app.imports.summary import Summary
from app.imports.tables import feeds, import_files
from app.imports.values import is_number
from app.jobs.lease import Lease, LeaseLost
from app.jobs.service import Job, enqueue, find_job, get_job
from models.compute.errors import ModelError

IMPORT = "import"
# Where each step begins and ends, in the job's progress.
_STEPS = {"Reading": (0.05, 0.3), "Staging": (0.3, 0.45), "Storing": (0.45, 1.0), "Comparing": (0.3, 1.0)}


def request_import(connection: sa.Connection, file_id: str, upload: Upload, feed: str | None = None) -> Job:
    request = {"file": file_id, "upload": upload.model_dump(exclude_unset=True)}
    job = enqueue(connection, IMPORT, request | ({"feed": feed} if feed else {}))
    keep_file(connection, file_id, job.id)
    return job


def confirm_import(database: Database, job_id: str, changes: Confirmation) -> Job:
    """Queue another job for an earlier one's file. To confirm one that was held back is to force it."""
    job = _get_import(database, job_id)
    request, given = job.request, {"dry_run": False} | changes.model_dump(exclude_unset=True)
    was_held = job.error_code == "held_back" or (job.result or {}).get("summary", {}).get("held_back")
    earlier, upload = Upload(**request["upload"]), Upload(**request["upload"] | given)
    is_same = earlier.model_dump(exclude={"dry_run"}) == upload.model_dump(exclude={"dry_run"})
    if was_held and is_same and not upload.dry_run:
        upload = Upload(**request["upload"] | {"force": True} | given)
    upload.check_for(upload.kind)
    with database.write() as connection:
        holder = sa.select(import_files.c.job_id).filter_by(id=request["file"]).with_for_update()
        latest = find_job(connection, connection.scalar(holder) or job_id)
        if latest and latest.status in ("queued", "running"):
            raise Conflict(f"The job {latest.id} is at work on this file. Wait for it to finish.")
        if (latest and latest.storing) or not is_kept(connection, request["file"]):
            raise Conflict("The file has been imported, has expired, or has made way for a feed's newer one.")
        if latest:  # erasure looks only at a file's latest job
            redact_job(connection, latest.id, erased_since_upload(connection, request["file"]))
        new = request_import(connection, request["file"], upload, request.get("feed"))
        of_feed = feeds.update().filter_by(job_id=(latest or job).id)
        connection.execute(of_feed.values(job_id=new.id, earlier_job_id=feeds.c.job_id))
        return new


def read_rejects(database: Database, job_id: str) -> Iterator[bytes]:
    job = _get_import(database, job_id)
    file_id = (job.result or {}).get("rejects_file") if job.status == "succeeded" else None
    with database.read() as connection:
        if not is_kept(connection, file_id):
            raise NotFound("This job has no rejects: it has not succeeded, skipped no row, or they expired.")
        erased = erased_since_upload(connection, file_id)
    pieces = read_pieces(database, str(file_id))
    return _without(erased | set(map(escape_formulas, erased)), pieces) if erased else pieces


def _without(users: set[str], pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The rejects without these users' rows.

    A row with shifted cells has its user anywhere, but a number there is more likely a rating.
    """
    with scratch_folder() as folder, (folder / "rejects").open("w+b") as file:
        file.writelines(pieces)
        csv.field_size_limit(max(csv.field_size_limit(), file.tell()))
        file.seek(0)
        rows = csv.reader(io.TextIOWrapper(file, "utf-8", newline=""))
        anywhere = {each for each in users if not is_number(each)}
        kept, header = io.StringIO(), next(rows)
        (writer := csv.writer(kept, quoting=csv.QUOTE_NONNUMERIC)).writerow(header)
        for line, *cells in rows:
            own = dict(zip(header[1:], cells, strict=True)).get("user")
            is_theirs = own in users or not anywhere.isdisjoint(cells)
            if not is_theirs and not (cells[-1] and any(user in cells[-1] for user in users)):
                writer.writerow([int(line), *cells])
            yield kept.getvalue().encode()
            kept.seek(kept.truncate(0))


def run_import(database: Database, lease: Lease, path: Path | None = None) -> None:
    """Import a job's upload, or the file at `path`. A retry resumes the import that was committed to."""
    job, reached = lease.job, 0.0

    def report(step: str, done: float) -> None:
        nonlocal reached
        start, end = _STEPS.get(step, (0, 0))
        lease.report(reached := max(reached, start + done * (end - start)))

    if not job.storing:
        with scratch_folder() as folder:
            with (folder / "upload").open("wb") as file:
                for piece in () if path else read_pieces(database, job.request["file"]):
                    file.write(piece)
                    lease.report(0)
            _import(database, lease, path or folder / "upload", folder / "rejects.csv", report)
    elif job.result:
        summary = Summary(**job.result["summary"])
        _finish(database, lease, complete_import(database, job.request["import"], summary, report))
    else:  # an earlier release noted neither the import nor its summary
        finish_imports(database, report)
        with database.write() as connection:
            release_file(connection, job.request["file"])
            lease.succeed(connection, {"reason": "All rows were stored. An upgrade lost the summary."})


def _import(database: Database, lease: Lease, path: Path, rejects: Path, report: Progress) -> None:
    file_id, upload = lease.job.request["file"], Upload(**lease.job.request["upload"])
    rejects_id: str | None = None

    def keep_rejects(summary: Summary) -> None:
        nonlocal rejects_id
        if summary.skipped:
            store_file(database, rejects_id := create_file(database), rejects)
            with database.write() as connection:
                lock_state(connection)
                inherit_erasures(connection, rejects_id, file_id)
                keep_file(connection, rejects_id, lease.job.id)

    def result_of(connection: sa.Connection, summary: Summary) -> dict[str, Any]:
        result = {"summary": summary.model_dump(mode="json"), "rejects_file": rejects_id}
        return redact_result(result, erased_since_upload(connection, file_id))

    def commit(connection: sa.Connection, import_id: int, summary: Summary) -> None:
        lease.job.request["upload"].pop("set", None)  # it may name a user
        lease.begin_storing(connection, import_id, result_of(connection, summary))
        release_file(connection, file_id)  # so that it cannot be imported a second time

    try:
        origin = Origin(upload.name, rejects, lease.job.id, file_id, keep_rejects, commit)
        summary = import_file(database, upload.kind, path, upload, report, origin)
    except ModelError as error:
        raise BadInput(str(error)) from error
    if not upload.dry_run:
        return _finish(database, lease, summary)
    with database.write() as connection:
        lock_state(connection)
        keep_file(connection, file_id, lease.job.id)
        return lease.succeed(connection, result_of(connection, summary))


def _finish(database: Database, lease: Lease, summary: Summary) -> None:
    """Add the counts to the result that the job holds, which erasures have kept up to date."""
    with database.write() as connection:
        lock_state(connection)
        job = find_job(connection, lease.job.id)
        if job is None or job.status != "running" or job.result is None:
            raise LeaseLost
        job.result["summary"] |= summary.model_dump(mode="json", include={"counts", "hidden", "shown_again"})
        if rejects_id := job.result["rejects_file"]:
            keep_file(connection, rejects_id, job.id)
        lease.succeed(connection, job.result)


def _get_import(database: Database, job_id: str) -> Job:
    if "upload" not in (job := get_job(database, job_id)).request:
        raise NotFound("This job is not an import.")
    return job
