"""Items' groups and series, events' orders, and the roles of their types."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

_ROLES = dict.fromkeys(("purchase", "order", "transaction", "buy"), "purchase")
_ROLES |= dict.fromkeys(("return", "refund"), "return")


def upgrade() -> None:
    id_text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.add_column("items", sa.Column("group", id_text))
    op.add_column("items", sa.Column("series", id_text))
    op.add_column("items", sa.Column("volume", sa.Double))
    has_group = sa.text('"group" IS NOT NULL')
    op.create_index("ix_items_group", "items", ["group"], sqlite_where=has_group, postgresql_where=has_group)
    op.add_column("events", sa.Column("order_id", id_text))
    op.add_column("event_types", sa.Column("role", sa.Text))
    types, connection = sa.table("event_types", sa.column("type"), sa.column("role")), op.get_bind()
    for name in connection.scalars(sa.select(types.c.type)).all():
        if role := _ROLES.get(name.casefold()):
            connection.execute(types.update().where(types.c.type == name).values(role=role))
