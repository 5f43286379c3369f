"""The users of each job's audience. They go with the job, or when they are erased."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

audience_members = sa.Table(
    "audience_members",
    metadata,
    sa.Column("job_id", IdText, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("user_id", IdText, nullable=False, index=True),  # never a merged id
    sa.Column("score", sa.Double, nullable=False),
)
