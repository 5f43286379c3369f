"""Uploaded files and their rejects."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "import_files",
        sa.Column("id", ID),
        sa.Column("job_id", ID),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_import_files"),
    )
    op.create_table(
        "import_file_chunks",
        sa.Column("file_id", ID),
        sa.Column("position", sa.Integer),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("file_id", "position", name="pk_import_file_chunks"),
        sa.ForeignKeyConstraint(
            ["file_id"], ["import_files.id"], name="fk_import_file_chunks_file_id", ondelete="CASCADE"
        ),
    )
