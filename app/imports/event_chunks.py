"""A chunk of events: its form while it waits, and its way into the log.

A chunk is lines of user, item, type, time, value, id and recommendation with tabs between them.
"""

from collections.abc import Iterator
from itertools import islice

import duckdb
import sqlalchemy as sa

from app.core.values import WriteCounts, now
from app.events.appending import Row
from app.events.service import preview_events, write_events
from app.imports.scratch import scratch_folder

_FIELDS = 7

# A row with neither id nor time gets an id from its content and from how many like it came before, so that
# a second import knows it. The user's start keeps one user's ids together in the index.
_WRITE_LINES = r"""
    COPY (
        SELECT * EXCLUDE (position) FROM (
            SELECT user_id, item_id, type, coalesce(time, $now) AS time, value,
                id_id, recommendation_id, position
            FROM parsed WHERE time IS NOT NULL OR id_id IS NOT NULL
            UNION ALL
            SELECT user_id, item_id, type, $now, value,
                left(user_id, 16) || '~' || left(md5(concat_ws(chr(9), user_id, item_id, type, turn)), 24),
                recommendation_id, position
            FROM (
                SELECT *, row_number() OVER (PARTITION BY user_id, item_id, type ORDER BY position) AS turn
                FROM parsed WHERE time IS NULL AND id_id IS NULL
            )
        ) ORDER BY time, position
    ) TO $path (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')
"""


def encode(scratch: duckdb.DuckDBPyConnection, size: int) -> Iterator[tuple[int, bytes]]:
    """The table `parsed` in chunks, each with its number of rows. Where times tie, the file's order holds."""
    with scratch_folder() as folder:
        path = folder / "sorted.tsv"
        scratch.execute(_WRITE_LINES, {"path": str(path), "now": now()})
        with path.open("rb") as file:
            while lines := list(islice(file, size)):
                yield len(lines), b"".join(lines)


class EventChunk:
    def __init__(self, data: bytes) -> None:
        cells = data.decode().replace("\n", "\t").split("\t")[:-1]
        users, items, types, times, values, ids, lists = (cells[at::_FIELDS] for at in range(_FIELDS))
        self.users = users
        self.rows: list[Row] = list(
            zip(
                users,
                items,
                types,
                map(int, times),
                [float(text) if text else None for text in values],
                [text or None for text in ids],
                [text or None for text in lists],
                strict=True,
            )
        )

    def __len__(self) -> int:
        return len(self.rows)

    def without(self, users: set[str]) -> "EventChunk":
        rest = EventChunk(b"")
        rest.rows = [row for row in self.rows if row[0] not in users]
        rest.users = [row[0] for row in rest.rows]
        return rest


class EventWriter:
    def write(self, connection: sa.Connection, chunk: EventChunk) -> WriteCounts:
        return write_events(connection, chunk.rows)


class EventCounter:
    """Counts what chunks would do. Checking has removed a file's repeats, so each chunk stands alone."""

    def count(self, connection: sa.Connection, chunk: EventChunk) -> WriteCounts:
        return preview_events(connection, chunk.rows)
