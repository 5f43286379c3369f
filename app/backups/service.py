"""Backing up one snapshot of every table, and restoring it in one transaction."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa

import migrations
from app.admin.tables import rating_statistics
from app.backups import archive, copying
from app.core.database import Database, time_limit
from app.core.errors import BadInput, Conflict, NotFound
from app.jobs.tables import jobs, workers

# A first start or an idle worker writes to these, so they do not count as data.
_BOOKKEEPING = {"api_keys", "changes", "census", "crediting", "schedule", "workers"}
_LOCK_TRIES, _LOCK_PAUSE_SECONDS = 500, 0.02


@dataclass(frozen=True)
class _Layout:
    """What the migrations make, up to some revision. Only its names reach SQL, never those in a file."""

    tables: dict[str, sa.Table]  # each after those that it refers to
    first_rows: dict[str, Sequence[Any]]

    @property
    def columns(self) -> dict[str, list[str]]:
        return {name: copying.column_names(table) for name, table in self.tables.items()}


def back_up(database: Database, path: Path) -> int:
    """Return the number of rows. The schema stays at its revision, so this can precede an upgrade."""
    if database.file:
        own = os.path.realpath(database.file)
        if os.path.realpath(path) in (own + ending for ending in ("", "-wal", "-shm", "-journal")):
            raise BadInput(f"{path} is the database's own file. Give the backup another name.")
    if (revision := database.revision()) is None:
        where = f"at {database.file}" if database.file else "there"
        raise NotFound(f"There is no Foretaste database {where} to back up. Check FORETASTE_DATABASE_URL.")
    layout = _layout(revision)
    with time_limit(None), database.read() as connection, ExitStack() as readers:
        # This fixes the snapshot, so no row in it is beyond the counters that are read next.
        database.schema.known_revision(connection)
        counters = {name: copying.read_counter(connection, table) for name, table in layout.tables.items()}

        def check_schema() -> None:
            if database.revision() != revision:  # PostgreSQL's snapshots do not cover changes of schema
                raise Conflict("The database was migrated during the backup. Take it again.")

        def tables() -> Iterator[tuple[str, Iterator[Sequence[Any]]]]:
            for name, table in layout.tables.items():
                # Closed first if the disk fills up, since a COPY under way would hold up the rollback.
                yield name, readers.enter_context(closing(copying.read_rows(connection, table)))
            check_schema()

        header = archive.Header(revision=revision, columns=layout.columns, counters=counters)
        try:
            return archive.write(path, header, tables())
        except psycopg.ProgrammingError:  # a column or a table is gone
            check_schema()
            raise


def restore(database: Database, path: Path) -> int:
    """Load the rows at the backup's revision, then migrate them. Return their number.

    Empty tables of a newer revision are dropped and made again, which on PostgreSQL ends their grants. A
    running server's writes wait meanwhile, and it then takes up the data by itself. Tables that are not
    Foretaste's are neither backed up nor touched.
    """
    with archive.read(path) as (header, batches):
        if (
            header.revision not in migrations.revisions()
            or header.columns != _layout(header.revision).columns
        ):
            raise BadInput(f"{path} is damaged: its tables are not those of its schema.")
        tables, count = _layout(header.revision).tables, 0
        if database.revision():  # first without the lock, which would hold up a service in use
            with database.read() as connection:
                _require_no_data(database, connection)
        with database.write_alone() as connection:
            found = _require_no_data(database, connection)
            if found and found > header.revision:
                _drop_tables(connection, _layout(found))
            migrations.upgrade(connection, header.revision)
            for table in reversed(tables.values()):
                connection.execute(table.delete())
            for name, rows in batches:
                copying.write_rows(connection, tables[name], rows)
                count += len(rows)
            for name, table in tables.items():
                copying.write_counter(connection, table, header.counters[name])
            if connection.dialect.name == "postgresql":  # or it plans for empty tables for a while
                connection.exec_driver_sql(f"ANALYZE {_names(connection, tables)}")
            migrations.upgrade(connection)
            _forget_processes(connection)
    return count


@cache
def _layout(revision: str) -> _Layout:
    """Ask the migrations: the code knows only the newest schema, and a database may hold others' tables."""
    engine, found = sa.create_engine("sqlite://", poolclass=sa.NullPool), sa.MetaData()
    with engine.begin() as connection:
        migrations.upgrade(connection, revision)
        found.reflect(connection)
        tables = {each.name: each for each in found.sorted_tables if each.name != "alembic_version"}
        return _Layout(
            tables, {name: connection.execute(each.select()).all() for name, each in tables.items()}
        )


def _require_no_data(database: Database, connection: sa.Connection) -> str | None:
    """Refuse unless the tables hold just what the migrations put there. Return the schema's revision."""
    if revision := database.schema.known_revision(connection):
        layout = _layout(revision)
        for name in sorted(layout.tables.keys() - _BOOKKEEPING):
            first = layout.first_rows[name]
            rows = connection.execute(layout.tables[name].select().limit(len(first) + 1)).all()
            if any(row not in first for row in rows):
                raise Conflict(
                    f"The database already has data (in the table {name}), so nothing was restored. "
                    "Point FORETASTE_DATABASE_URL at a new one."
                )
    return revision


def _drop_tables(connection: sa.Connection, layout: _Layout) -> None:
    """Migrations only go forward, so an older schema is built from nothing."""
    if connection.dialect.name == "postgresql":
        _lock_out_readers(connection, layout)
    for table in reversed(layout.tables.values()):
        connection.execute(sa.schema.DropTable(table))
    connection.exec_driver_sql("DELETE FROM alembic_version")


def _lock_out_readers(connection: sa.Connection, layout: _Layout) -> None:
    """Take all the tables or none, since waiting for one while holding another could deadlock a server."""
    for _ in range(_LOCK_TRIES):
        try:
            with connection.begin_nested():
                connection.exec_driver_sql(f"LOCK TABLE {_names(connection, layout.tables)} NOWAIT")
            return
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != "55P03":  # lock_not_available
                raise
            time.sleep(_LOCK_PAUSE_SECONDS)
    raise Conflict("Another process keeps reading the database, so nothing was restored. Stop it first.")


def _forget_processes(connection: sa.Connection) -> None:
    """The backup's workers are not here, so their jobs go back to the queue, as when a worker stops."""
    connection.execute(workers.delete())
    connection.execute(rating_statistics.update().values(due_at=0))  # one of them may have claimed the count
    running = jobs.update().filter_by(status="running")
    connection.execute(running.values(status="queued", progress=0, lease_expires_at=None, started_at=None))


def _names(connection: sa.Connection, tables: Iterable[str]) -> str:
    return ", ".join(map(connection.dialect.identifier_preparer.quote, tables))
