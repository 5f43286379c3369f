"""The people of each comparison and the sums of their outcomes; placements' revisions; times of merges."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("placements", sa.Column("revision", sa.Integer, nullable=False, server_default="1"))
    op.add_column("comparison_days", sa.Column("empty", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("user_merges", sa.Column("merged_at", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("list_batches", sa.Column("arrival", sa.BigInteger, nullable=False, server_default="0"))
    for column in (
        sa.Column("goal", _ID),
        sa.Column("measure", sa.Text),
        sa.Column("follow_up_days", sa.Integer),
        sa.Column("currency", sa.Text),
        sa.Column("first_split_at", sa.BigInteger),
        sa.Column("roles", sa.Text),
        sa.Column("recount_from", sa.BigInteger),
        sa.Column("has_expired", sa.Boolean, nullable=False, server_default=sa.false()),
    ):
        op.add_column("comparisons", column)
    placements = sa.table("placements", sa.column("name"), sa.column("definition", sa.JSON))
    comparisons = sa.table("comparisons", sa.column("placement"), sa.column("goal"))
    for name, definition in op.get_bind().execute(placements.select()).all():
        op.execute(
            comparisons.update().filter_by(placement=name).values(goal=definition.get("goal", "click"))
        )
    op.create_table(
        "settled_returns",
        sa.Column("arrival", sa.BigInteger, nullable=False, autoincrement=False),
        sa.PrimaryKeyConstraint("arrival", name="pk_settled_returns"),
    )
    op.create_table(
        "participants",
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("comparison", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("variant", _ID, nullable=False),
        sa.Column("first_list", sa.BigInteger, nullable=False),
        sa.Column("arrival", sa.BigInteger, nullable=False),
        sa.Column("counted_from", sa.BigInteger, nullable=False),
        sa.Column("earlier", sa.Double),
        sa.Column("totals", sa.Text, nullable=False),
        sa.Column("expired", sa.Text, nullable=False),
        sa.Column("is_mixed", sa.Boolean, nullable=False),
        sa.Column("is_judged", sa.Boolean, nullable=False),
        sa.Column("due", sa.BigInteger),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "comparison", name="pk_participants"),
        sqlite_with_rowid=False,
    )
    is_due = sa.text("due IS NOT NULL")
    op.create_index(
        "ix_participants_due", "participants", ["due"], sqlite_where=is_due, postgresql_where=is_due
    )
    op.create_index("ix_participants_order", "participants", ["comparison", "first_list", "user_id"])
    key: list[sa.Column[Any]] = [
        sa.Column("comparison", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("variant", _ID, nullable=False),
        sa.Column("type", _ID, nullable=False),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("is_judged", "reached")),
        *(
            sa.Column(name, sa.Integer, nullable=False, autoincrement=False)
            for name in ("band", "earlier_band")
        ),
    ]
    op.create_table(
        "outcome_cells",
        *key,
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("count", "users")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("y", "yy", "x", "xx", "xy")),
        sa.PrimaryKeyConstraint(*(each.name for each in key), name="pk_outcome_cells"),
    )
