"""One row with the latest full count of the ratings."""

import sqlalchemy as sa

from app.core.database import metadata

rating_statistics = sa.Table(
    "census",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("users", sa.BigInteger, nullable=False),
    sa.Column("ratings", sa.BigInteger, nullable=False),
    sa.Column("ratings_revision", sa.BigInteger),  # when the count began; null before the first
    sa.Column("due_at", sa.BigInteger, nullable=False),  # no worker begins another before then
)
