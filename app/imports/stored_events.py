"""What the stored types say about a file's: what the new ones will mean, and whether they fit."""

import reprlib

import sqlalchemy as sa

from app.events.senses import read_senses
from app.events.tables import MAX_TYPES, Meaning
from app.events.types import TooManyTypes, check_room, read_meanings, room_beside
from app.imports.event_checking import CleanEvents
from app.imports.event_types import note_similar_types, too_many_types
from app.imports.reading import TextTable


def meanings_to_store(connection: sa.Connection, table: TextTable, rows: CleanEvents) -> dict[str, Meaning]:
    """What the file's types will mean if they are new, where it is known. Raises if they do not fit."""
    stored, meanings = read_meanings(connection), rows.meanings
    if rows.is_export and not meanings and len(rows.types) > MAX_TYPES:
        # Its store had ignored some, but the file does not say which.
        rarest = [name for name in rows.types if name not in stored][room_beside(stored) :]
        meanings = dict.fromkeys(rarest, "ignored")
        if rarest:
            table.assumptions.append(
                f"Only {MAX_TYPES} types can count, so the {len(rarest):,} rarest are stored as `ignored`: "
                f"{reprlib.repr(rarest)}. Set their meanings before you train."
            )
    try:
        check_room(connection, rows.types, meanings)
    except TooManyTypes as error:
        raise too_many_types(table, error.name) from None
    if differing := [name for name, meaning in meanings.items() if stored.get(name, meaning) != meaning]:
        table.assumptions.append(
            f"These types keep their stored meaning, not the file's: {reprlib.repr(differing)}."
        )
    roles = {name: role for name, _, role in read_senses(connection).types}
    if differing := [name for name, role in rows.roles.items() if roles.get(name, role) != role]:
        table.assumptions.append(
            f"These types keep their stored role, not the file's: {reprlib.repr(differing)}."
        )
    if stored:
        note_similar_types(table, rows.types, stored)
    return meanings
