"""Items as a server holds them."""

import json
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Text, cast, select

from app.catalog.tables import items
from app.core.runtime import freeze_survivors

_RECORDS_AT_ONCE = 2_000


class ItemRecord(NamedTuple):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: tuple[str, ...]
    listed: bool  # neither hidden nor deleted


def read_records(connection: Connection, after_revision: int) -> list[ItemRecord]:
    row = items.c
    as_text = cast(row.categories, Text)
    query = select(row.id, row.title, row.subtitle, row.url, row.image_url, row.hidden, row.deleted, as_text)
    query = query.where(row.revision > after_revision)
    parse = cache(lambda text: tuple(json.loads(text)))  # items with the same categories share them
    records: list[ItemRecord] = []
    for rows in connection.execute(query.execution_options(yield_per=_RECORDS_AT_ONCE)).partitions():
        records += [
            ItemRecord(item, title, subtitle, url, image_url, parse(categories), not (hidden or deleted))
            for item, title, subtitle, url, image_url, hidden, deleted, categories in rows
        ]
        if len(rows) == _RECORDS_AT_ONCE:
            # Or each full collection of garbage would visit every record, while all requests wait.
            freeze_survivors()
    return records
