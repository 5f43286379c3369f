"""Model versions, which never change once written."""

import sqlalchemy as sa

from app.database import metadata

model_versions = sa.Table(
    "model_versions",
    metadata,
    sa.Column("version", sa.Integer, primary_key=True),
    # A copy of what the model says about itself, so that listing versions loads none of them.
    sa.Column("record", sa.JSON, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),  # microseconds since 1970, UTC
    sqlite_autoincrement=True,  # a number is never used twice
)

# In pieces, because PostgreSQL cannot return one value of more than about 500 MB.
model_chunks = sa.Table(
    "model_chunks",
    metadata,
    sa.Column("version", sa.ForeignKey(model_versions.c.version, ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)
