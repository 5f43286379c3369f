"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql as postgresql_sql
from sqlalchemy.dialects import sqlite as sqlite_sql

import migrations
from app.core import sqlite
from app.core.database_url import URL_FORMS, parse_url, without_secrets
from app.core.errors import BadSettings, DatabaseRefused, DatabaseUnavailable, SchemaTooNew, driver_message
from app.core.schema import LOCK_FOR_MIGRATING, LOCK_FOR_WRITING, SELECT_REVISION, Schema

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# Ids compare byte by byte, so both databases put them in the same order whatever the locale.
IdText = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# How long a statement may take: for a request, for an admin's request, and for commands and jobs.
REQUEST_SECONDS = 10.0
ADMIN_SECONDS = 120.0
LONG_SECONDS = 3600.0
REQUEST_CONNECTIONS = 12

_POOL = {"pool_size": REQUEST_CONNECTIONS, "max_overflow": 3, "pool_timeout": 5, "pool_use_lifo": True}
_MIGRATION_LOCK = int.from_bytes(b"foretast")

_time_limit: ContextVar[float | None] = ContextVar("time_limit", default=LONG_SECONDS)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Limit the statements of the transactions that begin within, in threads that inherit the context too."""
    before = _time_limit.set(seconds)
    try:
        yield
    finally:
        _time_limit.reset(before)


class Database:
    """A pool of connections. Nothing connects until it is first used."""

    def __init__(self, url: str) -> None:
        self._url = parse_url(url)
        self._is_sqlite = self._url.drivername == "sqlite"
        self._log = sqlite.WriteAheadLog(self._url)
        self.schema = Schema()
        try:
            self.engine = _create_engine(self._url)
        except (sa.exc.ArgumentError, ValueError):
            raise BadSettings(f"{URL_FORMS}; one of its options is not valid.") from None

    @property
    def file(self) -> Path | None:
        """Where SQLite keeps it. None on PostgreSQL."""
        return Path(self._url.database or "") if self._is_sqlite else None

    @property
    def portable_url(self) -> str:
        """For another process, whatever its working folder. It holds the password."""
        url = (
            self._url.set(database=str(Path(self._url.database or "").absolute()))
            if self._is_sqlite
            else self._url
        )
        return url.render_as_string(hide_password=False)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent snapshot, which blocks no writer."""
        with self._reading() as connection:
            self.schema.watch(connection)
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction: committed on leaving, rolled back on an exception.

        It never overlaps a migration, and raises SchemaTooNew after one that this process does not know.
        """
        with self._writing() as connection:
            if self.schema.exists(connection):
                self.schema.admit_write(_begin_write(connection))
            else:
                limit_time(connection, _time_limit.get(), writing=True)
            yield connection

    def migrate(self) -> None:
        """Bring the schema up to date. Processes that start together take turns."""
        with self._opening():
            self._prepare()
            with self._reading() as connection:
                if self.schema.is_up_to_date(connection):
                    return
            with self._migrating() as connection:
                if not self.schema.is_up_to_date(connection):
                    self._stop_writers(connection)
                    migrations.upgrade(connection)

    def revision(self) -> str | None:
        """The schema's, without migrating. None if there are no tables. Raises SchemaTooNew."""
        if self.file and not self.file.exists():  # connecting would make it
            return None
        with self._opening(), self._reading() as connection:
            return self.schema.known_revision(connection)

    @contextmanager
    def write_alone(self) -> Iterator[sa.Connection]:
        """One transaction that may change the schema, or find none. Writers and migrations wait for it."""
        with self._opening():
            self._prepare()
        with self._migrating() as connection:
            self._stop_writers(connection)
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except SchemaTooNew:
            raise
        except (DatabaseUnavailable, DatabaseRefused) as error:
            raise self._cannot_open(error.__cause__ or error) from None
        except (sa.exc.DBAPIError, sqlite3.Error) as error:
            raise self._cannot_open(error) from None

    def _prepare(self) -> None:
        if self._is_sqlite:
            with self._connect() as connection:
                sqlite.when_unlocked(connection, "PRAGMA journal_mode = WAL", _time_limit.get())
        else:
            from app.core import postgres

            with self._reading() as connection:
                postgres.check_encoding(connection, is_new=not self.schema.exists(connection))

    @contextmanager
    def _migrating(self) -> Iterator[sa.Connection]:
        with time_limit(None), self._writing() as connection:
            limit_time(connection, None)
            if not self._is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection

    def _stop_writers(self, connection: sa.Connection) -> None:
        if not self._is_sqlite and self.schema.exists(connection):
            connection.exec_driver_sql(LOCK_FOR_MIGRATING)

    @contextmanager
    def _reading(self) -> Iterator[sa.Connection]:
        with self._connect() as connection, _lifting_the_limit(connection):
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            limit_time(connection, _time_limit.get())
            yield connection

    @contextmanager
    def _writing(self) -> Iterator[sa.Connection]:
        """The caller sets the limit on its time."""
        with self._connect() as connection, connection.begin(), _lifting_the_limit(connection):
            if self._is_sqlite:
                self._log.restart_if_long(connection)
                # A plain BEGIN fails without waiting when its reader later turns into a writer.
                sqlite.when_unlocked(connection, "BEGIN IMMEDIATE", _time_limit.get())
            yield connection

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.TimeoutError as error:
            raise DatabaseUnavailable("The database is busy. Try again shortly.") from error
        except (sa.exc.DBAPIError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            if self._is_sqlite:
                explained = sqlite.explain(cause)
            else:
                from app.core import postgres

                explained = postgres.explain(cause)
            if explained is None:
                raise
            raise explained from error

    def _cannot_open(self, error: BaseException) -> DatabaseUnavailable:
        address = without_secrets(self._url)
        return DatabaseUnavailable(f"Cannot use the database at {address}: {driver_message(error)}")


@dataclass(frozen=True)
class Writer:
    """Transactions that are followed by `after_commit`, by which a server sees its own writes at once."""

    database: Database
    after_commit: Callable[[], None]

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self.database.write() as connection:
            yield connection
        self.after_commit()


def limit_time(connection: sa.Connection, seconds: float | None, *, writing: bool = False) -> None:
    """Limit each further statement of this transaction; on SQLite, all of them together."""
    if connection.dialect.name != "sqlite":
        from app.core import postgres

        postgres.limit_time(connection, seconds, writing=writing)
    else:  # a command or job has none: an export is one transaction, however long
        sqlite.limit_time(connection, None if seconds is None or seconds >= LONG_SECONDS else seconds)


def _begin_write(connection: sa.Connection) -> str | None:
    """Limit its time, hold off migrations, and give the schema's revision."""
    if connection.dialect.name == "sqlite":
        limit_time(connection, _time_limit.get())
        row = sqlite.first_row(connection, SELECT_REVISION)
    else:
        from app.core import postgres

        row = postgres.begin_write(connection, _time_limit.get(), LOCK_FOR_WRITING, SELECT_REVISION)
    return row[0] if row else None


@contextmanager
def _lifting_the_limit(connection: sa.Connection) -> Iterator[None]:
    try:
        yield
    finally:
        if connection.dialect.name == "sqlite" and not connection.invalidated:
            limit_time(connection, None)  # a commit or rollback must not be interrupted


def holds_all_text(connection: sa.Connection) -> bool:
    if connection.dialect.name == "sqlite":
        return True
    from app.core import postgres

    return postgres.encoding_of(connection) in postgres.FULL_ENCODINGS


def upsert(connection: sa.Connection, table: sa.Table) -> postgresql_sql.Insert | sqlite_sql.Insert:
    """An insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite_sql.insert(table) if connection.dialect.name == "sqlite" else postgresql_sql.insert(table)


def advisory_key(table: str) -> str:
    """SQL for the key of PostgreSQL's advisory lock that guards this table.

    Such locks span the whole database, so the table's oid keeps stores in other schemas out of the way.
    """
    return f"{int.from_bytes(b'fore')}, '{table}'::regclass::integer"


def clock(connection: sa.Connection) -> sa.ColumnElement[int]:
    """Microseconds since 1970 by the database's clock, the only one that all replicas share."""
    if connection.dialect.name == "sqlite":
        seconds = "(julianday('now') - 2440587.5) * 86400"
    else:
        seconds = "extract(epoch FROM statement_timestamp())"
    return sa.literal_column(f"CAST({seconds} * 1000000 AS BIGINT)", sa.BigInteger)


def _create_engine(url: sa.URL) -> sa.Engine:
    if url.drivername == "sqlite":
        return sqlite.create_engine(url, hide_parameters=True, **_POOL)
    from app.core import postgres

    return postgres.create_engine(url, hide_parameters=True, **_POOL)
