"""Getting erased users out of kept files: rejects lose their rows, and an upload that has any is deleted.

An upload cannot be rewritten, since which cells are users depends on the options that confirm it.
"""

import csv
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import Conflict, NotFound
from app.core.state import lock_state
from app.imports import files
from app.imports.erasures import copy_file_erasures, erased_since_upload, forget_file_erasures
from app.imports.formats.formulas import escape_formulas
from app.imports.guessing import is_number
from app.imports.id_search import may_hold, may_name
from app.imports.redaction import redact_job
from app.imports.scratch import scratch_folder
from app.imports.tables import import_file_erasures, import_files
from app.jobs.service import Job, find_job
from app.jobs.tables import jobs


def erase_users_from_files(database: Database) -> None:
    """Remove erased users from kept files. A file is left alone until its job has ended."""
    marked = import_files.c.id.in_(sa.select(import_file_erasures.c.file_id))
    query = sa.select(import_files.c.id, jobs.c.id).join(jobs, jobs.c.id == import_files.c.job_id)
    with database.read() as connection:
        found = connection.execute(query.where(marked, jobs.c.finished_at.is_not(None))).all()
    for file_id, job_id in found:
        with database.read() as connection:
            job, users = find_job(connection, job_id), erased_since_upload(connection, file_id)
        if job and users:
            with suppress(NotFound, Conflict), scratch_folder() as folder:  # it may expire meanwhile
                erase = _erase_from_upload if job.request["file"] == file_id else _erase_from_rejects
                erase(database, job, file_id, users, folder)


def _erase_from_upload(database: Database, job: Job, file_id: str, users: set[str], folder: Path) -> None:
    holds_user = not _holds_items(job) and may_hold(_fetch(database, file_id, folder), users)
    with database.write() as connection:
        lock_state(connection)
        if not _is_still_held(connection, file_id, job):
            return
        redact_job(connection, job.id, users)  # in case it failed just as they were erased
        if holds_user:
            files.release_file(connection, file_id)
        else:
            forget_file_erasures(connection, file_id, users)


def _erase_from_rejects(database: Database, job: Job, file_id: str, users: set[str], folder: Path) -> None:
    result = job.result or {}
    if result.get("rejects_file") != file_id:  # of an attempt that came to nothing
        with database.write() as connection:
            files.release_file(connection, file_id)
        return
    rest, rest_id = folder / "rest.csv", None
    if not _holds_items(job) and _copy_without(_fetch(database, file_id, folder), rest, users):
        rest_id = files.store_file(database, rest)
    with database.write() as connection:
        lock_state(connection)
        if not _is_still_held(connection, file_id, job):  # another worker was quicker
            if rest_id:
                files.release_file(connection, rest_id)
            return
        forget_file_erasures(connection, file_id, users)
        if rest_id:
            copy_file_erasures(connection, file_id, rest_id)
            files.replace_file(connection, file_id, rest_id)
            latest = connection.scalar(sa.select(jobs.c.result).filter_by(id=job.id)) or {}
            update = jobs.update().filter_by(id=job.id)
            connection.execute(update.values(result=latest | {"rejects_file": rest_id}))


def _copy_without(source: Path, target: Path, users: set[str]) -> int:
    """Copy a rejects file without rows that are or may be the users', and return how many were left out."""
    cells = users | set(map(escape_formulas, users))
    # A row with shifted cells has its user anywhere, but a number there is more likely a rating or an item.
    anywhere = {cell for cell in cells if not is_number(cell)}
    left_out = 0
    csv.field_size_limit(max(csv.field_size_limit(), source.stat().st_size))
    with (
        source.open(encoding="utf-8", newline="") as reading,
        target.open("w", encoding="utf-8", newline="") as writing,
    ):
        rows, writer = csv.reader(reading), csv.writer(writing, quoting=csv.QUOTE_NONNUMERIC)
        header = next(rows)
        writer.writerow(header)
        user, unsplit = header.index("user"), header.index("unsplit_row")
        for row in rows:
            is_theirs = row[user] in cells or not anywhere.isdisjoint(row)
            if is_theirs or (row[unsplit] and any(may_name(row[unsplit], each) for each in users)):
                left_out += 1
            else:
                writer.writerow([int(row[0]), *row[1:]])
    return left_out


def _holds_items(job: Job) -> bool:
    """Whether the file was read as items. One that failed may be ratings sent as the wrong kind."""
    return (job.status, job.request["upload"]["kind"]) == ("succeeded", "items")


def _is_still_held(connection: sa.Connection, file_id: str, job: Job) -> bool:
    holder = sa.select(import_files.c.job_id).filter_by(id=file_id).with_for_update()
    return bool(connection.scalar(holder) == job.id)


def _fetch(database: Database, file_id: str, folder: Path) -> Path:
    path = folder / "file"
    with path.open("wb") as file:
        file.writelines(files.read_pieces(database, file_id))
    return path
