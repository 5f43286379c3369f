"""Model versions, which never change once written, and the schedule's one row."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

model_versions = sa.Table(
    "model_versions",
    metadata,
    sa.Column("version", sa.Integer, primary_key=True),
    # A copy of what the model says about itself, so that listing versions loads none of them.
    sa.Column("record", sa.JSON, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),  # microseconds since 1970, UTC
    sa.Column("data_revision", sa.BigInteger),  # the state's data revision just before the ratings were read
    sqlite_autoincrement=True,  # a number is never used twice
)


def _chunks(name: str) -> sa.Table:
    """A model is stored in chunks, because PostgreSQL cannot return one value of more than about 500 MB."""
    return sa.Table(
        name,
        metadata,
        sa.Column("version", sa.ForeignKey(model_versions.c.version, ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )


model_chunks = _chunks("model_chunks")
# A version's trial has not seen the held-out users, so the gate can compare the next version with it.
trial_chunks = _chunks("trial_chunks")

schedule = sa.Table(
    "schedule",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("pause_reason", sa.Text),  # null unless paused
    sa.Column("queued_at", sa.BigInteger),  # when it last queued a job, and which; see `begin` for 0
    sa.Column("job_id", IdText),
    # The data whose model was refused or rolled back. Training on it again would give the same model.
    sa.Column("declined_revision", sa.BigInteger),
)

# The versions that placements serve, which pruning keeps. Written under the state's lock.
placed_versions = sa.Table(
    "placed_versions",
    metadata,
    sa.Column("placement", IdText, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
)
