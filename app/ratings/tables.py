"""One row for each user and item."""

import sqlalchemy as sa

from app.database import IdText, metadata

# The key is the only index and there are no foreign keys, because each would slow every import.
ratings = sa.Table(
    "ratings",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("item_id", IdText, primary_key=True),
    sa.Column("rating", sa.Double, nullable=False),
    sa.Column("timestamp", sa.BigInteger),  # microseconds since 1970, UTC
    sqlite_with_rowid=False,
)
