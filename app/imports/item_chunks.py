"""A chunk of items: a JSON list of entries, which all have the fields that the file has columns for."""

import json
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any

import sqlalchemy as sa

from app.catalog.schemas import ItemFields, ItemWrite
from app.catalog.service import add_missing_items, delete_item, write_items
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


class ItemChunk:
    def __init__(self, data: bytes) -> None:
        entries = json.loads(data)
        deletes = [bool(entry.pop("deleted", False)) for entry in entries]
        self.entries = list(zip(deletes, map(ItemWrite.model_validate, entries), strict=True))

    def read_stored(self, connection: sa.Connection) -> dict[str, sa.RowMapping]:
        query = items.select().where(items.c.id.in_([entry.item for _, entry in self.entries]))
        return {row["id"]: row for row in connection.execute(query).mappings()}


class ItemWriter:
    def write(self, connection: sa.Connection, chunk: ItemChunk) -> WriteCounts:
        deleting = [entry.item for deletes, entry in chunk.entries if deletes]
        query = sa.select(items.c.id).where(items.c.id.in_(deleting), items.c.deleted)
        gone = set(connection.scalars(query))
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
            else:
                writes.append(entry)
        counts += write_items(connection, writes, merge=True)
        add_missing_items(connection, deleted)
        for item in deleted:
            delete_item(connection, item)
        return counts + WriteCounts(deleted=len(deleted))


class ItemCounter:
    """Counts what one import's chunks would do, and writes nothing."""

    def __init__(self) -> None:
        self._latest: dict[str, int | None] = {}  # a hash of each item's fields, or None once it is deleted

    def count(self, connection: sa.Connection, chunk: ItemChunk) -> WriteCounts:
        stored = chunk.read_stored(connection)
        counts = WriteCounts()
        for deletes, entry in chunk.entries:
            item = entry.item
            given = [field for field in _FIELDS if field in entry.model_fields_set]
            if item not in self._latest and (row := stored.get(item)):
                self._latest[item] = None if row["deleted"] else hash(repr([row[field] for field in given]))
            after = None if deletes else hash(repr([getattr(entry, field) for field in given]))
            if item not in self._latest and not deletes:
                counts.added += 1
            elif self._latest.get(item, 0) == after:
                counts.unchanged += 1
            elif deletes:
                counts.deleted += 1
            elif self._latest[item] is None:
                counts.stale += 1
                continue
            else:
                counts.updated += 1
            self._latest[item] = after
        return counts
