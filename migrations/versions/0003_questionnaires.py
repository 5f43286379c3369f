"""Questionnaires, their answers, and users' "don't know" answers."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "questionnaires",
        sa.Column("id", ID),
        sa.Column("token_hash", ID, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
        sa.Column("user_id", ID),
        sa.Column("filters", sa.JSON, nullable=False),
        sa.Column("max_questions", sa.Integer, nullable=False),
        sa.Column("question", ID),
        sa.Column("question_score", sa.Double, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("answered_at", sa.BigInteger),
        sa.Column("done_at", sa.BigInteger),
        sa.Column("linked_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_questionnaires"),
    )
    op.create_index("ix_questionnaires_token_hash", "questionnaires", ["token_hash"], unique=True)
    op.create_index("ix_questionnaires_user_id_expires_at", "questionnaires", ["user_id", "expires_at"])

    op.create_table(
        "questionnaire_answers",
        sa.Column("questionnaire_id", ID),
        sa.Column("item_id", ID),
        sa.Column("rating", sa.Double),
        sa.Column("asked", sa.Boolean, nullable=False),
        sa.Column("answered_at", sa.BigInteger, nullable=False),
        sa.Column("question", ID),
        sa.Column("question_score", sa.Double, nullable=False),
        sa.Column("replaced_rating", sa.Double),
        sa.Column("replaced_timestamp", sa.BigInteger),
        sa.PrimaryKeyConstraint("questionnaire_id", "item_id", name="pk_questionnaire_answers"),
        sa.ForeignKeyConstraint(
            ["questionnaire_id"],
            ["questionnaires.id"],
            name="fk_questionnaire_answers_questionnaire_id",
            ondelete="CASCADE",
        ),
        sqlite_with_rowid=False,
    )

    op.create_table(
        "dont_knows",
        sa.Column("user_id", ID),
        sa.Column("item_id", ID),
        sa.Column("timestamp", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "item_id", name="pk_dont_knows"),
        sqlite_with_rowid=False,
    )
