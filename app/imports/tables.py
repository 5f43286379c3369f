"""Imports, the checked rows that wait to be merged, uploaded files, feeds and items' sources."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

imports = sa.Table(
    "imports",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),  # ratings, events, items or users
    sa.Column("status", sa.Text, nullable=False),  # staging, then merging and succeeded, or discarded
    sa.Column("chunks", sa.Integer, nullable=False),
    sa.Column("counts", sa.JSON, nullable=False),
    sa.Column("touched_at", sa.BigInteger, nullable=False),  # microseconds, by the database's clock
    # These are set once it has begun to merge.
    sa.Column("number", sa.Integer),
    sa.Column("name", sa.Text),
    sa.Column("job_id", IdText),
    sa.Column("source", IdText),  # of items; empty for files that name none
    sa.Column("mirrors", sa.Boolean),
    sa.Column("ends_line", sa.Boolean),  # whether a mirrored text file did
    sa.Column("after_arrival", sa.BigInteger),  # its events come after this one; null if they are not marked
    sa.Column("undone_at", sa.BigInteger),
    sqlite_autoincrement=True,
)

# A chunk is deleted in the transaction that merges it, so what is left here is what is left to do.
import_chunks = sa.Table(
    "import_chunks",
    metadata,
    sa.Column("import_id", sa.ForeignKey(imports.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),  # compressed by zlib
)

# A file that was uploaded for a job, or that holds a job's rejects. Any replica can read it.
import_files = sa.Table(
    "import_files",
    metadata,
    sa.Column("id", IdText, primary_key=True),
    sa.Column("job_id", IdText),  # the latest job that was given it; null while it is being written
    sa.Column("expires_at", sa.BigInteger, nullable=False),  # microseconds, by the database's clock
)

import_file_chunks = sa.Table(
    "import_file_chunks",
    metadata,
    sa.Column("file_id", sa.ForeignKey(import_files.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

# Users erased since an import or a file arrived, whom it must not bring back. Kept no longer than it is.
import_erasures = sa.Table(
    "import_erasures",
    metadata,
    sa.Column("import_id", sa.ForeignKey(imports.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("user_id", IdText, primary_key=True),
)

import_file_erasures = sa.Table(
    "import_file_erasures",
    metadata,
    sa.Column("file_id", sa.ForeignKey(import_files.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("user_id", IdText, primary_key=True),
)

item_sources = sa.Table(
    "item_sources",
    metadata,
    sa.Column("item_id", IdText, primary_key=True),
    sa.Column("source", IdText, primary_key=True),
    # `listed` by the source's last mirror, `hid` by it, or else only `brought` once.
    sa.Column("state", sa.Text, nullable=False),
    sqlite_with_rowid=False,
)

feeds = sa.Table(
    "feeds",
    metadata,
    sa.Column("name", IdText, primary_key=True),
    sa.Column("url", sa.Text, nullable=False),  # with its credentials, so it is never shown as it is
    sa.Column("every", sa.BigInteger, nullable=False),  # seconds
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("due_at", sa.BigInteger, nullable=False),  # microseconds, by the database's clock
    sa.Column("job_id", IdText),  # of the latest run, and of the one before
    sa.Column("earlier_job_id", IdText),
)
