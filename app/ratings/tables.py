"""Ratings and "don't know" answers: at most one of each for a user and an item."""

from typing import Literal

import sqlalchemy as sa

from app.core.database import IdText, metadata

Source = Literal["asked", "volunteered"]

# The key is the only index and there are no foreign keys, because each would slow every import.
ratings = sa.Table(
    "ratings",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("item_id", IdText, primary_key=True),
    sa.Column("rating", sa.Double, nullable=False),
    sa.Column("timestamp", sa.BigInteger),  # microseconds since 1970, UTC
    sa.Column("source", sa.Text),  # null means "volunteered"
    sqlite_with_rowid=False,
)

# When a rating was deleted, kept for a while so that a late write cannot bring it back.
rating_deletions = sa.Table(
    "rating_deletions",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("item_id", IdText, primary_key=True),
    sa.Column("timestamp", sa.BigInteger, nullable=False),  # writes with an older one are stale
    sa.Column("written_at", sa.BigInteger, nullable=False, index=True),
    sqlite_with_rowid=False,
)

dont_knows = sa.Table(
    "dont_knows",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("item_id", IdText, primary_key=True),
    sa.Column("timestamp", sa.BigInteger, nullable=False),  # of the first such answer
    sqlite_with_rowid=False,
)

# What each linked questionnaire told of its user, apart from ratings. It outlives the questionnaire.
user_picks = sa.Table(
    "user_picks",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("questionnaire_id", IdText, primary_key=True),
    sa.Column("picks", sa.JSON, nullable=False),  # whether each item that was shown was tapped
    sa.Column("interests", sa.JSON, nullable=False),
    sa.Column("timestamp", sa.BigInteger, nullable=False),
)
