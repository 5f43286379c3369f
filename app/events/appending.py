"""Appending events to the log, each only once. Requests and imports share this.

What is stored already is looked up first, so that the rest can go straight in, by COPY on PostgreSQL.
The unique indexes only catch a writer who stores the same event at the same moment.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from app.core.errors import DatabaseUnavailable
from app.core.values import now
from app.events.bulk import COLUMNS, copy_lines, large_cache
from app.events.by_user import stored_keys
from app.events.lists import ask_each
from app.events.locks import begin_appending
from app.events.merges import merged_among
from app.events.totals import note_added

# A user, an item, a type, a timestamp, a value, an id and a recommendation.
Row = tuple[str, str, str, int | None, float | None, str | None, str | None]

_ATTEMPTS = 5
_MANY_ROWS = 300
_ROWS_PER_INSERT = (256, 64, 16, 4, 1)  # few sizes, so that each statement is compiled only once
_INTO = f"events ({', '.join(COLUMNS)})"
_HAS_ID = "SELECT 1 FROM events WHERE id = member.value"


def append(connection: sa.Connection, rows: Sequence[Row]) -> list[bool]:
    """Store the rows that are new, in order, and say which those were. Items and types must exist."""
    begin_appending(connection)
    rows = resolve_merges(connection, rows)
    for _ in range(_ATTEMPTS):
        is_new = find_new(connection, rows)
        new = list(compress(rows, is_new))
        if not new or _insert(connection, new):
            note_added(connection, Counter(map(itemgetter(2), new)))
            return is_new
    raise DatabaseUnavailable("Others are writing the same events. Try again shortly.")


def resolve_merges(connection: sa.Connection, rows: Sequence[Row]) -> Sequence[Row]:
    """The rows, with each merged user's id replaced by the one that it stands for."""
    if merged := merged_among(connection, map(itemgetter(0), rows)):
        return [(merged[row[0]], *row[1:]) if row[0] in merged else row for row in rows]
    return rows


def find_new(connection: sa.Connection, rows: Sequence[Row]) -> list[bool]:
    """Whether each row is neither stored nor the same as an earlier one. Merges must be resolved."""
    ids = set(ask_each(connection, {row[5] for row in rows if row[5] is not None}, _HAS_ID))
    keys = stored_keys(connection, [row[:4] for row in rows if row[5] is None and row[3] is not None])
    is_new = []
    for row in rows:
        key, event_id = row[:4], row[5]
        if event_id is None:
            new = row[3] is None or key not in keys
        elif new := event_id not in ids:
            ids.add(event_id)
        if new:
            keys.add(key)
        is_new.append(new)
    return is_new


def _insert(connection: sa.Connection, rows: Sequence[Row]) -> bool:
    """False, with nothing stored, if another writer got one of the events in first."""
    # Rows with no time get a microsecond each, so that equal ones stay apart in an export.
    stamped = [
        (user, item, name, stamp if time is None else time, value, event_id, shown, None)
        if time is None or event_id is not None
        else (user, item, name, time, value, None, shown, 1)
        for stamp, (user, item, name, time, value, event_id, shown) in enumerate(rows, now() - len(rows))
    ]
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "postgresql":
        return _copy(driver, stamped)
    with large_cache(driver) if len(rows) > _MANY_ROWS else nullcontext():
        start = 0
        for size in _ROWS_PER_INSERT:
            # FAIL keeps no journal to undo one statement by. An error rolls the transaction back anyway.
            insert = f"INSERT OR FAIL INTO {_INTO} VALUES {','.join(['(?, ?, ?, ?, ?, ?, ?, ?)'] * size)}"
            while start + size <= len(rows):
                driver.execute(insert, list(chain.from_iterable(stamped[start : start + size])))
                start += size
    return True


def _copy(driver: Any, rows: Sequence[tuple[Any, ...]]) -> bool:
    lines = [
        f"{user}\t{item}\t{name}\t{time}\t{'' if value is None else value}\t{event_id or ''}\t{shown or ''}\t"
        f"{'t' if natural else ''}\n"
        for user, item, name, time, value, event_id, shown, natural in rows
    ]
    return copy_lines(driver, "".join(lines).encode())
