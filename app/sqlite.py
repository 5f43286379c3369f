"""SQLite connections: waiting for the write lock, and a limit on a transaction's time."""

import sqlite3
import time
from typing import Any, cast

import sqlalchemy as sa

_WAIT_SECONDS = 30
_STEPS_PER_CHECK = 100_000
_TRY_MILLISECONDS = 8


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    # With no isolation level the driver leaves BEGIN to `Database.read` and `Database.write`.
    engine = sa.create_engine(
        url, connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None}, **options
    )

    @sa.event.listens_for(engine, "connect")
    def enforce_foreign_keys(connection: sqlite3.Connection, _record: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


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
    driver = _driver(connection)
    driver.execute(f"PRAGMA busy_timeout = {_TRY_MILLISECONDS}")
    try:
        while True:
            try:
                driver.execute(statement).close()
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(0.002)
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000:.0f}")


def _driver(connection: sa.Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)
