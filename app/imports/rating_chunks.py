"""A chunk of ratings: its form while it waits, and its way into the ratings table.

A chunk is lines of user, item, rating and time with tabs between them, which no id can hold.
The lines are sorted by pair, so a chunk touches one stretch of the table's key.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, count, islice
from operator import eq, itemgetter
from typing import Any

import duckdb
import sqlalchemy as sa

from app.core.state import lock_state, update_state
from app.core.values import WriteCounts, batches
from app.events.merges import follow_merges, merged_among
from app.imports.new_items import ItemAdder
from app.imports.scratch import scratch_folder
from app.ratings.deletions import read_deletions
from app.ratings.service import read_pairs
from app.ratings.write_order import Pair, apply_in_order

Row = tuple[str, str, float, int | None]

# Reading this many stored rows in a run costs about as much as looking up one.
_ROWS_PER_LOOKUP = 3
_CELLS_PER_INSERT = 4 * 500

_WRITE_LINES = r"""
    COPY (SELECT user_id, item_id, rating, time FROM parsed ORDER BY user_id, item_id, position)
    TO $path (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')
"""
_STRETCH = """
    FROM ratings
    WHERE (user_id, item_id) >= (:first_user, :first_item) AND (user_id, item_id) <= (:last_user, :last_item)
    ORDER BY user_id, item_id LIMIT :most
"""
_INTO = "ratings (user_id, item_id, rating, timestamp)"
_OR_REPLACE = """
    ON CONFLICT (user_id, item_id)
    DO UPDATE SET rating = excluded.rating, timestamp = excluded.timestamp, source = NULL
"""
_CREATE_INCOMING = """
    CREATE TEMPORARY TABLE incoming (user_id TEXT, item_id TEXT, rating FLOAT8, timestamp INT8) ON COMMIT DROP
"""


def encode(scratch: duckdb.DuckDBPyConnection, size: int) -> Iterator[bytes]:
    """The table `parsed` in chunks of at most `size` rows. A repeated pair keeps the file's order."""
    with scratch_folder() as folder:
        path = folder / "sorted.tsv"
        scratch.execute(_WRITE_LINES, {"path": str(path)})
        with path.open("rb") as file:
            while lines := list(islice(file, size)):
                yield b"".join(lines)


class RatingChunk:
    """A chunk of ratings, kept as columns because a first import never needs an object for each row."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.cells: list[Any] = data.decode().replace("\n", "\t").split("\t")
        self.cells.pop()
        self.users: list[str] = self.cells[0::4]
        self.items: list[str] = self.cells[1::4]
        same_item = compress(count(), map(eq, self.items, self.items[1:]))
        self.has_repeats = any(self.users[index] == self.users[index + 1] for index in same_item)

    def __len__(self) -> int:
        return len(self.users)

    def without(self, users: set[str]) -> "RatingChunk":
        kept = (user not in users for user in self.users)
        return RatingChunk(b"".join(compress(self.data.splitlines(keepends=True), kept)))

    def under_present_ids(self, merged: Mapping[str, str]) -> "RatingChunk":
        """The chunk with each merged user replaced by the one who took their place, and sorted again."""
        if not merged:
            return self
        users = (merged.get(user, user) for user in self.users)
        rows = zip(users, self.items, self.cells[2::4], self.cells[3::4], strict=True)
        return RatingChunk(
            "".join("\t".join(row) + "\n" for row in sorted(rows, key=itemgetter(0, 1))).encode()
        )

    def holds(self, user: str, item: str) -> bool:
        end = bisect_right(self.users, user)
        index = bisect_left(self.items, item, bisect_left(self.users, user, hi=end), end)
        return index < end and self.items[index] == item

    @cached_property
    def rows(self) -> list[Row]:
        times = [int(time) if time else None for time in self.cells[3::4]]
        return list(zip(self.users, self.items, map(float, self.cells[2::4]), times, strict=True))


class RatingWriter:
    """Writes one import's chunks. It remembers the items it added, so it must not outlive a rollback."""

    def __init__(self) -> None:
        self._items = ItemAdder()

    def write(self, connection: sa.Connection, chunk: RatingChunk) -> WriteCounts:
        # Under this lock, a pair that is not stored now stays new.
        state = lock_state(connection)
        chunk = chunk.under_present_ids(follow_merges(connection, chunk.users))
        stored, deleted_at = _read_stored(connection, chunk), _read_deleted(connection, chunk)
        if chunk.has_repeats or deleted_at or any(chunk.holds(row[0], row[1]) for row in stored):
            counts, changed = _settle(chunk, stored, deleted_at)
            if not changed:
                return counts
            _replace(connection, changed)
        else:
            counts = WriteCounts(added=len(chunk))
            _insert(connection, chunk)
        update_state(connection, ratings_revision=state.ratings_revision + 1)
        self._items.add(connection, chunk.items)
        return counts


class RatingCounter:
    """Counts what one import's chunks would do, and writes nothing."""

    def __init__(self) -> None:
        self._last: list[Row] = []  # the repeats of a chunk's last pair may go on in the next

    def count(self, connection: sa.Connection, chunk: RatingChunk) -> WriteCounts:
        chunk = chunk.under_present_ids(merged_among(connection, chunk.users))
        stored = _read_stored(connection, chunk)
        for last in self._last:
            stored = [last, *(row for row in stored if row[:2] != last[:2])]
        counts, changed = _settle(chunk, stored, _read_deleted(connection, chunk))
        pair = chunk.users[-1], chunk.items[-1]
        self._last = [row for row in (*stored, *changed) if row[:2] == pair][-1:]
        return counts


def _settle(
    chunk: RatingChunk, stored: list[Row], deleted_at: dict[Pair, int]
) -> tuple[WriteCounts, list[Row]]:
    """Apply the write order to a chunk, and return the counts and the rows to store."""
    same = set(stored)
    rows = chunk.rows if chunk.has_repeats else [row for row in chunk.rows if row not in same]
    counts = WriteCounts(unchanged=len(chunk) - len(rows))
    if not rows:
        return counts, []
    latest = {(user, item): (rating, time) for user, item, rating, time in stored}
    counts += apply_in_order(((row[:2], row[2:]) for row in rows), latest, deleted_at)
    return counts, [row for pair, value in latest.items() if (row := pair + value) not in same]


def _read_deleted(connection: sa.Connection, chunk: RatingChunk) -> dict[Pair, int]:
    return read_deletions(connection, zip(chunk.users, chunk.items, strict=True))


def _read_stored(connection: sa.Connection, chunk: RatingChunk) -> list[Row]:
    """What is stored in the chunk's stretch of the key or, if that is crowded, for its pairs alone."""
    if connection.dialect.name == "postgresql":
        # Its statistics lag behind an import, and would have it scan and sort the whole table.
        connection.exec_driver_sql("SET LOCAL enable_sort = off")
    most = _ROWS_PER_LOOKUP * len(chunk)
    bounds = {"first_user": chunk.users[0], "first_item": chunk.items[0], "most": most}
    bounds |= {"last_user": chunk.users[-1], "last_item": chunk.items[-1]}
    found = connection.scalar(sa.text(f"SELECT count(*) FROM (SELECT 1 {_STRETCH}) AS stretch"), bounds)
    if found == most:
        pairs = set(zip(chunk.users, chunk.items, strict=True))
        return [pair + value[:2] for pair, value in read_pairs(connection, pairs).items()]
    with connection.execute(
        sa.text(f"SELECT user_id, item_id, rating, timestamp {_STRETCH}"), bounds
    ) as result:
        return list(result.cursor.fetchall())  # the driver's plain tuples are quicker to make and to hash


def _insert(connection: sa.Connection, chunk: RatingChunk) -> None:
    if connection.dialect.name == "postgresql":
        _copy(connection, _INTO, chunk.data)
        return
    cells = chunk.cells.copy()
    cells[2::4] = map(float, cells[2::4])  # SQLite's own reading of a decimal can be off in the last bit
    _put_in_sqlite(connection, cells)


def _replace(connection: sa.Connection, rows: Sequence[Row]) -> None:
    if connection.dialect.name == "sqlite":
        _put_in_sqlite(connection, list(chain.from_iterable(rows)))
        return
    lines = (
        f"{user}\t{item}\t{rating}\t{'' if time is None else time}\n" for user, item, rating, time in rows
    )
    connection.exec_driver_sql(_CREATE_INCOMING)
    _copy(connection, "incoming", "".join(lines).encode())
    connection.exec_driver_sql(f"INSERT INTO {_INTO} SELECT * FROM incoming {_OR_REPLACE}")


def _put_in_sqlite(connection: sa.Connection, cells: list[Any]) -> None:
    driver: Any = connection.connection.driver_connection
    for part in batches(cells, _CELLS_PER_INSERT):
        values = ",".join(["(?, ?, ?, nullif(?, ''))"] * (len(part) // 4))
        driver.execute(f"INSERT OR REPLACE INTO {_INTO} VALUES {values}", part)


def _copy(connection: sa.Connection, target: str, lines: bytes) -> None:
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN (NULL '')") as copy:
        copy.write(lines.replace(b"\\", b"\\\\"))
