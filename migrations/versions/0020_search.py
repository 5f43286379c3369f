"""Synonyms, and searches that found nothing. Servers index words in memory, so those columns go."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.drop_index("ix_items_search_title", "items")
    for column in ("search_text", "search_id", "search_title"):
        op.drop_column("items", column)
    op.add_column("state", sa.Column("synonyms_revision", sa.BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "synonyms",
        sa.Column("position", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("words", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("position", name="pk_synonyms"),
    )
    op.create_table(
        "missed_searches",
        sa.Column("list_id", _ID, nullable=False),
        sa.Column("user_id", _ID),
        sa.Column("query", _ID, nullable=False),
        sa.Column("found_part", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("list_id", name="pk_missed_searches"),
    )
    op.create_index("ix_missed_searches_user", "missed_searches", ["user_id", "list_id"])
