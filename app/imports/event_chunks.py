"""A chunk of events: its form while it waits, and its way into the log.

A chunk is lines of the columns in `COLUMNS`, with tabs between them. The log is indexed by time and by user,
so a large file is cut into periods and each period is sorted by user: a chunk then touches one stretch of
each index. A user's rows keep the file's order where times tie.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import compress, islice
from math import isqrt
from typing import Any

import duckdb
import sqlalchemy as sa

from app.core.values import WriteCounts, batches, now
from app.events.appending import Row
from app.events.bulk import COLUMNS, columns_of, copy_lines, large_cache
from app.events.by_user import active_between
from app.events.locks import begin_appending
from app.events.merges import merged_among
from app.events.repeats import ids_in_use
from app.events.service import preview_events, write_events
from app.events.totals import note_added
from app.imports.new_items import ItemAdder
from app.imports.scratch import scratch_folder

_ROWS_PER_INSERT = 500

# A row with neither id nor time gets an id from its content and from how many like it came before, so that
# a second import knows it. The user's start keeps one user's ids together in their index.
_WRITE_LINES = r"""
    COPY (
        SELECT user_id, item_id, type, time, value, id, recommendation_id, if(id IS NULL, 1, NULL){more}
        FROM (
            SELECT * REPLACE (coalesce(time, $now) AS time), id_id AS id
            FROM parsed WHERE time IS NOT NULL OR id_id IS NOT NULL
            UNION ALL
            SELECT * REPLACE ($now AS time), left(user_id, 16) || '~' || left(md5(concat_ws(
                chr(9), user_id, item_id, type,
                row_number() OVER (PARTITION BY user_id, item_id, type ORDER BY position)
            )), 24)
            FROM parsed WHERE time IS NULL AND id_id IS NULL
        ) ORDER BY {order}
    ) TO $path (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')
"""
_PERIODS = "SELECT quantile_disc(time, ?::DOUBLE[]) FROM parsed USING SAMPLE reservoir(10000) REPEATABLE (0)"
_PERIOD_SIZES = """
    SELECT count(*) FROM (SELECT {} AS period FROM (SELECT coalesce(time, ?) AS time FROM parsed))
    GROUP BY period ORDER BY period
"""


def encode(scratch: duckdb.DuckDBPyConnection, size: int, usual_bytes: int) -> Iterator[bytes]:
    """The table `parsed` in chunks of at most `size` rows, or fewer if those would pass `usual_bytes`."""
    [(rows, has_orders)] = scratch.execute("SELECT count(*), count(order_id) > 0 FROM parsed").fetchall()
    period, present = _period(scratch, rows // size), now()
    order = f"{period}, user_id, time, position" if rows > size else "time, position"
    with scratch_folder() as folder:
        path = folder / "sorted.tsv"
        query = _WRITE_LINES.format(order=order, more=", order_id" * has_orders)
        scratch.execute(query, {"path": str(path), "now": present})
        size = max(1, min(size, usual_bytes * rows // path.stat().st_size))
        with path.open("rb") as file:
            for (count,) in scratch.execute(_PERIOD_SIZES.format(period), [present]).fetchall():
                yield from _cut(islice(file, count), size)


def _period(scratch: duckdb.DuckDBPyConnection, chunks: int) -> str:
    """SQL for a row's period. With √chunks periods, a chunk's stretch of either index is short."""
    periods = max(1, isqrt(chunks))
    [(starts,)] = scratch.execute(_PERIODS, [[at / periods for at in range(periods)]]).fetchall()
    return " + ".join(f"(time >= {start})::INTEGER" for start in (starts or [])[1:]) or "NULL::INTEGER"


def _cut(file: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Cut between two users where possible: a chunk is stored fastest if no earlier one has its users."""
    lines: list[bytes] = []
    while lines := lines + list(islice(file, size - len(lines))):
        end = len(lines)
        if end == size:
            last = lines[-1][: lines[-1].index(b"\t") + 1]
            end = next((at for at in range(end, end // 2, -1) if not lines[at - 1].startswith(last)), end)
        yield b"".join(lines[:end])
        lines = lines[end:]


class EventChunk:
    """A chunk of events, kept as columns because new events need no object for each row."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        cells = data.decode().replace("\n", "\t").split("\t")
        cells.pop()
        names = columns_of(data)
        self.columns: dict[str, list[Any]] = {name: cells[at :: len(names)] for at, name in enumerate(names)}
        self.columns["timestamp"] = list(map(int, self.columns["timestamp"]))
        self.users: list[str] = self.columns["user_id"]

    def __len__(self) -> int:
        return len(self.users)

    def without(self, users: set[str]) -> "EventChunk":
        kept = (user not in users for user in self.users)
        return EventChunk(b"".join(compress(self.data.splitlines(keepends=True), kept)))

    def rows(self) -> list[Row]:
        columns = (self.columns.get(name) or [""] * len(self) for name in COLUMNS)
        return [
            (
                user,
                item,
                name,
                time,
                float(value) if value else None,
                own or None,
                shown or None,
                order or None,
            )
            for user, item, name, time, value, own, shown, _, order in zip(*columns, strict=True)
        ]


class EventWriter:
    """Writes one import's chunks, under the state's lock and with their types known.

    It remembers the items it added, so it must not outlive a rollback.
    """

    def __init__(self) -> None:
        self._items = ItemAdder()

    def write(self, connection: sa.Connection, chunk: EventChunk) -> WriteCounts:
        begin_appending(connection)
        if not (_is_all_new(connection, chunk) and _insert(connection, chunk)):
            return write_events(connection, chunk.rows())
        note_added(connection, Counter(chunk.columns["type"]))
        self._items.add(connection, chunk.columns["item_id"])
        return WriteCounts(added=len(chunk))


class EventCounter:
    """Counts what chunks would do. Checking has removed a file's repeats, so each chunk stands alone."""

    def count(self, connection: sa.Connection, chunk: EventChunk) -> WriteCounts:
        if _is_all_new(connection, chunk):
            return WriteCounts(added=len(chunk))
        return preview_events(connection, chunk.rows())


def _is_all_new(connection: sa.Connection, chunk: EventChunk) -> bool:
    """Whether no user was merged and no row can be a stored event, so the rows can go in as they are."""
    if merged_among(connection, chunk.users) or ids_in_use(connection, filter(None, chunk.columns["id"])):
        return False
    users = dict.fromkeys(compress(chunk.users, chunk.columns["natural_key"]))
    times = chunk.columns["timestamp"]
    return not active_between(connection, users, min(times), max(times))


def _insert(connection: sa.Connection, chunk: EventChunk) -> bool:
    """False, with nothing stored, if a request got one of the events in first."""
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "postgresql":
        return copy_lines(driver, chunk.data)
    filled = {name: column for name, column in chunk.columns.items() if name == "timestamp" or any(column)}
    if "value" in filled:  # SQLite's own reading of a decimal can be off in the last bit
        filled["value"] = [text and float(text) for text in filled["value"]]
    places = {name: "nullif(?, '')" if name in COLUMNS[4:] else "?" for name in filled}
    if "id" not in filled:
        places["natural_key"] = "1"
        del filled["natural_key"]
    cells: list[Any] = [None] * (len(filled) * len(chunk))
    for at, column in enumerate(filled.values()):
        cells[at :: len(filled)] = column
    with large_cache(driver):
        for part in batches(cells, _ROWS_PER_INSERT * len(filled)):
            values = ",".join([f"({','.join(places.values())})"] * (len(part) // len(filled)))
            # FAIL keeps no journal to undo one statement by. An error rolls the transaction back anyway.
            driver.execute(f"INSERT OR FAIL INTO events ({','.join(places)}) VALUES {values}", part)
    return True
