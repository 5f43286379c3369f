"""A version's trial, for the quality gate; and stored weights under the names that the API shows."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_NAMES = {
    "exposure": "knows",
    "liking": "likes",
    "neighbours": "closeness",
    "embedding": "affinity",
    "categories": "kinship",
}


def upgrade() -> None:
    op.create_table(
        "trial_chunks",
        sa.Column(
            "version",
            sa.Integer,
            sa.ForeignKey("model_versions.version", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    versions, connection = (
        sa.table("model_versions", sa.column("version"), sa.column("record", sa.JSON)),
        op.get_bind(),
    )
    for version, record in connection.execute(versions.select()).all():
        if blend := record.get("blend"):
            record["blend"] = {_NAMES.get(name, name): weight for name, weight in blend.items()}
            connection.execute(versions.update().where(versions.c.version == version).values(record=record))
