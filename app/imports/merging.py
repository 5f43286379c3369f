"""Staged rows into the ratings and the catalogue, one short transaction for each chunk."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from app.database import Database
from app.imports.checking import CleanItems, CleanRatings
from app.imports.item_chunks import ItemChunk, ItemCounter, ItemWriter
from app.imports.rating_chunks import RatingChunk, RatingCounter, RatingWriter
from app.imports.staging import (
    Progress,
    chunks_of,
    discard_abandoned,
    next_chunk,
    untouched_for,
    update_import,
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
    while waiting := next_chunk(database, import_id):
        position, data = waiting
        chunk = decode(data)
        with database.write() as connection:
            lock_state(connection)
            record = connection.execute(this_import).one()
            take = import_chunks.delete().filter_by(import_id=import_id, position=position)
            if connection.execute(take).rowcount:
                counts = WriteCounts(**record.counts) + writer.write(connection, chunk)
                status = "succeeded" if position + 1 == record.chunks else "merging"
                update_import(connection, import_id, counts=asdict(counts), status=status)
        progress("Storing", (position + 1) / record.chunks)
    with database.read() as connection:
        return WriteCounts(**connection.execute(this_import).one().counts)


def preview(
    database: Database, kind: str, rows: CleanRatings | CleanItems, progress: Progress
) -> WriteCounts:
    """The counts that merging these rows would give now. Nothing is written, and no writer waits."""
    decode, _, new_counter = _KINDS[kind]
    counter = new_counter()
    counts = WriteCounts()
    done = 0
    for size, data in chunks_of(rows):
        chunk = decode(data)
        with database.read() as connection:
            counts += counter.count(connection, chunk)
        done += size
        progress("Comparing", done / rows.count)
    return counts
