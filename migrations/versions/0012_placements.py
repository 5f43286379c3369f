"""Placements, their served lists and sums, and visitors' tokens."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

revision = "0012"
down_revision = "0011"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_BIG = sa.BigInteger()
_INTEGER = sa.Integer()


def upgrade() -> None:
    _create("placements", {"name": _ID}, definition=sa.JSON(), comparison=_INTEGER, updated_at=_BIG)
    _create("placed_versions", {"placement": _ID, "version": _INTEGER})
    op.create_table(
        "comparisons",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("placement", _ID, nullable=False),
        sa.Column("variants", sa.JSON, nullable=False),
        sa.Column("started_at", _BIG, nullable=False),
        sa.Column("ended_at", _BIG),
        sa.PrimaryKeyConstraint("id", name="pk_comparisons"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "list_batches",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("created_at", _BIG, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_list_batches"),
    )
    op.create_table(
        "served_lists",
        sa.Column("id", _ID, nullable=False),
        sa.Column("comparison", sa.Integer, nullable=False),
        sa.Column("variant", _ID, nullable=False),
        sa.Column("user_id", _ID),
        sa.Column("item_ids", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_served_lists"),
    )
    _create("list_responses", {"arrival": _BIG}, list_id=_ID, user_id=_ID, item_id=_ID, timestamp=_BIG)
    _create("early_responses", {"arrival": _BIG}, list_id=_ID)
    _create("crediting", {"id": _INTEGER}, arrival=_BIG)
    op.execute("INSERT INTO crediting (id, arrival) VALUES (1, 0)")
    op.create_table(
        "comparison_users",
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("comparison", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("type", _ID, nullable=False),
        sa.Column("day", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "comparison", "type", name="pk_comparison_users"),
        sqlite_with_rowid=False,
    )
    _create(
        "comparison_days",
        {"comparison": _INTEGER, "day": _INTEGER, "variant": _ID, "type": _ID},
        count=_BIG,
        value=sa.Double(),
        users=_BIG,
        last_users=_BIG,
        anonymous=_BIG,
        dropped=_BIG,
    )
    _create("list_erasures", {"user_hash": _ID}, erased_at=_BIG)
    _create("visitor_tokens", {"token_hash": _ID}, user_id=_ID, expires_at=_BIG)
    op.create_index("ix_list_responses_user", "list_responses", ["user_id", "item_id"])
    for table, column in (
        ("comparisons", "placement"),
        ("served_lists", "user_id"),
        ("list_erasures", "erased_at"),
        ("visitor_tokens", "user_id"),
        ("visitor_tokens", "expires_at"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _create(table: str, key: dict[str, TypeEngine[Any]], **others: TypeEngine[Any]) -> None:
    columns = [sa.Column(*each, nullable=False, autoincrement=False) for each in (key | others).items()]
    op.create_table(table, *columns, sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"))
