"""The items, their vectors and synonyms. A deleted item keeps its row, or ratings would bring it back."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

HAS_GROUP = sa.text('"group" IS NOT NULL')

items = sa.Table(
    "items",
    metadata,
    sa.Column("id", IdText, primary_key=True),
    sa.Column("title", sa.Text),
    sa.Column("subtitle", sa.Text),
    sa.Column("url", sa.Text),
    sa.Column("image_url", sa.Text),
    sa.Column("categories", sa.JSON, nullable=False, server_default="[]"),
    sa.Column("hidden", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("deleted", sa.Boolean, nullable=False, server_default=sa.false()),
    # The catalogue's revision when the row last changed, so that a process can fetch only what is new.
    sa.Column("revision", sa.BigInteger, nullable=False, index=True),
    sa.Column("description", sa.Text),
    sa.Column("attributes", sa.JSON, nullable=False, server_default="{}"),
    # The revision when its text (`texts.text_of`) last changed. A change of stock leaves this alone.
    sa.Column("text_revision", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("group", IdText),
    sa.Column("series", IdText),
    sa.Column("volume", sa.Double),
    # Deleted only because the import that named it was undone. Whatever names it again brings it back.
    sa.Column("withdrawn", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index("ix_items_group", "group", sqlite_where=HAS_GROUP, postgresql_where=HAS_GROUP),
)

synonyms = sa.Table(
    "synonyms",
    metadata,
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("words", sa.JSON, nullable=False),
)

# What a sentence-embedding model made of each item's text.
item_vectors = sa.Table(
    "item_vectors",
    metadata,
    sa.Column("item_id", IdText, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("text_revision", sa.BigInteger, nullable=False),  # the item's, when it was read
    sa.Column("vector", sa.LargeBinary, nullable=False),  # little-endian float16; empty if it has no text
)
