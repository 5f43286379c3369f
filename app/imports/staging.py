"""Checked rows wait in the database, so that an import which has begun to merge can always be finished."""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

import sqlalchemy as sa

from app.database import Database, clock
from app.errors import Conflict, Unavailable
from app.imports import checking, item_chunks, rating_chunks
from app.imports.checking import CleanItems, CleanRatings
from app.imports.tables import import_chunks, imports

Progress = Callable[[str, float], None]  # a step's name, and how far it is from 0 to 1

_Chunk = TypeVar("_Chunk")

_ABANDONED_AFTER_SECONDS = 3_600


@contextmanager
def staged(
    database: Database, kind: str, rows: CleanRatings | CleanItems, progress: Progress
) -> Iterator[tuple[sa.Connection, int]]:
    """Stage the rows, then give the import's id and the transaction that commits to merging them."""
    with database.write() as connection:
        new = {"kind": kind, "status": "staging", "chunks": 0, "counts": {}, "touched_at": clock(connection)}
        import_id = connection.execute(imports.insert().values(new).returning(imports.c.id)).scalar_one()
    try:
        done = 0
        packed = ((size, zlib.compress(chunk, level=1)) for size, chunk in chunks_of(rows))
        for position, (size, data) in enumerate(one_ahead(database, packed)):
            with database.write() as connection:
                update_import(connection, import_id, chunks=position + 1)
                connection.execute(
                    import_chunks.insert(), {"import_id": import_id, "position": position, "data": data}
                )
            done += size
            progress("Staging", done / rows.count)
        with database.write() as connection:
            yield connection, import_id
            update_import(connection, import_id, status="merging")
    except BaseException:
        with suppress(Unavailable), database.write() as connection:
            connection.execute(imports.delete().filter_by(id=import_id, status="staging"))
        raise


def chunks_of(rows: CleanRatings | CleanItems) -> Iterator[tuple[int, bytes]]:
    """Each chunk's number of rows, and its bytes."""
    if isinstance(rows, CleanRatings):
        return rating_chunks.encode(rows.scratch, checking.RATINGS_PER_CHUNK)
    return item_chunks.encode(rows.chunks)


def waiting_chunks(database: Database, import_id: int) -> Iterator[tuple[int, bytes]]:
    """In order, the position and bytes of each chunk that is not merged when its turn comes."""
    query = import_chunks.select().filter_by(import_id=import_id).order_by("position").limit(1)
    position = -1
    while True:
        with database.read() as connection:
            chunk = connection.execute(query.where(import_chunks.c.position > position)).first()
        if chunk is None:
            return
        position = chunk.position
        yield position, zlib.decompress(chunk.data)


def one_ahead(database: Database, chunks: Iterator[_Chunk]) -> Iterator[_Chunk]:
    """Prepare the next chunk while PostgreSQL takes this one.

    SQLite keeps no queue of writers, so there the pause between chunks is what lets the others in.
    """
    if database.engine.name == "sqlite":
        yield from chunks
        return
    chunk = next(chunks, None)  # the first waits for a sort, which a signal can stop only on this thread
    with ThreadPoolExecutor(1) as pool:
        while chunk is not None:
            coming = pool.submit(lambda: next(chunks, None))
            yield chunk
            chunk = coming.result()


def update_import(connection: sa.Connection, import_id: int, **values: object) -> None:
    update = imports.update().filter_by(id=import_id).values(touched_at=clock(connection), **values)
    if not connection.execute(update).rowcount:
        raise Conflict("The import stood still for so long that it was discarded. Run it again.")


def untouched_for(connection: sa.Connection, seconds: int) -> sa.ColumnElement[bool]:
    return imports.c.touched_at <= clock(connection) - seconds * 1_000_000


def discard_abandoned(database: Database) -> None:
    """Free the space of imports that were killed while staging."""
    with database.read() as connection:
        abandoned = (imports.c.status == "staging") & untouched_for(connection, _ABANDONED_AFTER_SECONDS)
        found = connection.scalar(sa.select(sa.exists().where(abandoned)))
    if found:
        with database.write() as connection:
            connection.execute(imports.delete().where(abandoned))
