"""Imports' numbers, the import that added an event, items' sources, and feeds."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("events", sa.Column("import_id", sa.Integer))
    op.add_column("items", sa.Column("withdrawn", sa.Boolean, nullable=False, server_default=sa.false()))
    for column in (
        sa.Column("number", sa.Integer),
        sa.Column("name", sa.Text),
        sa.Column("job_id", _ID),
        sa.Column("source", _ID),
        sa.Column("mirrors", sa.Boolean),
        sa.Column("ends_line", sa.Boolean),
        sa.Column("after_arrival", sa.BigInteger),
        sa.Column("undone_at", sa.BigInteger),
    ):
        op.add_column("imports", column)
    op.execute("""
        UPDATE imports SET number = numbered.number FROM (
            SELECT id, row_number() OVER (ORDER BY id) AS number FROM imports
            WHERE status IN ('merging', 'succeeded')
        ) AS numbered WHERE imports.id = numbered.id
    """)
    op.create_table(
        "item_sources",
        sa.Column("item_id", _ID, nullable=False),
        sa.Column("source", _ID, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("item_id", "source", name="pk_item_sources"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "feeds",
        sa.Column("name", _ID, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("every", sa.BigInteger, nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("due_at", sa.BigInteger, nullable=False),
        sa.Column("job_id", _ID),
        sa.Column("earlier_job_id", _ID),
        sa.PrimaryKeyConstraint("name", name="pk_feeds"),
    )
