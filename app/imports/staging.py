"""Checked rows wait in the database, so that an import which has begun to merge can always be finished."""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

import sqlalchemy as sa

from app.core.database import Database, clock
from app.core.errors import Conflict, ForetasteError, Unavailable
from app.core.state import lock_state
from app.imports.chunking import Checked, chunks_of
from app.imports.files import let_writers_in
from app.imports.tables import import_chunks, import_erasures, imports
from app.imports.trial_write import trial_write

Progress = Callable[[str, float], None]  # a step's name, and how far it is from 0 to 1

_Chunk = TypeVar("_Chunk")

_ABANDONED_AFTER_SECONDS = 3_600
_ABANDONED_WITH_ERASURES_AFTER_SECONDS = 300
_CHUNKS_PER_DELETE = 20
_UNCOMMITTED = imports.c.status.in_(["staging", "discarded"])


@contextmanager
def staged(
    database: Database, kind: str, rows: Checked, progress: Progress
) -> Iterator[tuple[sa.Connection, int]]:
    """Stage the rows, then give the import's id and the transaction that commits to merging them."""
    with database.write() as connection:
        new = {"kind": kind, "status": "staging", "chunks": 0, "counts": {}, "touched_at": clock(connection)}
        import_id = connection.execute(imports.insert().values(new).returning(imports.c.id)).scalar_one()
    try:
        done = 0
        packed = ((size, zlib.compress(chunk, level=1)) for size, chunk in chunks_of(database, rows))
        for position, (size, data) in enumerate(one_ahead(database, packed)):
            with database.write() as connection:
                trial_write(connection, kind, data)
                update_import(connection, import_id, chunks=position + 1)
                connection.execute(
                    import_chunks.insert(), {"import_id": import_id, "position": position, "data": data}
                )
            done += size
            progress("Staging", done / rows.count)
        if done != rows.count:
            raise ForetasteError(
                f"The import checked {rows.count:,} rows but staged {done:,}. Nothing was stored. "
                "This is a fault in Foretaste."
            )
        with database.write() as connection:
            lock_state(connection)
            yield connection, import_id
            update_import(connection, import_id, status="merging")
    except BaseException:
        with suppress(Unavailable):
            _discard(database, import_id)
        raise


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
    update = imports.update().where(imports.c.id == import_id, imports.c.status != "discarded")
    if not connection.execute(update.values(touched_at=clock(connection), **values)).rowcount:
        raise Conflict("The import stood still for so long that it was discarded. Run it again.")


def untouched_for(connection: sa.Connection, seconds: int) -> sa.ColumnElement[bool]:
    return imports.c.touched_at <= clock(connection) - seconds * 1_000_000


def discard_abandoned(database: Database) -> None:
    """Free the space of imports that were killed while staging; sooner if they may hold an erased user."""
    with database.read() as connection:
        has_erasures = (imports.c.chunks > 0) & imports.c.id.in_(sa.select(import_erasures.c.import_id))
        abandoned = sa.or_(
            imports.c.status == "discarded",
            untouched_for(connection, _ABANDONED_AFTER_SECONDS),
            has_erasures & untouched_for(connection, _ABANDONED_WITH_ERASURES_AFTER_SECONDS),
        )
        found = connection.scalars(sa.select(imports.c.id).where(_UNCOMMITTED, abandoned)).all()
    for import_id in found:
        _discard(database, import_id)


def _discard(database: Database, import_id: int) -> None:
    """Unless it has begun to merge, delete an import from its end, a few chunks in each transaction."""
    this_import = (imports.c.id == import_id) & _UNCOMMITTED
    while True:
        with database.write() as connection:
            chunks = connection.scalar(sa.select(imports.c.chunks).where(this_import).with_for_update()) or 0
            left = chunks - _CHUNKS_PER_DELETE
            if left <= 0:
                connection.execute(imports.delete().where(this_import))
                return
            connection.execute(imports.update().where(this_import).values(status="discarded", chunks=left))
            last = import_chunks.delete().filter_by(import_id=import_id)
            connection.execute(last.where(import_chunks.c.position >= left))
        let_writers_in(database)
