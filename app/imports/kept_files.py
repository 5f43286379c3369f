"""Uploaded files and their rejects, kept in the database in pieces so that any replica can read them."""

import uuid
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import sqlalchemy as sa

from app.core.database import Database, clock
from app.core.errors import Conflict, NotFound
from app.imports.staging import let_writers_in
from app.imports.tables import import_file_chunks, import_files
from app.jobs.tables import jobs

PIECE_BYTES = 4 * 2**20
KEPT_SECONDS = 24 * 3_600
_STALLED_SECONDS = 3_600


def create_file(database: Database, file_id: str = "") -> str:
    file_id = file_id or uuid.uuid4().hex
    with database.write() as connection:
        expiry = clock(connection) + _STALLED_SECONDS * 1_000_000
        connection.execute(import_files.insert().values(id=file_id, expires_at=expiry))
    return file_id


def add_piece(database: Database, file_id: str, position: int, data: bytes) -> None:
    with database.write() as connection:
        _extend(connection, file_id, _STALLED_SECONDS)
        row = {"file_id": file_id, "position": position, "data": data}
        connection.execute(import_file_chunks.insert(), row)
    let_writers_in(database)


def store_file(database: Database, file_id: str, path: Path) -> None:
    with path.open("rb") as file:
        for position, piece in enumerate(iter(lambda: file.read(PIECE_BYTES), b"")):
            add_piece(database, file_id, position, piece)


def keep_file(connection: sa.Connection, file_id: str, job_id: str) -> None:
    """Keep a whole file for a day, and beyond that for as long as the job waits or runs."""
    _extend(connection, file_id, KEPT_SECONDS, job_id=job_id)


def release_file(connection: sa.Connection, file_id: str) -> None:
    """Let the file expire now. `purge_files` frees its space."""
    connection.execute(import_files.update().filter_by(id=file_id).values(job_id=None, expires_at=0))


def is_kept(connection: sa.Connection, file_id: str | None) -> bool:
    is_there = sa.exists().where(import_files.c.id == file_id, _kept(connection))
    return bool(connection.scalar(sa.select(is_there)))


def read_pieces(database: Database, file_id: str) -> Iterator[bytes]:
    """Yield a file's pieces, each in its own short read. Raise if it expires midway, so it is never cut."""
    for position in count():
        with database.read() as connection:
            if not is_kept(connection, file_id):
                raise NotFound("The file is no longer kept. Upload it again.")
            query = sa.select(import_file_chunks.c.data).filter_by(file_id=file_id, position=position)
            data = connection.scalar(query)
        if data is None:
            return
        yield data


def purge_files(database: Database) -> None:
    """Delete the expired files, a piece in each transaction."""
    with database.read() as connection:
        expired = connection.scalars(sa.select(import_files.c.id).where(~_kept(connection))).all()
    for file_id in expired:
        pieces = import_file_chunks.c
        first = sa.select(sa.func.min(pieces.position)).where(pieces.file_id == file_id).correlate(None)
        delete = import_file_chunks.delete().filter_by(file_id=file_id, position=first.scalar_subquery())
        while True:
            with database.write() as connection:
                this_file = sa.select(import_files.c.id).filter_by(id=file_id).where(~_kept(connection))
                if connection.scalar(this_file.with_for_update()) is None:
                    break
                if not connection.execute(delete).rowcount:
                    connection.execute(import_files.delete().filter_by(id=file_id))
            let_writers_in(database)


def _extend(connection: sa.Connection, file_id: str, seconds: int, **values: object) -> None:
    update = import_files.update().filter_by(id=file_id).where(_kept(connection))
    expiry = clock(connection) + seconds * 1_000_000
    if not connection.execute(update.values(expires_at=expiry, **values)).rowcount:
        raise Conflict("The file is no longer kept. Upload it again.")


def _kept(connection: sa.Connection) -> sa.ColumnElement[bool]:
    in_use = sa.exists().where(jobs.c.id == import_files.c.job_id, jobs.c.status.in_(["queued", "running"]))
    return (import_files.c.expires_at > clock(connection)) | in_use.correlate(import_files)
