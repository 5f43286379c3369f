"""Staged rows into the ratings and the catalogue, one short transaction for each chunk."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from app.database import Database
from app.imports.checking import CleanItems, CleanRatings
from app.imports.erasures import erased_since_staging, erased_since_upload, forget_erasures
from app.imports.item_chunks import ItemChunk, ItemCounter, ItemWriter
from app.imports.rating_chunks import RatingChunk, RatingCounter, RatingWriter
from app.imports.staging import (
    Progress,
    chunks_of,
    discard_abandoned,
    one_ahead,
    untouched_for,
    update_import,
    waiting_chunks,
)
from app.imports.tables import import_chunks, imports
from app.state import lock_state
from app.values import WriteCounts

# How each kind's chunks are decoded, written, and counted without being written.
_KINDS: dict[str, tuple[Any, Any, Any]] = {
    "ratings": (RatingChunk, RatingWriter, RatingCounter),
    "items": (ItemChunk, ItemWriter, ItemCounter),
}


def finish_imports(database: Database, progress: Progress, *, idle_seconds: int = 0) -> None:
    """Merge, oldest first, the imports that nobody has worked on for `idle_seconds`."""
    discard_abandoned(database)
    with database.read() as connection:
        query = sa.select(imports.c.id).filter_by(status="merging").order_by(imports.c.id)
        waiting = connection.scalars(query.where(untouched_for(connection, idle_seconds))).all()
    for import_id in waiting:
        merge(database, import_id, progress)


def merge(database: Database, import_id: int, progress: Progress) -> WriteCounts:
    """Merge what is left of an import. Several processes may do so at once."""
    this_import = imports.select().filter_by(id=import_id)
    with database.read() as connection:
        decode, new_writer, _ = _KINDS[connection.execute(this_import).one().kind]
    writer = new_writer()
    chunks = ((position, decode(data)) for position, data in waiting_chunks(database, import_id))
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
        progress("Storing", (position + 1) / record.chunks)
    with database.read() as connection:
        return WriteCounts(**connection.execute(this_import).one().counts)


def preview(
    database: Database,
    kind: str,
    rows: CleanRatings | CleanItems,
    progress: Progress,
    file_id: str | None = None,
) -> WriteCounts:
    """The counts that merging these rows would give now. Nothing is written, and no writer waits."""
    decode, _, new_counter = _KINDS[kind]
    counter = new_counter()
    counts = WriteCounts()
    done = 0
    for size, data in chunks_of(rows):
        chunk = decode(data)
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
    """An erasure came later than the file did, so its user's rows are stale."""
    if not isinstance(chunk, RatingChunk) or erased.isdisjoint(chunk.users):
        return write(connection, chunk)
    rest = chunk.without(erased)
    return WriteCounts(stale=len(chunk) - len(rest)) + (write(connection, rest) if rest else WriteCounts())
