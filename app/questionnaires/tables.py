"""One row for each questionnaire, and one for each of its answers. Times are microseconds since 1970."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

questionnaires = sa.Table(
    "questionnaires",
    metadata,
    sa.Column("id", IdText, primary_key=True),
    sa.Column("token_hash", IdText, nullable=False),
    sa.Column("expires_at", sa.BigInteger, nullable=False),
    sa.Column("user_id", IdText),
    # Its user was merged into another since the token was made, so the token must learn nothing of them.
    sa.Column("token_is_merged", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("filters", sa.JSON, nullable=False),
    sa.Column("max_questions", sa.Integer, nullable=False),
    sa.Column("question", IdText),  # the pending one; null in other steps and when done
    sa.Column("question_score", sa.Double, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("answered_at", sa.BigInteger),
    sa.Column("done_at", sa.BigInteger),
    sa.Column("linked_at", sa.BigInteger),
    # Copies, so that the onboarding figures need not read every answer.
    sa.Column("answer_count", sa.Integer, nullable=False, server_default="0"),
    sa.Column("asked_count", sa.Integer, nullable=False, server_default="0"),
    sa.Column("dont_know_count", sa.Integer, nullable=False, server_default="0"),
    sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"),  # rises with every change
    sa.Column("flow", sa.JSON(none_as_null=True)),  # steps, picks and interests; null if it has none
    sa.Column("stages", sa.Text),  # for the funnel: those that it has reached, joined by commas
    sa.Column("traits", sa.JSON(none_as_null=True)),  # those that it was started with
    sa.Index("ix_questionnaires_token_hash", "token_hash", unique=True),
    sa.Index("ix_questionnaires_user_id_expires_at", "user_id", "expires_at"),
)

answers = sa.Table(
    "questionnaire_answers",
    metadata,
    sa.Column(
        "questionnaire_id", IdText, sa.ForeignKey(questionnaires.c.id, ondelete="CASCADE"), primary_key=True
    ),
    sa.Column("item_id", IdText, primary_key=True),
    sa.Column("rating", sa.Double),  # null is "don't know it"
    sa.Column("asked", sa.Boolean, nullable=False),
    sa.Column("answered_at", sa.BigInteger, nullable=False),
    # What an undo brings back: the question then pending, and the linked user's earlier rating.
    sa.Column("question", IdText),
    sa.Column("question_score", sa.Double, nullable=False),
    sa.Column("replaced_rating", sa.Double),
    sa.Column("replaced_timestamp", sa.BigInteger),
    sa.Column("replaced_source", sa.Text),
    sqlite_with_rowid=False,
)

# What is left of questionnaires that are gone: counts, which name no user and no item.
deleted_totals = sa.Table(
    "questionnaire_tallies",
    metadata,
    sa.Column("day", sa.Integer, primary_key=True),  # of their start, in days since 1970
    sa.Column("answers", sa.Integer, primary_key=True),
    sa.Column("finished", sa.Boolean, primary_key=True),
    sa.Column("linked", sa.Boolean, primary_key=True),
    sa.Column("started", sa.BigInteger, nullable=False),
    sa.Column("asked", sa.BigInteger, nullable=False),
    sa.Column("dont_know", sa.BigInteger, nullable=False),
)

deleted_stage_totals = sa.Table(
    "questionnaire_stage_totals",
    metadata,
    sa.Column("stages", sa.Text, primary_key=True),
    sa.Column("finished", sa.Boolean, primary_key=True),
    sa.Column("started", sa.BigInteger, nullable=False),
)
