"""The locks that keep writers of events apart from merges and erasures, and readers from unfinished writes.

Writers share the log's lock, so they never wait for each other. Whoever needs the state's lock too takes that
first. SQLite has one writer at a time, and needs none of this.
"""

import sqlalchemy as sa

from app.core.database import Database, advisory_key

_LOG = advisory_key("events")
_MARKS = int.from_bytes(b"ft") << 48  # plus an arrival: a lock by which `settled_arrival` sees a writer
_LAST_DRAWN = "SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM events_arrival_seq"
_BEGIN_APPENDING = f"""
    SELECT pg_advisory_xact_lock_shared({_LOG}), pg_advisory_xact_lock_shared({_MARKS} + ({_LAST_DRAWN}))
"""
# Advisory locks know no schema, so a mark counts only if its holder has read this schema's sequence.
_LOWEST_MARK = f"""
    WITH held AS (
        SELECT * FROM pg_locks
        WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
    )
    SELECT min((classid::bigint << 32 | objid::bigint) - {_MARKS}) FROM held
    WHERE locktype = 'advisory' AND objsubid = 1 AND classid::bigint >> 16 = {_MARKS >> 48}
    AND pid IN (SELECT pid FROM held WHERE relation = 'events_arrival_seq'::regclass)
"""


def begin_appending(connection: sa.Connection) -> None:
    """Keep merges and erasures out, and keep `settled_arrival` below the arrivals of this transaction."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(_BEGIN_APPENDING)


def hold_off_merges(connection: sa.Connection) -> None:
    """Keep merges and erasures out until this transaction ends."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock_shared({_LOG})")


def stop_appends(connection: sa.Connection) -> None:
    """Wait for the writes under way, and hold up new ones until this transaction ends."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOG})")


def settled_arrival(database: Database) -> int:
    """The highest arrival below which no write is still uncommitted, so that readers can follow the log.

    It holds for transactions that begin after this call. For a moment it can be lower than the last answer,
    which then still holds.
    """
    with database.read() as connection:
        if connection.dialect.name == "sqlite":
            last = "SELECT seq FROM sqlite_sequence WHERE name = 'events'"
            return int(connection.exec_driver_sql(last).scalar() or 0)
        drawn: int = connection.exec_driver_sql(_LAST_DRAWN).scalar_one()
        mark: int | None = connection.exec_driver_sql(_LOWEST_MARK).scalar_one()
    return drawn if mark is None else min(drawn, mark)
