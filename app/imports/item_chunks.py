"""A chunk of items: a JSON list of entries, which all have the fields that the file has columns for."""

import json
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any

import sqlalchemy as sa

from app.catalog.attributes import Value, check_attributes, patched
from app.catalog.schemas import ItemFields, ItemWrite
from app.catalog.service import add_missing_items, changed_fields, delete_item, write_items
from app.catalog.tables import items
from app.core.values import WriteCounts

_FIELDS = tuple(ItemFields.model_fields)


def encode(chunks: Iterable[list[Any]]) -> Iterator[tuple[int, bytes]]:
    """Each chunk with its number of rows."""
    return ((len(entries), json.dumps(entries).encode()) for entries in chunks)


def stored_sizes(connection: sa.Connection, ids: list[str]) -> dict[str, int]:
    """The number of characters in each stored item's fields."""
    texts = (sa.cast(column, sa.Text) for column in items.c[_FIELDS])
    size = reduce(add, (sa.func.coalesce(sa.func.length(text), 0) for text in texts))
    query = sa.select(items.c.id, size).where(items.c.id.in_(ids))
    return dict(connection.execute(query).all())


def stored_attributes(connection: sa.Connection, ids: list[str]) -> dict[str, dict[str, Value]]:
    query = sa.select(items.c.id, items.c.attributes).where(items.c.id.in_(ids))
    return dict(connection.execute(query).all())


def deleted_among(connection: sa.Connection, ids: list[str]) -> set[str]:
    return set(connection.scalars(sa.select(items.c.id).where(items.c.id.in_(ids), items.c.deleted)))


class ItemChunk:
    def __init__(self, data: bytes) -> None:
        entries = json.loads(data)
        deletes = [bool(entry.pop("deleted", False)) for entry in entries]
        # An export's attributes replace the stored ones. Any other file changes only those that it names.
        self._replacing = {entry["item"] for entry in entries if entry.pop("replaces", False)}
        self.entries = list(zip(deletes, map(ItemWrite.model_validate, entries), strict=True))

    def fitted(self, entry: ItemWrite, stored: dict[str, Value]) -> ItemWrite | None:
        """The entry as a patch, or None if attributes stored since the check leave no room for its own."""
        if entry.item in self._replacing:
            return entry.model_copy(update={"attributes": dict.fromkeys(stored) | entry.attributes})
        try:
            if stored and entry.attributes:
                check_attributes(patched(stored, entry.attributes))
        except ValueError:
            return None
        return entry

    def read_stored(self, connection: sa.Connection) -> dict[str, sa.RowMapping]:
        query = items.select().where(items.c.id.in_([entry.item for _, entry in self.entries]))
        return {row["id"]: row for row in connection.execute(query).mappings()}


class ItemWriter:
    def write(self, connection: sa.Connection, chunk: ItemChunk) -> WriteCounts:
        gone = deleted_among(connection, [entry.item for deletes, entry in chunk.entries if deletes])
        changing = [entry.item for _, entry in chunk.entries if "attributes" in entry.model_fields_set]
        stored = stored_attributes(connection, changing)
        counts = WriteCounts()
        # A deletion is final, so the entries that follow it are stale, and all others can go first.
        writes = []
        deleted: list[str] = []
        for deletes, entry in chunk.entries:
            if entry.item in gone:
                counts += WriteCounts(unchanged=1) if deletes else WriteCounts(stale=1)
            elif deletes:
                gone.add(entry.item)
                deleted.append(entry.item)
            elif patch := chunk.fitted(entry, stored.get(entry.item, {})):
                writes.append(patch)
            else:
                counts.stale += 1
        counts += write_items(connection, writes, merge=True)
        add_missing_items(connection, deleted)
        for item in deleted:
            delete_item(connection, item)
        return counts + WriteCounts(deleted=len(deleted))


class ItemCounter:
    """Counts what a chunk would do, and writes nothing. No item is in a file's chunks twice."""

    def count(self, connection: sa.Connection, chunk: ItemChunk) -> WriteCounts:
        stored = chunk.read_stored(connection)
        counts = WriteCounts()
        for deletes, entry in chunk.entries:
            row = stored.get(entry.item)
            if row and row["deleted"]:
                counts += WriteCounts(unchanged=1) if deletes else WriteCounts(stale=1)
            elif deletes:
                counts.deleted += 1
            elif row is None:
                counts.added += 1
            elif (patch := chunk.fitted(entry, row["attributes"])) is None:
                counts.stale += 1
            elif _changes_nothing(patch, {field: row[field] for field in _FIELDS}):
                counts.unchanged += 1
            else:
                counts.updated += 1
        return counts


def _changes_nothing(patch: ItemWrite, before: dict[str, Any]) -> bool:
    """Compares JSON, since Python takes True for 1."""
    return json.dumps(before, sort_keys=True) == json.dumps(changed_fields(before, patch), sort_keys=True)
