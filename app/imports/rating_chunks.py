"""A chunk of ratings: its form while it waits, and its way into the ratings table.

A chunk is lines of user, item, rating and time with tabs between them, which no id can hold.
The lines are sorted by pair, so a chunk touches one stretch of the table's key.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import sqlalchemy as sa

from app.catalog.service import fold
from app.ratings.service import apply_in_order, read_pairs
from app.state import lock_state, update_state
from app.values import WriteCounts

Row = tuple[str, str, float, int | None]
_Ratings = dict[tuple[str, str], tuple[float, int | None]]

_MOST_KNOWN_ITEMS = 1_000_000
# Reading this many stored rows in a run costs about as much as looking up one.
_ROWS_PER_LOOKUP = 3

_LINES = """
    SELECT concat(user_id, chr(9), item_id, chr(9), rating, chr(9), time)
    FROM parsed ORDER BY user_id, item_id, position
"""
_STRETCH = """
    FROM ratings
    WHERE (user_id, item_id) >= (:first_user, :first_item) AND (user_id, item_id) <= (:last_user, :last_item)
    ORDER BY user_id, item_id LIMIT :most
"""
_INTO = "ratings (user_id, item_id, rating, timestamp)"
_OR_REPLACE = (
    "ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, timestamp = excluded.timestamp"
)
_CREATE_INCOMING = """
    CREATE TEMPORARY TABLE incoming (user_id TEXT, item_id TEXT, rating FLOAT8, timestamp INT8) ON COMMIT DROP
"""
_ADD_ITEMS = """
    INSERT INTO items (id, search_text, revision) SELECT key, value, :revision FROM {} WHERE true
    ON CONFLICT (id) DO NOTHING
"""
_ENTRIES = {"sqlite": "json_each(:entries)", "postgresql": "json_each_text(CAST(:entries AS json))"}


def encode(scratch: duckdb.DuckDBPyConnection, size: int) -> Iterator[tuple[int, bytes]]:
    """The table `parsed` in chunks, each with its number of rows. A repeated pair keeps the file's order."""
    result = scratch.execute(_LINES)
    while lines := result.fetchmany(size):
        yield len(lines), "\n".join([line for (line,) in lines]).encode()


class RatingChunk:
    """Decoded between transactions, which keeps them short and gives other writers their turn."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        cells = data.decode().replace("\n", "\t").split("\t")
        users, items = cells[0::4], cells[1::4]
        times = [int(time) if time else None for time in cells[3::4]]
        self.rows: list[Row] = list(zip(users, items, map(float, cells[2::4]), times, strict=True))
        self.pairs = set(zip(users, items, strict=True))
        self.items = set(items)

    @property
    def has_repeats(self) -> bool:
        return len(self.pairs) < len(self.rows)


class RatingWriter:
    """Writes one import's chunks. It remembers the items it added, so it must not outlive a rollback."""

    def __init__(self) -> None:
        self._known_items: set[str] = set()

    def write(self, connection: sa.Connection, chunk: RatingChunk) -> WriteCounts:
        # Under this lock, a pair that is not stored now stays new.
        state = lock_state(connection)
        stored = _read_stored(connection, chunk)
        if stored or chunk.has_repeats:
            latest = dict(stored)
            counts = apply_in_order(chunk.rows, latest)
            changed = [(*pair, *value) for pair, value in latest.items() if stored.get(pair) != value]
            if not changed:
                return counts
            _store(connection, changed, replace=bool(stored))
        else:
            counts = WriteCounts(added=len(chunk.rows))
            _store(connection, chunk.rows, chunk.data, replace=False)
        update_state(connection, ratings_revision=state.ratings_revision + 1)
        self._add_items(connection, chunk.items, state.catalog_revision + 1)
        return counts

    def _add_items(self, connection: sa.Connection, ids: set[str], revision: int) -> None:
        """An item's row is never removed, so each id needs to be offered only once."""
        unknown = ids - self._known_items
        if not unknown:
            return
        entries = json.dumps({item: fold(item) for item in sorted(unknown)}, ensure_ascii=False)
        insert = sa.text(_ADD_ITEMS.format(_ENTRIES[connection.dialect.name]))
        if connection.execute(insert, {"entries": entries, "revision": revision}).rowcount:
            update_state(connection, catalog_revision=revision)
        if len(self._known_items) < _MOST_KNOWN_ITEMS:
            self._known_items |= unknown


class RatingCounter:
    """Counts what one import's chunks would do, and writes nothing."""

    def __init__(self) -> None:
        self._last: _Ratings = {}  # the repeats of a chunk's last pair may go on in the next

    def count(self, connection: sa.Connection, chunk: RatingChunk) -> WriteCounts:
        latest = _read_stored(connection, chunk) | self._last
        counts = apply_in_order(chunk.rows, latest)
        pair = chunk.rows[-1][:2]
        self._last = {pair: latest[pair]}
        return counts


def _read_stored(connection: sa.Connection, chunk: RatingChunk) -> _Ratings:
    """What is stored for the chunk's pairs: from their whole stretch of the key, unless that is crowded."""
    if connection.dialect.name == "postgresql":
        # Its statistics lag behind an import, and would have it scan or sort the whole table.
        connection.exec_driver_sql("SET LOCAL enable_sort = off")
    names = ("first_user", "first_item", "last_user", "last_item", "most")
    most = _ROWS_PER_LOOKUP * len(chunk.pairs)
    bounds = dict(zip(names, (*chunk.rows[0][:2], *chunk.rows[-1][:2], most), strict=True))
    found = connection.scalar(sa.text(f"SELECT count(*) FROM (SELECT 1 {_STRETCH}) AS stretch"), bounds)
    if not found:
        return {}
    if found == most:
        return read_pairs(connection, chunk.pairs)
    rows = connection.execute(sa.text(f"SELECT user_id, item_id, rating, timestamp {_STRETCH}"), bounds).all()
    return {
        pair: (rating, time) for user, item, rating, time in rows if (pair := (user, item)) in chunk.pairs
    }


def _store(connection: sa.Connection, rows: Sequence[Row], lines: bytes = b"", *, replace: bool) -> None:
    """Insert rows of distinct pairs. `lines` are the same rows in a chunk's form, if that is at hand."""
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        driver.executemany(f"INSERT INTO {_INTO} VALUES (?, ?, ?, ?) {_OR_REPLACE}", rows)
        return
    lines = lines or "\n".join(map(_line, rows)).encode()
    if replace:
        connection.exec_driver_sql(_CREATE_INCOMING)
    target = "incoming" if replace else _INTO
    with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN (NULL '')") as copy:
        copy.write(lines.replace(b"\\", b"\\\\") + b"\n")
    if replace:
        connection.exec_driver_sql(f"INSERT INTO {_INTO} SELECT * FROM incoming {_OR_REPLACE}")


def _line(row: Row) -> str:
    user, item, rating, time = row
    return f"{user}\t{item}\t{rating!r}\t{'' if time is None else time}"
