"""Events, their types and totals, and merged users."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("state", sa.Column("history_revision", sa.BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "events",
        sa.Column("arrival", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("timestamp", sa.BigInteger, nullable=False),
        sa.Column("value", sa.Double),
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("item_id", _ID, nullable=False),
        sa.Column("type", _ID, nullable=False),
        sa.Column("id", _ID),
        sa.Column("recommendation", _ID),
        sa.Column("natural_key", sa.Boolean),
        sa.PrimaryKeyConstraint("arrival", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_timestamp", "events", ["timestamp"])
    op.create_index(
        "ix_events_user", "events", ["user_id", "timestamp", "item_id", "type", "natural_key"], unique=True
    )
    has_id = sa.text("id IS NOT NULL")
    op.create_index(
        "ix_events_id", "events", ["id"], unique=True, sqlite_where=has_id, postgresql_where=has_id
    )
    op.create_table(
        "event_types",
        sa.Column("type", _ID, nullable=False),
        sa.Column("meaning", sa.Text, nullable=False, server_default="interest"),
        sa.Column("public", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.PrimaryKeyConstraint("type", name="pk_event_types"),
    )
    op.create_table(
        "event_totals",
        sa.Column("type", _ID, nullable=False),
        sa.Column("slot", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("added", sa.BigInteger, nullable=False),
        sa.Column("removed", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("type", "slot", name="pk_event_totals"),
    )
    op.create_table(
        "user_merges",
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("into_id", _ID, nullable=False),
        sa.PrimaryKeyConstraint("user_id", name="pk_user_merges"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_user_merges_into_id", "user_merges", ["into_id"])
