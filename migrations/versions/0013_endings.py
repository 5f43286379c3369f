"""Events' ids per user, item and type; deleted ratings; tokens' budgets; links that can end."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    has_id = sa.text("id IS NOT NULL")
    op.drop_index("ix_events_id", "events")
    if op.get_bind().dialect.name == "sqlite":
        key = ["id", "user_id", "type", "item_id"]
        op.create_index("ix_events_id", "events", key, unique=True, sqlite_where=has_id)
    else:
        op.execute(
            "CREATE UNIQUE INDEX ix_events_id_digest ON events (id, user_id, type, md5(item_id)) "
            "WHERE id IS NOT NULL"
        )

    op.create_table(
        "rating_deletions",
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("item_id", _ID, nullable=False),
        sa.Column("timestamp", sa.BigInteger, nullable=False),
        sa.Column("written_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "item_id", name="pk_rating_deletions"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_rating_deletions_written_at", "rating_deletions", ["written_at"])

    for name in ("day", "events"):
        op.add_column("visitor_tokens", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    op.add_column(
        "questionnaires", sa.Column("token_is_merged", sa.Boolean, nullable=False, server_default=sa.false())
    )

    # Nothing says when a link was last used, so none ends early for lack of that.
    op.add_column("user_merges", sa.Column("used_at", sa.BigInteger, nullable=False, server_default="0"))
    op.execute(f"UPDATE user_merges SET used_at = {time.time_ns() // 1_000}")
    op.create_index("ix_user_merges_used_at", "user_merges", ["used_at"])

    op.drop_index("ix_list_responses_user", "list_responses")
    op.create_index(
        "ix_list_responses_user", "list_responses", ["user_id", "item_id", "timestamp", "arrival"]
    )
    op.add_column(
        "early_responses", sa.Column("is_ready", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.execute("UPDATE early_responses SET is_ready = true WHERE list_id IN (SELECT id FROM served_lists)")
    op.create_index("ix_early_responses_ready", "early_responses", ["is_ready", "list_id"])
