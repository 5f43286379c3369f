"""A trial write of each chunk, before any is merged.

A chunk that the database cannot hold would stop its import half stored, and every later one too.
"""

import zlib

import sqlalchemy as sa

from app.core.database import holds_all_text
from app.imports.chunking import CHUNK_CLASSES


def trial_write(connection: sa.Connection, kind: str, packed: bytes) -> None:
    """Write a chunk and roll it back, if the database's encoding cannot hold all text.

    Checking the file is not enough, since an item's search words may have characters that the file has not.
    """
    if holds_all_text(connection):
        return
    classes = CHUNK_CLASSES[kind]
    with connection.begin_nested() as trial:
        classes.writer().write(connection, classes.chunk(zlib.decompress(packed)))
        trial.rollback()
