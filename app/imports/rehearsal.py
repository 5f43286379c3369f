"""A chunk that the database cannot hold would stop its import half stored, and every later one too."""

import zlib

import sqlalchemy as sa

from app.core.database import holds_all_text
from app.imports.item_chunks import ItemChunk, ItemWriter
from app.imports.rating_chunks import RatingChunk, RatingWriter


def rehearse(connection: sa.Connection, kind: str, packed: bytes) -> None:
    """Write a chunk and undo it, since the words to search by may have characters that the file has not."""
    if holds_all_text(connection):
        return
    data = zlib.decompress(packed)
    with connection.begin_nested() as trial:
        if kind == "ratings":
            RatingWriter().write(connection, RatingChunk(data))
        else:
            ItemWriter().write(connection, ItemChunk(data))
        trial.rollback()
