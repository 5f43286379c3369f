"""The schedule, workers' signs of life, and the counts behind the admin's figures."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("state", sa.Column("previous_version", sa.Integer))
    op.add_column("state", sa.Column("context_revision", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("model_versions", sa.Column("data_revision", sa.BigInteger))
    op.create_index("ix_jobs_created_at", "jobs", ["created_at"])
    op.create_table(
        "workers",
        sa.Column("id", ID),
        sa.Column("seen_at", sa.BigInteger, nullable=False),
        sa.Column("retrain_every", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
    op.create_table(
        "schedule",
        sa.Column("id", sa.Integer, autoincrement=False),
        sa.Column("pause_reason", sa.Text),
        sa.Column("queued_at", sa.BigInteger),
        sa.Column("job_id", ID),
        sa.Column("declined_revision", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_schedule"),
    )
    op.execute("INSERT INTO schedule (id) VALUES (1)")
    op.create_table(
        "census",
        sa.Column("id", sa.Integer, autoincrement=False),
        sa.Column("users", sa.BigInteger, nullable=False),
        sa.Column("ratings", sa.BigInteger, nullable=False),
        sa.Column("ratings_revision", sa.BigInteger),
        sa.Column("due_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_census"),
    )
    op.execute("INSERT INTO census (id, users, ratings, due_at) VALUES (1, 0, 0, 0)")
    _count_answers()


def _count_answers() -> None:
    conditions = {"answer_count": "true", "asked_count": "asked", "dont_know_count": "rating IS NULL"}
    for name, condition in conditions.items():
        op.add_column("questionnaires", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
        op.execute(
            f"UPDATE questionnaires SET {name} = (SELECT count(*) FROM questionnaire_answers "
            f"WHERE questionnaire_id = questionnaires.id AND {condition})"
        )
    op.create_table(
        "questionnaire_tallies",
        sa.Column("day", sa.Integer),
        sa.Column("answers", sa.Integer),
        sa.Column("finished", sa.Boolean),
        sa.Column("linked", sa.Boolean),
        sa.Column("started", sa.BigInteger, nullable=False),
        sa.Column("asked", sa.BigInteger, nullable=False),
        sa.Column("dont_know", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("day", "answers", "finished", "linked", name="pk_questionnaire_tallies"),
    )
