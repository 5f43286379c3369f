"""Items' descriptions and attributes, and the vectors of their texts."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("items", sa.Column("description", sa.Text))
    op.add_column("items", sa.Column("attributes", sa.JSON, nullable=False, server_default="{}"))
    op.add_column("items", sa.Column("text_revision", sa.BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "item_vectors",
        sa.Column("item_id", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("text_revision", sa.BigInteger, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("item_id", name="pk_item_vectors"),
    )
