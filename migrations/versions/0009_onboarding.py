"""A questionnaire's steps, picks and interests, their copies for its user, and totals by step."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("questionnaires", sa.Column("flow", sa.JSON))
    op.add_column("questionnaires", sa.Column("stages", sa.Text))
    op.create_table(
        "questionnaire_stage_totals",
        sa.Column("stages", sa.Text, nullable=False),
        sa.Column("finished", sa.Boolean, nullable=False),
        sa.Column("started", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("stages", "finished", name="pk_questionnaire_stage_totals"),
    )
    op.create_table(
        "user_picks",
        sa.Column("user_id", _ID, nullable=False),
        sa.Column("questionnaire_id", _ID, nullable=False),
        sa.Column("picks", sa.JSON, nullable=False),
        sa.Column("interests", sa.JSON, nullable=False),
        sa.Column("timestamp", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "questionnaire_id", name="pk_user_picks"),
    )
