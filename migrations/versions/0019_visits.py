"""Users' traits, what rotating placements have shown them, and the audiences that jobs found."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("questionnaires", sa.Column("traits", sa.JSON(none_as_null=True)))
    op.create_table(
        "user_traits",
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("traits", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("user_id", name="pk_user_traits"),
    )
    op.create_table(
        "impressions",
        sa.Column("list_id", _ID, nullable=False),
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("placement", _ID, nullable=False),
        sa.Column("visit", _ID, nullable=False),
        sa.Column("item_ids", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("list_id", name="pk_impressions"),
    )
    op.create_index("ix_impressions_user", "impressions", ["user_id", "placement", "list_id"])
    op.create_table(
        "audience_members",
        sa.Column("job_id", _ID, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("job_id", "position", name="pk_audience_members"),
    )
    op.create_index("ix_audience_members_user_id", "audience_members", ["user_id"])
