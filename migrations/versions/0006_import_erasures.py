"""Users who were erased while an import or an upload was waiting."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "import_erasures",
        sa.Column("import_id", sa.Integer),
        sa.Column("user_id", ID),
        sa.PrimaryKeyConstraint("import_id", "user_id", name="pk_import_erasures"),
        sa.ForeignKeyConstraint(
            ["import_id"], ["imports.id"], name="fk_import_erasures_import_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "import_file_erasures",
        sa.Column("file_id", ID),
        sa.Column("user_id", ID),
        sa.PrimaryKeyConstraint("file_id", "user_id", name="pk_import_file_erasures"),
        sa.ForeignKeyConstraint(
            ["file_id"], ["import_files.id"], name="fk_import_file_erasures_file_id", ondelete="CASCADE"
        ),
    )
