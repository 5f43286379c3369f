"""Staged rows into the ratings and the catalogue, one short transaction for each chunk."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from app.catalog.schemas import ItemWrite
from app.catalog.service import add_missing_items, write_items
from app.database import Database
from app.imports.staging import Progress, discard_abandoned, next_chunk, untouched_for, update_import
from app.imports.tables import import_chunks, imports
from app.ratings.service import RatingRow, write_checked_ratings
from app.state import lock_state, update_state
from app.values import WriteCounts

_CREATE_INCOMING = """
    CREATE TEMPORARY TABLE incoming (user_id TEXT, item_id TEXT, rating DOUBLE PRECISION, timestamp BIGINT)
"""
# A scalar subquery is always one look-up in the key. With EXISTS, PostgreSQL may scan every rating.
_STORED = "FROM ratings WHERE ratings.user_id = incoming.user_id AND ratings.item_id = incoming.item_id"
_DROP_UNCHANGED = f"""
    DELETE FROM incoming WHERE (
        SELECT rating = incoming.rating
            AND coalesce(timestamp = incoming.timestamp, timestamp IS NULL AND incoming.timestamp IS NULL)
        {_STORED}
    )
"""
_TAKE_STORED_PAIRS = f"DELETE FROM incoming WHERE (SELECT true {_STORED}) RETURNING *"
_INSERT_NEW_PAIRS = "INSERT INTO ratings (user_id, item_id, rating, timestamp) SELECT * FROM incoming"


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
    # A chunk is decoded between transactions, which gives other writers their turn.
    while chunk := next_chunk(database, import_id):
        position, rows = chunk
        with database.write() as connection:
            lock_state(connection)
            record = connection.execute(this_import).one()
            taken = connection.execute(
                import_chunks.delete().filter_by(import_id=import_id, position=position)
            )
            if taken.rowcount:
                _merge_chunk(connection, record, rows, is_last=position + 1 == record.chunks)
        progress("Storing", (position + 1) / record.chunks)
    with database.read() as connection:
        record = connection.execute(this_import).one()
    return WriteCounts(**record.counts)


def _merge_chunk(connection: sa.Connection, record: sa.Row[Any], rows: list[Any], *, is_last: bool) -> None:
    counts = asdict(WriteCounts(**record.counts) + _WRITERS[record.kind](connection, rows))
    update_import(connection, record.id, counts=counts, status="succeeded" if is_last else "merging")


def _write_ratings(connection: sa.Connection, rows: list[Any]) -> WriteCounts:
    """Settle new and unchanged rows in bulk. The rest need the write order, so they go as any write does."""
    state = lock_state(connection)
    firsts: list[Any] = []
    repeats: list[Any] = []
    for row in rows:
        is_repeat = firsts and row[1] == firsts[-1][1] and row[0] == firsts[-1][0]
        (repeats if is_repeat else firsts).append(row)

    connection.exec_driver_sql(_CREATE_INCOMING)
    _fill_incoming(connection, firsts)
    unchanged = connection.exec_driver_sql(_DROP_UNCHANGED).rowcount
    stored = connection.exec_driver_sql(_TAKE_STORED_PAIRS).all()
    added = connection.exec_driver_sql(_INSERT_NEW_PAIRS).rowcount
    connection.exec_driver_sql("DROP TABLE incoming")
    if added:
        add_missing_items(connection, (row[1] for row in firsts))
        update_state(connection, ratings_revision=state.ratings_revision + 1)

    rest = [RatingRow(*row) for row in (*stored, *repeats)]
    return WriteCounts(added=added, unchanged=unchanged) + write_checked_ratings(connection, rest)


def _fill_incoming(connection: sa.Connection, rows: list[Any]) -> None:
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        driver.executemany("INSERT INTO incoming VALUES (?, ?, ?, ?)", rows)
        return
    with driver.cursor() as cursor, cursor.copy("COPY incoming FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["text", "text", "float8", "int8"])
        for row in rows:
            copy.write_row(row)


def _write_items(connection: sa.Connection, rows: list[Any]) -> WriteCounts:
    return write_items(connection, [ItemWrite.model_validate(row) for row in rows], merge=True)


_WRITERS: dict[str, Callable[[sa.Connection, list[Any]], WriteCounts]] = {
    "ratings": _write_ratings,
    "items": _write_items,
}
