"""Appending events to the log, each only once. Requests and imports share this.

What is stored already is looked up first, so that the rest can go straight in, by COPY on PostgreSQL.
The unique indexes only catch a writer who stores the same event at the same moment.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from app.core.errors import DatabaseUnavailable
from app.core.values import now
from app.events.locks import begin_appending
from app.events.merges import follow_merges
from app.events.repeats import keep_from_undo, stored_ids, stored_keys
from app.events.totals import note_added

# A user, an item, a type, a timestamp, a value, an id, a recommendation and an order.
Row = tuple[str, str, str, int | None, float | None, str | None, str | None, str | None]

# In the order of a line for COPY, which may leave the last ones out.
COLUMNS = (
    *("user_id", "item_id", "type", "timestamp", "value"),
    *("id", "recommendation", "natural_key", "order_id"),
)

_SQLITE_CACHE_KB = 65_536
_ATTEMPTS = 5
_MANY_ROWS = 300
_ROWS_PER_INSERT = (256, 64, 16, 4, 1)  # few sizes, so that each statement is compiled only once
_INTO = f"events ({', '.join(COLUMNS)}, import_id)"
_CONTENDED = "Others are writing the same events. Try again shortly."


def append(connection: sa.Connection, rows: Sequence[Row], import_id: int | None = None) -> list[bool]:
    """Store the rows that are new, in order, and say which those were. Items and types must exist."""
    begin_appending(connection)
    rows = renamed(rows, follow_merges(connection, map(itemgetter(0), rows)))
    for _ in range(_ATTEMPTS):
        is_new = find_new(connection, rows)
        new = list(compress(rows, is_new))
        if not new or _insert(connection, new, import_id):
            if import_id is None and len(new) < len(rows):
                repeats = [row for row, fresh in zip(rows, is_new, strict=True) if not fresh]
                keep_from_undo(connection, [(*row[:4], row[5]) for row in repeats])
            note_added(connection, Counter(map(itemgetter(2), new)))
            return is_new
    raise DatabaseUnavailable(_CONTENDED)


def renamed(rows: Sequence[Row], merged: Mapping[str, str]) -> Sequence[Row]:
    """The rows, with each merged user's id replaced by the one that it stands for."""
    return [(merged[row[0]], *row[1:]) if row[0] in merged else row for row in rows] if merged else rows


def find_new(connection: sa.Connection, rows: Sequence[Row]) -> list[bool]:
    """Whether each row is neither stored nor the same as an earlier one. Merges must be resolved."""
    ids = stored_ids(connection, [(*row[:3], row[5]) for row in rows if row[5] is not None])
    keys = stored_keys(connection, [row[:4] for row in rows if row[5] is None and row[3] is not None])
    is_new = []
    for row in rows:
        key, event_id = row[:4], row[5]
        if event_id is None:
            new = row[3] is None or key not in keys
        elif new := (own := (*row[:3], event_id)) not in ids:
            ids.add(own)
        if new:
            keys.add(key)
        is_new.append(new)
    return is_new


def _insert(connection: sa.Connection, rows: Sequence[Row], import_id: int | None) -> bool:
    """Store new rows. False, with nothing stored, if another writer stored one of them first."""
    # Rows with no time get a microsecond each, so that equal ones stay apart in an export. Storing a row
    # takes longer than that, so the next transaction's times come after these.
    stamped = [
        (user, item, name, stamp if time is None else time, value, own, shown, None if own else 1, order)
        for stamp, (user, item, name, time, value, own, shown, order) in enumerate(rows, now())
    ]
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "postgresql":
        return _copy(driver, stamped, import_id)
    try:
        with large_cache(driver) if len(rows) > _MANY_ROWS else nullcontext():
            _insert_values(driver, stamped, import_id)
    except sqlite3.IntegrityError:  # an equal event has the very microsecond that a row was given
        raise DatabaseUnavailable(_CONTENDED) from None
    return True


def _insert_values(driver: Any, rows: Sequence[tuple[Any, ...]], import_id: int | None) -> None:
    start, places = 0, f"({'?, ' * len(COLUMNS)}{import_id or 'NULL'})"
    for size in _ROWS_PER_INSERT:
        # FAIL keeps no journal to undo one statement by. An error rolls the transaction back anyway.
        insert = f"INSERT OR FAIL INTO {_INTO} VALUES {','.join([places] * size)}"
        while start + size <= len(rows):
            driver.execute(insert, list(chain.from_iterable(rows[start : start + size])))
            start += size


def _copy(driver: Any, rows: Sequence[tuple[Any, ...]], import_id: int | None) -> bool:
    lines = [
        f"{user}\t{item}\t{name}\t{time}\t{'' if value is None else value}\t{event_id or ''}\t{shown or ''}\t"
        f"{'t' if natural else ''}\t{order or ''}\n"
        for user, item, name, time, value, event_id, shown, natural, order in rows
    ]
    return copy_lines(driver, "".join(lines).encode(), import_id)


def copy_lines(driver: Any, lines: bytes, import_id: int | None) -> bool:
    """Insert by PostgreSQL's COPY. False, with nothing stored, if another writer stored one of them first."""
    from psycopg.errors import DeadlockDetected, UniqueViolation

    driver.execute("SAVEPOINT appending")
    try:
        names = ",".join(COLUMNS[: lines.count(b"\t", 0, lines.index(b"\n")) + 1])
        if import_id is not None:
            names, lines = f"{names},import_id", lines.replace(b"\n", b"\t%d\n" % import_id)
        statement = f"COPY events ({names}) FROM STDIN (NULL '')"
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            copy.write(lines.replace(b"\\", b"\\\\"))
    except (UniqueViolation, DeadlockDetected):
        driver.execute("ROLLBACK TO SAVEPOINT appending")
        return False
    return True


@contextmanager
def large_cache(driver: Any) -> Iterator[None]:
    """Enlarge SQLite's cache. A large insert changes pages all over an index, and each eviction writes."""
    (usual,) = driver.execute("PRAGMA cache_size").fetchone()
    driver.execute(f"PRAGMA cache_size = -{_SQLITE_CACHE_KB}")
    try:
        yield
    finally:
        driver.execute(f"PRAGMA cache_size = {usual}")
