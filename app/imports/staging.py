"""Checked rows wait in the database, and are then merged in one short transaction for each chunk.

So an import that has begun to merge can always be finished, by any process.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import sleep
from typing import Any, TypeVar

import sqlalchemy as sa

from app.core.background import read_ahead
from app.core.database import Database, clock, holds_all_text
from app.core.errors import Conflict, ForetasteError, Unavailable
from app.core.state import lock_state
from app.events.removal import PAUSE_SECONDS
from app.imports.erasures import erased_since_staging
from app.imports.kinds.chunks import Checked, ChunkWriter
from app.imports.kinds.event_chunks import EventWriter
from app.imports.kinds.items import ItemWriter
from app.imports.kinds.ratings import RatingWriter
from app.imports.kinds.users import UserWriter
from app.imports.tables import import_chunks, import_erasures, imports

Progress = Callable[[str, float], None]  # a step's name, and how far it is from 0 to 1
_Chunk = TypeVar("_Chunk")

WRITERS: dict[str, type[ChunkWriter]] = {
    "ratings": RatingWriter,
    "events": EventWriter,
    "items": ItemWriter,
    "users": UserWriter,
}
IDLE_SECONDS = 3  # an import that nobody has worked on for this long is taken over
_WAIT_POLL_SECONDS = 0.1
_ABANDONED_AFTER_SECONDS = 3_600
_ABANDONED_WITH_ERASURES_AFTER_SECONDS = 300
_CHUNKS_PER_DELETE = 20
_UNCOMMITTED = imports.c.status.in_(["staging", "discarded"])
_MERGING = sa.select(imports.c.id).filter_by(status="merging").order_by(imports.c.id)


@contextmanager
def staged(database: Database, checked: Checked, progress: Progress) -> Iterator[tuple[sa.Connection, int]]:
    """Stage the rows, then give the transaction that commits to merging them, and the import's id."""
    kind, done = checked.summary.kind, 0
    with database.write() as connection:
        new = imports.insert().values(kind=kind, status="staging", chunks=0, counts=checked.counts)
        import_id = connection.execute(
            new.values(touched_at=clock(connection)).returning(imports.c.id)
        ).scalar_one()
    try:
        packed = ((size, zlib.compress(chunk, level=1)) for size, chunk in checked.chunks)
        for position, (size, data) in enumerate(_one_ahead(database, packed)):
            with database.write() as connection:
                # A chunk that the database's encoding cannot hold would stop this import half stored, and all
                # later ones. The file does not show that, as an item's search words have other characters.
                if not holds_all_text(connection):
                    with connection.begin_nested() as trial:
                        lock_state(connection)
                        writer = WRITERS[kind](import_id)
                        writer.write(connection, writer.decode(zlib.decompress(data)))
                        trial.rollback()
                update_import(connection, import_id, chunks=position + 1)
                row = {"import_id": import_id, "position": position, "data": data}
                connection.execute(import_chunks.insert(), row)
            done += size
            progress("Staging", done / checked.entries)
        if done != checked.entries:
            fault = "Nothing was stored. This is a fault in Foretaste."
            raise ForetasteError(f"The import checked {checked.entries:,} rows but staged {done:,}. {fault}")
        with database.write() as connection:
            lock_state(connection)
            yield connection, import_id
            update_import(connection, import_id, status="merging" if done else "succeeded")
    except BaseException:
        with suppress(Unavailable):
            _discard(database, import_id)
        raise


def update_import(connection: sa.Connection, import_id: int, **values: object) -> None:
    update = imports.update().where(imports.c.id == import_id, imports.c.status != "discarded")
    if not connection.execute(update.values(touched_at=clock(connection), **values)).rowcount:
        raise Conflict("The import stood still for so long that it was discarded. Run it again.")


def finish_imports(database: Database, progress: Progress, *, idle_seconds: int = 0) -> None:
    """Merge, oldest first, the imports that nobody has worked on for `idle_seconds`."""
    discard_abandoned(database)
    with database.read() as connection:
        waiting = connection.scalars(_MERGING.where(_untouched_for(connection, idle_seconds))).all()
    for import_id in waiting:
        merge_in_turn(database, import_id, progress)


def wait_for_imports(database: Database, progress: Progress) -> None:
    """Return once no file is half stored. An import is left to whoever is at work on it."""
    taken_over = 0
    while True:
        with database.read() as connection:
            is_idle = _untouched_for(connection, IDLE_SECONDS)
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
    """Return when the first and the latest import of anything but items were last at work."""
    times = sa.select(sa.func.min(imports.c.touched_at), sa.func.max(imports.c.touched_at))
    query = times.where(imports.c.kind != "items", imports.c.status != "discarded")
    first, latest = connection.execute(query).one()
    return None if first is None else (first, latest)


def merge_in_turn(database: Database, import_id: int, progress: Progress) -> Counter[str]:
    """Merge an import after earlier ones of its kind, whose remaining rows would overwrite its own."""
    with database.read() as connection:
        kind = connection.scalar(sa.select(imports.c.kind).filter_by(id=import_id))
        earlier = connection.scalars(_MERGING.where(imports.c.kind == kind, imports.c.id < import_id)).all()
    for earlier_id in earlier:
        _merge(database, earlier_id, lambda step, _done: progress(step, 0))
    return _merge(database, import_id, progress)


def _merge(database: Database, import_id: int, progress: Progress) -> Counter[str]:
    """Merge what is left of an import. Several processes may do so at once."""
    this_import = imports.select().filter_by(id=import_id)
    with database.read() as connection:
        record = connection.execute(this_import).one()
    writer = WRITERS[record.kind](import_id, record.source or "", bool(record.mirrors))

    def waiting(position: int = -1) -> Iterator[tuple[int, Any]]:
        query = import_chunks.select().filter_by(import_id=import_id).order_by("position").limit(1)
        while True:
            with database.read() as connection:
                chunk = connection.execute(query.where(import_chunks.c.position > position)).first()
            if chunk is None:
                return
            yield (position := chunk.position), writer.decode(zlib.decompress(chunk.data))

    for position, chunk in _one_ahead(database, waiting()):
        with database.write() as connection:
            lock_state(connection)
            record = connection.execute(this_import).one()
            take = import_chunks.delete().filter_by(import_id=import_id, position=position)
            if connection.execute(take).rowcount:
                erased = erased_since_staging(connection, import_id)
                counts = Counter(record.counts) + writer.apply(connection, chunk, erased)
                status = "succeeded" if (is_last := position + 1 == record.chunks) else "merging"
                update_import(connection, import_id, counts=counts, status=status)
                if is_last:
                    connection.execute(import_erasures.delete().filter_by(import_id=import_id))
        if record.kind in ("items", "users"):  # a few short rows are decoded too soon to leave a pause
            let_writers_in(database)
        progress("Storing", (position + 1) / record.chunks)
    with database.read() as connection:
        return Counter(connection.execute(this_import).one().counts)


def let_writers_in(database: Database) -> None:
    """Pause between transactions. SQLite keeps no queue of writers, so others would be shut out."""
    if database.engine.name == "sqlite":
        sleep(PAUSE_SECONDS)


def _one_ahead(database: Database, chunks: Iterator[_Chunk]) -> Iterator[_Chunk]:
    """Prepare the next chunk while PostgreSQL takes this one.

    SQLite keeps no queue of writers, so there the pause between chunks is what lets the others in.
    """
    return chunks if database.engine.name == "sqlite" else read_ahead(chunks)


def _untouched_for(connection: sa.Connection, seconds: int) -> sa.ColumnElement[bool]:
    return imports.c.touched_at <= clock(connection) - seconds * 1_000_000


def discard_abandoned(database: Database) -> None:
    """Free the space of imports that were killed while staging; sooner if they may hold an erased user."""
    with database.read() as connection:
        has_erasures = (imports.c.chunks > 0) & imports.c.id.in_(sa.select(import_erasures.c.import_id))
        abandoned = sa.or_(
            imports.c.status == "discarded",
            _untouched_for(connection, _ABANDONED_AFTER_SECONDS),
            has_erasures & _untouched_for(connection, _ABANDONED_WITH_ERASURES_AFTER_SECONDS),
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
