"""Each rating's source, a revision for each questionnaire, and a scale that waits for its check."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

# A linked answer's copy bears the answer's rating and time.
_MARK_ASKED = """
    UPDATE ratings SET source = 'asked' WHERE (user_id, item_id, rating, timestamp) IN (
        SELECT user_id, item_id, rating, questionnaire_answers.answered_at
        FROM questionnaire_answers JOIN questionnaires ON id = questionnaire_id
        WHERE asked AND user_id IS NOT NULL
    )
"""


def upgrade() -> None:
    op.add_column("ratings", sa.Column("source", sa.Text))
    op.execute(_MARK_ASKED)
    op.add_column("questionnaire_answers", sa.Column("replaced_source", sa.Text))
    op.add_column("questionnaires", sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("state", sa.Column("proposed_scale", sa.Text))
