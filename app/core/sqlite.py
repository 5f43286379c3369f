"""SQLite connections: the write lock, the log's length, a transaction's time, and what errors mean."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa

from app.core.errors import BadSettings, DatabaseRefused, DatabaseUnavailable, ForetasteError

_OLDEST_VERSION = (3, 35)  # the first with RETURNING
_WAIT_SECONDS = 30
_STEPS_PER_CHECK = 100_000
_TRY_MILLISECONDS = 8
# Events change the same pages of an index again and again, which a longer log copies to the file only once.
_CHECKPOINT_PAGES = 8_000
_LONG_LOG_BYTES = 128 << 20
# Writers wait for a restart, and behind a long read it fails, so it is tried briefly and seldom.
_RESTART_MILLISECONDS, _RESTART_EVERY_SECONDS = 30, 0.5
_PASSING = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_INTERRUPT,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_SCHEMA,
)
# These last until somebody mends the disk or the file's permissions.
_LASTING = {
    sqlite3.SQLITE_FULL: "The database's disk is full.",
    sqlite3.SQLITE_READONLY: "The database is read-only. Its file and its folder must be writable.",
    sqlite3.SQLITE_CANTOPEN: "The database's file cannot be opened.",
    sqlite3.SQLITE_IOERR: "The database's disk reports an error.",
}


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        needed, found = (".".join(map(str, each)) for each in (_OLDEST_VERSION, sqlite3.sqlite_version_info))
        raise BadSettings(
            f"Foretaste needs SQLite {needed} or newer, and this Python has {found}. "
            "Use a Python with a newer SQLite, or set FORETASTE_DATABASE_URL to a PostgreSQL database."
        )
    # With no isolation level the driver leaves BEGIN to `Database.read` and `Database.write`.
    engine = sa.create_engine(
        url, connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None}, **options
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES}")
        connection.execute(f"PRAGMA journal_size_limit = {_LONG_LOG_BYTES}")

    return engine


class WriteAheadLog:
    """SQLite starts its log afresh only in a quiet moment, which busy writers and readers never leave."""

    def __init__(self, url: sa.URL) -> None:
        self._path = Path(f"{Path(url.database or '').resolve()}-wal")
        self._next_try = 0.0

    def restart_if_long(self, connection: sa.Connection) -> None:
        """Call it outside a transaction."""
        with suppress(FileNotFoundError):
            if time.monotonic() > self._next_try and self._path.stat().st_size > _LONG_LOG_BYTES:
                self._next_try = time.monotonic() + _RESTART_EVERY_SECONDS
                with _waiting(connection, _RESTART_MILLISECONDS) as driver:
                    driver.execute("PRAGMA wal_checkpoint(RESTART)").close()


def explain(error: BaseException) -> ForetasteError | None:
    """What to tell the user about an error of the driver. None if the caller may want to handle it."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its extension
    if code in _PASSING:
        return DatabaseUnavailable(f"The database is not available ({error}). Try again shortly.")
    if code in _LASTING:
        return DatabaseUnavailable(_LASTING[code])
    if isinstance(error, sqlite3.OperationalError | sqlite3.InterfaceError):
        return DatabaseRefused(f"The database refused: {error}")
    return None


def limit_time(connection: sa.Connection, seconds: float | None) -> None:
    if seconds is None:
        _driver(connection).set_progress_handler(None, 0)
    else:
        deadline = time.monotonic() + seconds
        _driver(connection).set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_PER_CHECK)


def when_unlocked(connection: sa.Connection, statement: str, seconds: float | None) -> None:
    """Run a statement that takes SQLite's lock, asking for it every few milliseconds.

    By itself SQLite soon asks only ten times a second, and so misses the gaps between an import's
    transactions. For the switch to WAL it does not wait at all.
    """
    deadline = time.monotonic() + min(seconds or _WAIT_SECONDS, _WAIT_SECONDS)
    with _waiting(connection, _TRY_MILLISECONDS) as driver:
        while True:
            try:
                driver.execute(statement).close()
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(0.002)


@contextmanager
def _waiting(connection: sa.Connection, milliseconds: int) -> Iterator[sqlite3.Connection]:
    """The driver's connection, which meanwhile waits only so long for a lock."""
    driver = _driver(connection)
    driver.execute(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        yield driver
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000:.0f}")


def exact_json(column: str) -> str:
    """SQL that gives a number to a JSON function. By itself that writes only 15 digits, and slowly."""
    whole = f"CAST({column} AS int)"
    return f"CASE WHEN {column} IS NULL OR {column} = {whole} THEN {whole} ELSE json(quote({column})) END"


def first_row(connection: sa.Connection, query: str) -> tuple[Any, ...] | None:
    """Straight from the driver, for what every write asks."""
    rows = _driver(connection).execute(query).fetchall()
    return rows[0] if rows else None


def _driver(connection: sa.Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)
