"""An index that finds a user's purchases and dislikes behind any number of views."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    is_no_view = sa.text("type <> 'view'")
    op.create_index(
        "ix_events_user_type",
        "events",
        ["user_id", "type", "timestamp"],
        sqlite_where=is_no_view,
        postgresql_where=is_no_view,
    )
