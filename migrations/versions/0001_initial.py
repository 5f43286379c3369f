"""State, ratings, items, jobs and model versions."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    state = op.create_table(
        "state",
        sa.Column("id", sa.Integer, autoincrement=False),
        sa.Column("scale_min", sa.Double),
        sa.Column("scale_max", sa.Double),
        sa.Column("scale_step", sa.Double),
        sa.Column("active_version", sa.Integer),
        sa.Column("activations", sa.BigInteger, nullable=False),
        sa.Column("catalog_revision", sa.BigInteger, nullable=False),
        sa.Column("ratings_revision", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_state"),
    )
    op.bulk_insert(state, [{"id": 1, "activations": 0, "catalog_revision": 0, "ratings_revision": 0}])

    op.create_table(
        "ratings",
        sa.Column("user_id", ID),
        sa.Column("item_id", ID),
        sa.Column("rating", sa.Double, nullable=False),
        sa.Column("timestamp", sa.BigInteger),
        sa.PrimaryKeyConstraint("user_id", "item_id", name="pk_ratings"),
        sqlite_with_rowid=False,
    )

    op.create_table(
        "items",
        sa.Column("id", ID),
        sa.Column("title", sa.Text),
        sa.Column("subtitle", sa.Text),
        sa.Column("url", sa.Text),
        sa.Column("image_url", sa.Text),
        sa.Column("categories", sa.JSON, nullable=False, server_default="[]"),
        sa.Column("search_text", sa.Text, nullable=False, server_default=""),
        sa.Column("hidden", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("deleted", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_items"),
    )
    op.create_index("ix_items_revision", "items", ["revision"])

    op.create_table(
        "jobs",
        sa.Column("id", ID),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("result", sa.JSON),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("lapses", sa.Integer, nullable=False),
        sa.Column("lease_expires_at", sa.BigInteger),
        sa.Column("error_code", sa.Text),
        sa.Column("error_detail", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("finished_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
    )
    op.create_index("ix_jobs_status", "jobs", ["status"])

    op.create_table(
        "model_versions",
        sa.Column("version", sa.Integer),
        sa.Column("record", sa.JSON, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("version", name="pk_model_versions"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "model_chunks",
        sa.Column("version", sa.Integer),
        sa.Column("position", sa.Integer),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("version", "position", name="pk_model_chunks"),
        sa.ForeignKeyConstraint(
            ["version"], ["model_versions.version"], name="fk_model_chunks_version", ondelete="CASCADE"
        ),
    )
