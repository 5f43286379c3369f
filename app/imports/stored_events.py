"""What the stored events say about a file: whether its types fit, and whether its ids are its own."""

from collections.abc import Collection

import sqlalchemy as sa

from app.events.tables import events
from app.events.types import TooManyTypes, check_room, read_meanings
from app.imports.event_types import note_similar_types, too_many_types
from app.imports.reading import TextTable

_SAMPLED_IDS = 1_000


def check_against_stored(connection: sa.Connection, table: TextTable, types: Collection[str]) -> None:
    try:
        check_room(connection, types)
    except TooManyTypes as error:
        raise too_many_types(table, error.name) from None
    if stored := read_meanings(connection):
        note_similar_types(table, types, stored)
    if "id" in table.layout.columns:
        _note_foreign_ids(connection, table)


def _note_foreign_ids(connection: sa.Connection, table: TextTable) -> None:
    """Files that each number their rows from 1 would pass for one another. The first rows show that."""
    first = "SELECT id_id, item_id, position FROM parsed WHERE id_id IS NOT NULL ORDER BY position LIMIT ?"
    rows = table.scratch.execute(first, [_SAMPLED_IDS]).fetchall()
    query = sa.select(events.c.id, events.c.item_id).where(events.c.id.in_([row[0] for row in rows]))
    stored = dict(connection.execute(query).all())
    if lines := [line for event_id, item, line in rows if stored.get(event_id, item) != item]:
        table.assumptions.append(
            f"The id on line {lines[0]} is that of a stored event on another item, so the row counts as "
            "unchanged. If the column only numbers this file's rows, give --columns id=-."
        )
