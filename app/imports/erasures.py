"""Keeping an erased user out of unfinished imports and kept files. Writers here hold the state's lock."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from app.core.database import upsert
from app.core.values import batches
from app.imports.redaction import redact_jobs
from app.imports.tables import import_erasures, import_file_erasures, import_files, imports


def erase_from_imports(connection: sa.Connection, user: str) -> None:
    """Record a user's erasure for unfinished imports and kept files, and redact the jobs.

    Files are too large to search under the lock, so `erase_users_from_files` does that later.
    """
    unfinished = imports.c.status.in_(["staging", "merging"]) & (imports.c.kind != "items")
    for table, holders in (
        (import_erasures, sa.select(imports.c.id).where(unfinished)),
        (import_file_erasures, sa.select(import_files.c.id)),
    ):
        # The lock keeps each from being purged just now.
        _add(
            connection,
            table,
            holders.add_columns(sa.literal(user)).with_for_update(read=True, key_share=True),
        )
    redact_jobs(connection, user)


def erased_since_upload(connection: sa.Connection, file_id: str | None) -> set[str]:
    return set(connection.scalars(sa.select(import_file_erasures.c.user_id).filter_by(file_id=file_id)))


def erased_since_staging(connection: sa.Connection, import_id: int) -> set[str]:
    return set(connection.scalars(sa.select(import_erasures.c.user_id).filter_by(import_id=import_id)))


def inherit_erasures(connection: sa.Connection, import_id: int, file_id: str | None) -> None:
    """Copy a file's erasures to its import, which a process that does not know the file may finish."""
    erased = sa.select(sa.literal(import_id), import_file_erasures.c.user_id)
    _add(connection, import_erasures, erased.where(import_file_erasures.c.file_id == file_id))


def copy_file_erasures(connection: sa.Connection, source_id: str, target_id: str) -> None:
    """Copy a file's erasures to a file that was made from it."""
    erased = sa.select(sa.literal(target_id), import_file_erasures.c.user_id)
    _add(connection, import_file_erasures, erased.where(import_file_erasures.c.file_id == source_id))


def forget_file_erasures(connection: sa.Connection, file_id: str, users: Collection[str]) -> None:
    of_file = import_file_erasures.delete().filter_by(file_id=file_id)
    for some in batches(list(users)):
        connection.execute(of_file.where(import_file_erasures.c.user_id.in_(some)))


def forget_erasures(connection: sa.Connection, import_id: int) -> None:
    connection.execute(import_erasures.delete().filter_by(import_id=import_id))


def _add(connection: sa.Connection, table: sa.Table, rows: sa.Select[*tuple[Any, ...]]) -> None:
    # Without a WHERE, SQLite takes the ON of ON CONFLICT for a join's.
    insert = upsert(connection, table).from_select(table.c.keys(), rows.where(sa.true()))
    connection.execute(insert.on_conflict_do_nothing())
