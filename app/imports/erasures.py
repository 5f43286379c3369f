"""Keeping an erased user out of imports. Their rows are filtered at the merge, and jobs lose their id.

An upload cannot be rewritten, since which cells are users depends on the options that confirm it. So one that
came before an erasure is kept only briefly.
"""

import json
import re
import reprlib
from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa

from app.core.database import Database, clock, upsert
from app.core.state import lock_state
from app.imports.tables import import_erasures, import_file_erasures, import_files, imports
from app.jobs.tables import jobs

BRIEF_SECONDS = 3_600
_GAP = "…"
_QUOTED_LENGTH = 40  # messages cut a cell off here
_EXTENSIONS = re.compile(r"(\.\w+){1,2}")


def erase_from_imports(connection: sa.Connection, user: str) -> None:
    """Record the erasure for unfinished imports and kept files. The caller holds the state's lock."""
    is_unfinished = imports.c.status.in_(["staging", "merging"]) & (imports.c.kind != "items")
    unfinished = sa.select(imports.c.id).where(is_unfinished)
    for table, holders in (
        (import_erasures, unfinished),
        (import_file_erasures, sa.select(import_files.c.id)),
    ):
        # The lock keeps each from being purged just now.
        rows = holders.add_columns(sa.literal(user)).with_for_update(read=True, key_share=True)
        _add(connection, table, rows)
    named = sa.select(*imports.c["id", "name"]).where(imports.c.name.startswith(f"{user}.", autoescape=True))
    for import_id, name in connection.execute(named).all():
        connection.execute(imports.update().filter_by(id=import_id).values(name=_redact_name(name, {user})))
    request = sa.cast(jobs.c.request, sa.Text)
    text = sa.cast(jobs.c.result, sa.Text)  # searching it only narrows down the jobs
    may_name_user = sa.or_(
        text.contains(json.dumps({"user": user})[1:-1], autoescape=True),
        text.contains(json.dumps(user), autoescape=True) & (jobs.c.status == "failed"),
        request.contains(json.dumps(f"={user}")[1:], autoescape=True),
        request.contains(json.dumps({"name": f"{user}."})[1:-2], autoescape=True),
        *(text.contains(json.dumps(quote)[1:-1], autoescape=True) for quote in _quotations(user)),
        *(jobs.c.error_detail.contains(quote, autoescape=True) for quote in _quotations(user)),
    )
    query = sa.select(jobs.c.id).where(jobs.c.kind == "import", may_name_user)
    for job_id in connection.scalars(query).all():
        redact_job(connection, job_id, {user})


def shorten_files(database: Database) -> None:
    """Once its job has ended, a file that may hold an erased user is kept briefly. A catalogue holds none."""
    with database.read() as connection:
        query = sa.select(import_files.c.id.label("file"), jobs).where(jobs.c.id == import_files.c.job_id)
        marked = import_files.c.id.in_(sa.select(import_file_erasures.c.file_id))
        brief = clock(connection) + BRIEF_SECONDS * 1_000_000
        query = query.where(marked, import_files.c.expires_at > brief, jobs.c.finished_at.is_not(None))
        found = connection.execute(query).all()
    for job in found:
        with database.write() as connection:
            lock_state(connection)
            erased = erased_since_upload(connection, job.file)
            redact_job(connection, job.id, erased)  # in case it failed just as they were erased
            was_read = job.status == "succeeded" or job.error_code == "held_back" or "feed" in job.request
            if was_read and job.request["upload"]["kind"] == "items":
                connection.execute(import_file_erasures.delete().filter_by(file_id=job.file))
            else:
                kept = import_files.update().filter_by(id=job.file).where(import_files.c.expires_at > brief)
                connection.execute(kept.values(expires_at=brief))


def erased_since_upload(connection: sa.Connection, file_id: str | None) -> set[str]:
    return set(connection.scalars(sa.select(import_file_erasures.c.user_id).filter_by(file_id=file_id)))


def erased_since_staging(connection: sa.Connection, import_id: int) -> set[str]:
    return set(connection.scalars(sa.select(import_erasures.c.user_id).filter_by(import_id=import_id)))


def inherit_erasures(connection: sa.Connection, heir: int | str, file_id: str | None) -> None:
    """Copy a file's erasures to its import, which anyone may finish, or to a file that was made from it."""
    erased = sa.select(sa.literal(heir), import_file_erasures.c.user_id).filter_by(file_id=file_id)
    _add(connection, import_erasures if isinstance(heir, int) else import_file_erasures, erased)


def _add(connection: sa.Connection, table: sa.Table, rows: sa.Select[*tuple[Any, ...]]) -> None:
    # Without a WHERE, SQLite takes the ON of ON CONFLICT for a join's.
    insert = upsert(connection, table).from_select(table.c.keys(), rows.where(sa.true()))
    connection.execute(insert.on_conflict_do_nothing())


def redact_job(connection: sa.Connection, job_id: str, users: Collection[str]) -> None:
    query = sa.select(*jobs.c["request", "result", "error_detail"]).filter_by(id=job_id).with_for_update()
    for row in connection.execute(query).all():
        upload = dict(row.request["upload"])
        if any(each.partition("=")[2] in users for each in upload.get("set", ())):
            upload["set"] = []
        if name := upload.get("name"):
            upload["name"] = _redact_name(name, users)
        changes = {
            "request": row.request | {"upload": upload},
            "result": row.result and redact_result(row.result, users),
            "error_detail": row.error_detail and _redact_message(row.error_detail, users),
        }
        if any(value != row._mapping[name] for name, value in changes.items()):
            connection.execute(jobs.update().filter_by(id=job_id).values(changes))


def redact_result(result: dict[str, Any], users: Collection[str]) -> dict[str, Any]:
    redacted = dict(result)
    if headings := result.get("headings"):  # a file without a header has a user's row there
        redacted["headings"] = [_GAP if heading in users else heading for heading in headings]
    if summary := result.get("summary"):
        # Many may have been erased since the upload, and writers wait meanwhile.
        messages = "\n".join([*summary["assumptions"], *(row["reason"] for row in summary["rejects"])])
        quoted = [user for user in users if any(quote in messages for quote in _quotations(user))]
        redacted["summary"] = summary | {
            "name": _redact_name(summary["name"], users),
            "sample": [row for row in summary["sample"] if row.get("user") not in users],
            "assumptions": [_redact_message(note, quoted) for note in summary["assumptions"]],
            "rejects": [
                row | {"reason": _redact_message(row["reason"], quoted)} for row in summary["rejects"]
            ],
        }
    return redacted


def _redact_name(name: str, users: Collection[str]) -> str:
    """One person's file is often named after them: `ann.csv`. Elsewhere in a name, an id may be a word."""
    for dot in (found.start() for found in re.finditer(r"\.", name)):
        if name[:dot] in users and _EXTENSIONS.fullmatch(name, dot):
            return _GAP + name[dot:]
    return name


def _redact_message(message: str, users: Iterable[str]) -> str:
    for user in users:
        for quote, replacement in _quotations(user).items():
            message = message.replace(quote, replacement)
    return message


def _quotations(user: str) -> dict[str, str]:
    """Map each way that messages quote an id to its replacement.

    The bare id is left alone, since it may be a line's number or a word.
    """
    start = user[:_QUOTED_LENGTH]
    cell = f"'{user}'" if start == user else f"'{start}...'"
    quoted = dict.fromkeys((cell, repr(user), reprlib.repr(user)), f"'{_GAP}'")
    return quoted | {f"The user {start} was ": f"The user {_GAP} was "}
