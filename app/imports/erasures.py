"""Keeping an erased user out of unfinished imports and of summaries. Writers here hold the state's lock."""

import json
from collections.abc import Container
from typing import Any

import sqlalchemy as sa

from app.database import upsert
from app.imports.tables import import_erasures, import_file_erasures, import_files, imports
from app.jobs.tables import jobs


def erase_from_imports(connection: sa.Connection, user: str) -> None:
    unfinished = sa.select(imports.c.id).where(imports.c.status != "succeeded")
    for table, holders in (
        (import_erasures, unfinished),
        (import_file_erasures, sa.select(import_files.c.id)),
    ):
        # The lock keeps each from being purged just now.
        _add(
            connection,
            table,
            holders.add_columns(sa.literal(user)).with_for_update(read=True, key_share=True),
        )
    names_user = sa.cast(jobs.c.result, sa.Text).contains(json.dumps(user), autoescape=True)
    query = sa.select(jobs.c.id, jobs.c.result).where(jobs.c.kind == "import", names_user)
    for job_id, result in connection.execute(query).all():
        result["summary"] = without_users(result["summary"], {user})
        connection.execute(jobs.update().filter_by(id=job_id).values(result=result))


def without_users(summary: dict[str, Any], users: Container[str]) -> dict[str, Any]:
    return summary | {"sample": [row for row in summary["sample"] if row.get("user") not in users]}


def erased_since_upload(connection: sa.Connection, file_id: str | None) -> set[str]:
    return set(connection.scalars(sa.select(import_file_erasures.c.user_id).filter_by(file_id=file_id)))


def erased_since_staging(connection: sa.Connection, import_id: int) -> set[str]:
    return set(connection.scalars(sa.select(import_erasures.c.user_id).filter_by(import_id=import_id)))


def inherit_erasures(connection: sa.Connection, import_id: int, file_id: str | None) -> None:
    """The import may be finished by a process that knows nothing of its file."""
    erased = sa.select(sa.literal(import_id), import_file_erasures.c.user_id)
    _add(connection, import_erasures, erased.where(import_file_erasures.c.file_id == file_id))


def forget_erasures(connection: sa.Connection, import_id: int) -> None:
    connection.execute(import_erasures.delete().filter_by(import_id=import_id))


def _add(connection: sa.Connection, table: sa.Table, rows: sa.Select[*tuple[Any, ...]]) -> None:
    # Without a WHERE, SQLite takes the ON of ON CONFLICT for a join's.
    insert = upsert(connection, table).from_select(table.c.keys(), rows.where(sa.true()))
    connection.execute(insert.on_conflict_do_nothing())
