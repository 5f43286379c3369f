"""One row for each user who has traits. It is written under the state's lock, and never under a merged id."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

user_traits = sa.Table(
    "user_traits",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("traits", sa.JSON, nullable=False),
)
