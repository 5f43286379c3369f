"""Cutting checked rows into chunks. Other writers wait while one is merged, so its size is bounded too."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from app.core.database import Database
from app.imports import checking, event_chunks, item_chunks, rating_chunks
from app.imports.checking import CleanItems, CleanRatings
from app.imports.event_checking import CleanEvents

_LINES_CHUNK_BYTES = 2_000_000
_ITEM_CHUNK_BYTES = 500_000
_DELETION_BYTES = 5_000  # deleting an item takes as long as writing this much of one

Checked = CleanRatings | CleanEvents | CleanItems
_Entries = list[dict[str, Any]]


class ChunkClasses(NamedTuple):
    chunk: Any  # decodes a chunk's bytes
    writer: Any
    counter: Any  # counts what the writer would do


CHUNK_CLASSES = {
    "ratings": ChunkClasses(
        rating_chunks.RatingChunk, rating_chunks.RatingWriter, rating_chunks.RatingCounter
    ),
    "events": ChunkClasses(event_chunks.EventChunk, event_chunks.EventWriter, event_chunks.EventCounter),
    "items": ChunkClasses(item_chunks.ItemChunk, item_chunks.ItemWriter, item_chunks.ItemCounter),
}


def chunks_of(database: Database, rows: Checked) -> Iterator[tuple[int, bytes]]:
    """Each chunk's number of rows, and its bytes."""
    if isinstance(rows, CleanRatings):
        return _split_lines(rating_chunks.encode(rows.scratch, checking.RATINGS_PER_CHUNK))
    if isinstance(rows, CleanEvents):  # aims below the limit, as a cut by bytes falls within a user
        return _split_lines(
            event_chunks.encode(rows.scratch, checking.EVENTS_PER_CHUNK, _LINES_CHUNK_BYTES * 3 // 4)
        )
    return item_chunks.encode(_split_items(database, rows.chunks))


def _split_lines(batches: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    for lines in batches:
        start = 0
        while start < len(lines):
            end = lines.find(b"\n", start + _LINES_CHUNK_BYTES) + 1 or len(lines)
            yield lines.count(b"\n", start, end), lines[start:end]
            start = end


def _split_items(database: Database, batches: Iterable[_Entries]) -> Iterator[_Entries]:
    """Split batches of items by size.

    An item's stored size counts too, because even a short row has the whole item read and written.
    """
    for entries in batches:
        with database.read() as connection:
            stored = item_chunks.stored_sizes(connection, [entry["item"] for entry in entries])
        part: _Entries = []
        size = 0
        for entry in entries:
            cost = len(json.dumps(entry)) + stored.get(entry["item"], 0)
            if entry.get("deleted"):
                cost += _DELETION_BYTES
            if part and size + cost > _ITEM_CHUNK_BYTES:
                yield part
                part, size = [], 0
            part.append(entry)
            size += cost
        if part:
            yield part
