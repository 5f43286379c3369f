"""Merging staged rows into their tables, one short transaction for each chunk."""

from collections.abc import Callable
from dataclasses import asdict
from time import sleep
from typing import Any

import sqlalchemy as sa

from app.core.database import Database
from app.core.state import lock_state
from app.core.values import WriteCounts
from app.imports.chunking import CHUNK_CLASSES, Checked, chunks_of
from app.imports.erasures import erased_since_staging, erased_since_upload, forget_erasures
from app.imports.files import let_writers_in
from app.imports.item_chunks import ItemChunk
from app.imports.staging import (
    Progress,
    discard_abandoned,
    one_ahead,
    untouched_for,
    update_import,
    waiting_chunks,
)
from app.imports.tables import import_chunks, imports

# An import that nobody has worked on for this long is taken over.
IDLE_SECONDS = 3
_WAIT_POLL_SECONDS = 0.1

_MERGING = sa.select(imports.c.id).filter_by(status="merging").order_by(imports.c.id)


def finish_imports(database: Database, progress: Progress, *, idle_seconds: int = 0) -> None:
    """Merge, oldest first, the imports that nobody has worked on for `idle_seconds`."""
    discard_abandoned(database)
    with database.read() as connection:
        waiting = connection.scalars(_MERGING.where(untouched_for(connection, idle_seconds))).all()
    for import_id in waiting:
        merge_in_turn(database, import_id, progress)


def wait_for_imports(database: Database, progress: Progress) -> None:
    """Return once no file is half stored. An import is left to whoever is at work on it."""
    taken_over = 0
    while True:
        with database.read() as connection:
            is_idle = untouched_for(connection, IDLE_SECONDS)
            left = sa.select(sa.func.count()).where(import_chunks.c.import_id == imports.c.id)
            query = _MERGING.add_columns(is_idle, imports.c.chunks, left.scalar_subquery())
            oldest = connection.execute(query.where(imports.c.id > taken_over)).first()
        if oldest is None:
            return
        import_id, idle, chunks, chunks_left = oldest
        progress("Storing", 1 - chunks_left / chunks)
        if idle:
            _merge(database, import_id, progress)
            taken_over = import_id
        else:
            sleep(_WAIT_POLL_SECONDS)


def count_begun_imports(database: Database) -> int:
    """Return a counter that rises whenever an import begins to store rows."""
    begun = imports.c.status.in_(["merging", "succeeded"])
    with database.read() as connection:
        return connection.execute(sa.select(sa.func.count()).where(begun)).scalar_one()


def import_times(connection: sa.Connection) -> tuple[int, int] | None:
    """Return when the first and the latest import of ratings or events were last at work."""
    times = sa.select(sa.func.min(imports.c.touched_at), sa.func.max(imports.c.touched_at))
    query = times.where(imports.c.kind != "items", imports.c.status != "discarded")
    first, latest = connection.execute(query).one()
    return None if first is None else (first, latest)


def merge_in_turn(database: Database, import_id: int, progress: Progress) -> WriteCounts:
    """Merge an import after earlier ones of its kind, whose remaining rows would overwrite its own."""
    with database.read() as connection:
        kind = connection.scalar(sa.select(imports.c.kind).filter_by(id=import_id))
        earlier = connection.scalars(_MERGING.where(imports.c.kind == kind, imports.c.id < import_id)).all()
    for earlier_id in earlier:
        _merge(database, earlier_id, lambda step, _done: progress(step, 0))
    return _merge(database, import_id, progress)


def _merge(database: Database, import_id: int, progress: Progress) -> WriteCounts:
    """Merge what is left of an import. Several processes may do so at once."""
    this_import = imports.select().filter_by(id=import_id)
    with database.read() as connection:
        classes = CHUNK_CLASSES[connection.execute(this_import).one().kind]
    writer = classes.writer()
    chunks = ((position, classes.chunk(data)) for position, data in waiting_chunks(database, import_id))
    for position, chunk in one_ahead(database, chunks):
        with database.write() as connection:
            lock_state(connection)
            record = connection.execute(this_import).one()
            take = import_chunks.delete().filter_by(import_id=import_id, position=position)
            if connection.execute(take).rowcount:
                erased = erased_since_staging(connection, import_id)
                counts = WriteCounts(**record.counts) + _apply(writer.write, connection, chunk, erased)
                status = "succeeded" if position + 1 == record.chunks else "merging"
                update_import(connection, import_id, counts=asdict(counts), status=status)
                if status == "succeeded":
                    forget_erasures(connection, import_id)
        if isinstance(chunk, ItemChunk):  # a few short rows are decoded too soon to leave a pause
            let_writers_in(database)
        progress("Storing", (position + 1) / record.chunks)
    with database.read() as connection:
        return WriteCounts(**connection.execute(this_import).one().counts)


def preview(
    database: Database,
    kind: str,
    rows: Checked,
    progress: Progress,
    file_id: str | None = None,
) -> WriteCounts:
    """The counts that merging these rows would give now. Nothing is written, and no writer waits."""
    classes = CHUNK_CLASSES[kind]
    counter = classes.counter()
    counts = WriteCounts()
    done = 0
    for size, data in chunks_of(database, rows):
        chunk = classes.chunk(data)
        with database.read() as connection:
            counts += _apply(counter.count, connection, chunk, erased_since_upload(connection, file_id))
        done += size
        progress("Comparing", done / rows.count)
    return counts


def _apply(
    write: Callable[[sa.Connection, Any], WriteCounts],
    connection: sa.Connection,
    chunk: Any,
    erased: set[str],
) -> WriteCounts:
    """Write a chunk without erased users' rows. Those count as stale, as the erasure came after the file."""
    if isinstance(chunk, ItemChunk) or erased.isdisjoint(chunk.users):
        return write(connection, chunk)
    rest = chunk.without(erased)
    return WriteCounts(stale=len(chunk) - len(rest)) + (write(connection, rest) if rest else WriteCounts())
