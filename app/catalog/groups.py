"""Groups in the database. Whatever counts by product goes by a key: the group's, or else the item's id."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from app.catalog.tables import HAS_GROUP, items
from app.core.values import batches

GROUP_MARK = "\x1f"  # before a group's name; no id can hold it


def product_key(item: str, group: str | None) -> str:
    return item if group is None else GROUP_MARK + group


def product_of(item: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
    """`product_key` in SQL, for each row of an outer query."""
    own = items.alias()
    key = sa.select(sa.literal_column(f"'{GROUP_MARK}'", sa.Text) + own.c.group).where(own.c.id == item)
    return sa.func.coalesce(key.correlate_except(own).scalar_subquery(), item)


def products_of(connection: sa.Connection, ids: Collection[str]) -> dict[str, str]:
    """The product key of each of these items that has a group."""
    query = sa.select(items.c.id, items.c.group).where(HAS_GROUP)
    return {
        item: product_key(item, group)
        for some in (batches(list(ids)) if ids and has_groups(connection) else ())
        for item, group in connection.execute(query.where(items.c.id.in_(some)))
    }


def read_leads(connection: sa.Connection) -> dict[str, str]:
    """For each member of a group, the one whose text describes the product: with a title, and visible."""
    row, leads = items.c, dict[str, str]()
    members = sa.select(row.id, row.group).where(HAS_GROUP).order_by(row.title.is_(None), row.hidden, row.id)
    return {item: leads.setdefault(group, item) for item, group in connection.execute(members)}


def has_groups(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(items.c.group).where(HAS_GROUP).limit(1)) is not None
