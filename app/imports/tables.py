"""Imports, the checked rows that wait to be merged, and uploaded files."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

imports = sa.Table(
    "imports",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),  # ratings, events or items
    sa.Column("status", sa.Text, nullable=False),  # staging, then merging and succeeded, or discarded
    sa.Column("chunks", sa.Integer, nullable=False),
    sa.Column("counts", sa.JSON, nullable=False),
    sa.Column("touched_at", sa.BigInteger, nullable=False),  # microseconds, by the database's clock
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
