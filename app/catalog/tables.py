"""One row for each item. A deleted item keeps its row, so that old ratings cannot bring it back."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

items = sa.Table(
    "items",
    metadata,
    sa.Column("id", IdText, primary_key=True),
    sa.Column("title", sa.Text),
    sa.Column("subtitle", sa.Text),
    sa.Column("url", sa.Text),
    sa.Column("image_url", sa.Text),
    sa.Column("categories", sa.JSON, nullable=False, server_default="[]"),
    sa.Column("search_text", sa.Text, nullable=False, server_default=""),
    sa.Column("hidden", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("deleted", sa.Boolean, nullable=False, server_default=sa.false()),
    # The catalogue's revision when the row last changed, so that a process can fetch only what is new.
    sa.Column("revision", sa.BigInteger, nullable=False, index=True),
    # With `search_text`, these are made by `search.search_columns`.
    sa.Column("search_id", sa.Text, nullable=False, server_default=""),
    sa.Column("search_title", IdText, index=True),
)
