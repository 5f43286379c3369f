"""Writing events, together with the items and types that they bring."""

import json
from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

import sqlalchemy as sa

from app.core.state import lock_state, update_state
from app.core.values import WriteCounts
from app.events.appending import Row, append, find_new, renamed
from app.events.lookups import ask_each
from app.events.merges import merged_among
from app.events.types import add_types, read_meanings

_ADD_ITEMS = """
    INSERT INTO items (id, revision) SELECT value, :revision FROM {} WHERE true
    ON CONFLICT (id) DO UPDATE SET deleted = false, withdrawn = false, revision = excluded.revision
    WHERE items.withdrawn
"""
_IS_HELD = "SELECT 1 FROM items WHERE id = member.value AND NOT withdrawn"
_ENTRIES = {"sqlite": "json_each(:entries)", "postgresql": "json_array_elements_text(CAST(:entries AS json))"}


class EventRow(NamedTuple):
    user: str
    item: str
    type: str
    timestamp: int | None = None  # microseconds since 1970; None is now
    value: float | None = None
    id: str | None = None
    recommendation: str | None = None
    order: str | None = None


def write_events(connection: sa.Connection, rows: Sequence[Row], import_id: int | None = None) -> WriteCounts:
    """Store valid rows, as plain tuples or `EventRow`s. Requests go through `GroupCommit` instead.

    Merged users are resolved, and missing items and types added, which alone takes the state's lock.
    Raises `TooManyTypes`. A file goes in fastest if it is sorted by user and time.
    """
    items = missing_items(connection, map(itemgetter(1), rows))
    types = dict.fromkeys(map(itemgetter(2), rows))
    if items or types.keys() - read_meanings(connection).keys():
        add_types(connection, types)
    is_new = append(connection, rows, import_id)
    if items:
        add_items(
            connection, items.intersection(row[1] for row, new in zip(rows, is_new, strict=True) if new)
        )
    return counts_of(is_new)


def preview_events(connection: sa.Connection, rows: Sequence[Row]) -> WriteCounts:
    """The counts that `write_events` would give now."""
    merged = merged_among(connection, map(itemgetter(0), rows))
    return counts_of(find_new(connection, renamed(rows, merged)))


def counts_of(is_new: Sequence[bool]) -> WriteCounts:
    added = sum(is_new)
    return WriteCounts(added=added, unchanged=len(is_new) - added)


def missing_items(connection: sa.Connection, ids: Iterable[str]) -> set[str]:
    """The ids that the catalogue lacks. It never removes a row, so the others need no lock."""
    distinct = set(ids)
    return distinct - ask_each(connection, distinct, _IS_HELD).keys()


def add_items(connection: sa.Connection, ids: Collection[str]) -> None:
    """Add untitled items. A caller that appends events first must take the state's lock before that."""
    revision = lock_state(connection).catalog_revision + 1
    entries = json.dumps(sorted(ids), ensure_ascii=False)
    insert = sa.text(_ADD_ITEMS.format(_ENTRIES[connection.dialect.name]))
    if connection.execute(insert, {"entries": entries, "revision": revision}).rowcount:
        update_state(connection, catalog_revision=revision)
