"""Checked events in chunks, and their way into the log.

A chunk is lines of the columns in `COLUMNS`. The log is indexed by time and by user, so a large file is cut
into periods and each period is sorted by user: a chunk then touches one stretch of each index. A user's rows
keep the file's order where times tie.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import compress, islice
from math import isqrt
from typing import Any

import sqlalchemy as sa

from app.core.values import batches, now
from app.events.appending import COLUMNS, Row, copy_lines, large_cache
from app.events.locks import begin_appending
from app.events.merges import merged_among
from app.events.repeats import active_between, ids_in_use
from app.events.service import preview_events, write_events
from app.events.totals import note_added
from app.imports.kinds.chunks import ChunkWriter, LineChunk, split_lines
from app.imports.reading import Table

PER_CHUNK = 40_000
_USUAL_CHUNK_BYTES = 1_500_000  # below the limit, as a cut by bytes falls within a user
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


def event_chunks(table: Table, rows: int) -> Iterator[tuple[int, bytes]]:
    periods = max(1, isqrt(rows // PER_CHUNK))  # with √chunks, a chunk's stretch of either index is short
    (starts,), present = table.one(_PERIODS, [at / periods for at in range(periods)]), now()
    period = " + ".join(f"(time >= {start})::INTEGER" for start in (starts or [])[1:]) or "NULL::INTEGER"
    order = f"{period}, user_id, time, position" if rows > PER_CHUNK else "time, position"
    query = _WRITE_LINES.format(order=order, more=", order_id" * ("order" in table.layout.columns))
    table.scratch.execute(query, {"path": str(path := table.folder / "sorted.tsv"), "now": present})
    size = max(1, min(PER_CHUNK, _USUAL_CHUNK_BYTES * rows // max(1, path.stat().st_size)))
    with path.open("rb") as file:
        for (count,) in table.scratch.execute(_PERIOD_SIZES.format(period), [present]).fetchall():
            rest, lines = islice(file, count), list[bytes]()
            while lines := lines + list(islice(rest, size - len(lines))):
                # A chunk is stored fastest if no earlier one has its users, so it is cut between two.
                end, last = len(lines), lines[-1][: lines[-1].index(b"\t") + 1]
                cuts = (at for at in range(end, end // 2, -1) if not lines[at - 1].startswith(last))
                end = next(cuts, end) if end == size else end
                yield from split_lines(b"".join(lines[:end]))
                lines = lines[end:]


class EventChunk(LineChunk):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.columns = {name: self.cells[at :: self.width] for at, name in enumerate(COLUMNS[: self.width])}
        self.columns["timestamp"] = list(map(int, self.columns["timestamp"]))

    def rows(self) -> list[Row]:
        columns = (self.columns.get(name) or [""] * len(self) for name in COLUMNS)
        return [
            (user, item, name, time, float(n) if n else None, own or None, shown or None, order or None)
            for user, item, name, time, n, own, shown, _, order in zip(*columns, strict=True)
        ]


class EventWriter(ChunkWriter):
    def decode(self, data: bytes) -> EventChunk:
        return EventChunk(data)

    def write(self, connection: sa.Connection, chunk: EventChunk) -> Counter[str]:
        if self.import_id is not None:
            begin_appending(connection)
            if not (_is_all_new(connection, chunk) and _insert(connection, chunk, self.import_id)):
                return Counter(vars(write_events(connection, chunk.rows(), self.import_id)))
            note_added(connection, Counter(chunk.columns["type"]))
            self.add_items(connection, chunk.items)
        elif not _is_all_new(connection, chunk):  # checking has removed repeats, so each chunk stands alone
            return Counter(vars(preview_events(connection, chunk.rows())))
        return Counter(added=len(chunk))


def _is_all_new(connection: sa.Connection, chunk: EventChunk) -> bool:
    """Whether no user was merged and no row can be a stored event, so the rows can go in as they are."""
    if merged_among(connection, chunk.users) or ids_in_use(connection, filter(None, chunk.columns["id"])):
        return False
    users = dict.fromkeys(compress(chunk.users, chunk.columns["natural_key"]))
    times = chunk.columns["timestamp"]
    return not active_between(connection, users, min(times), max(times))


def _insert(connection: sa.Connection, chunk: EventChunk, import_id: int) -> bool:
    """False, with nothing stored, if a request got one of the events in first."""
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "postgresql":
        return copy_lines(driver, chunk.data, import_id)
    filled = {name: column for name, column in chunk.columns.items() if name == "timestamp" or any(column)}
    if "value" in filled:  # SQLite's own reading of a decimal can be off in the last bit
        filled["value"] = [text and float(text) for text in filled["value"]]
    places = {name: "nullif(?, '')" if name in COLUMNS[4:] else "?" for name in filled}
    places["import_id"] = str(import_id)
    if "id" not in filled:
        places["natural_key"] = "1"
        del filled["natural_key"]
    cells: list[Any] = [None] * (len(filled) * len(chunk))
    for at, column in enumerate(filled.values()):
        cells[at :: len(filled)] = column
    with large_cache(driver):
        for part in batches(cells, _ROWS_PER_INSERT * len(filled)):
            rows = ",".join([f"({','.join(places.values())})"] * (len(part) // len(filled)))
            # FAIL keeps no journal to undo one statement by. An error rolls the transaction back anyway.
            driver.execute(f"INSERT OR FAIL INTO events ({','.join(places)}) VALUES {rows}", part)
    return True
