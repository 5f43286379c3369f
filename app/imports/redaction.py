"""Taking erased users out of what import jobs say: their samples, notes, errors and headings."""

import json
import reprlib
from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa

from app.jobs.tables import jobs

_GAP = "…"
_QUOTED_LENGTH = 40  # messages cut a cell off here


def redact_jobs(connection: sa.Connection, user: str) -> None:
    """Remove a user's id from all import jobs. A text search of the JSON only narrows down the jobs."""
    text = sa.cast(jobs.c.result, sa.Text)
    may_name_user = sa.or_(
        text.contains(json.dumps({"user": user})[1:-1], autoescape=True),
        text.contains(json.dumps(user), autoescape=True) & (jobs.c.status == "failed"),
        *(text.contains(json.dumps(quote)[1:-1], autoescape=True) for quote in _quotations(user)),
        *(jobs.c.error_detail.contains(quote, autoescape=True) for quote in _quotations(user)),
    )
    query = sa.select(jobs.c.id).where(jobs.c.kind == "import", may_name_user)
    for job_id in connection.scalars(query).all():
        redact_job(connection, job_id, {user})


def redact_job(connection: sa.Connection, job_id: str, users: Collection[str]) -> None:
    query = sa.select(jobs.c.result, jobs.c.error_detail).filter_by(id=job_id).with_for_update()
    for result, detail in connection.execute(query).all():
        redacted = result and redact_result(result, users), detail and _redact_message(detail, users)
        if redacted != (result, detail):
            update = jobs.update().filter_by(id=job_id)
            connection.execute(update.values(result=redacted[0], error_detail=redacted[1]))


def redact_result(result: dict[str, Any], users: Collection[str]) -> dict[str, Any]:
    redacted = dict(result)
    if headings := result.get("headings"):  # a file without a header has a user's row there
        redacted["headings"] = [_GAP if heading in users else heading for heading in headings]
    if summary := result.get("summary"):
        # Many may have been erased since the upload, and writers wait meanwhile.
        messages = "\n".join([*summary["assumptions"], *(row["reason"] for row in summary["rejects"])])
        quoted = [user for user in users if any(quote in messages for quote in _quotations(user))]
        redacted["summary"] = summary | {
            "sample": [row for row in summary["sample"] if row.get("user") not in users],
            "assumptions": [_redact_message(note, quoted) for note in summary["assumptions"]],
            "rejects": [
                row | {"reason": _redact_message(row["reason"], quoted)} for row in summary["rejects"]
            ],
        }
    return redacted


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
