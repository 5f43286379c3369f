"""Items as a server holds them."""

import json
from functools import cache
from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection, Text, cast, func, null, select

from app.catalog.attributes import CATEGORIES, Value
from app.catalog.tables import items
from app.core.runtime import freeze_survivors

SEARCHED_LENGTH = 500  # of a description or an attribute, in characters
_RECORDS_AT_ONCE = 2_000


class ItemRecord(NamedTuple):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: tuple[str, ...]
    listed: bool  # neither hidden nor deleted
    attributes: str = "{}"  # as JSON, which takes a fraction of a dictionary's memory
    text_revision: int = 0
    group: str | None = None
    series: str | None = None
    volume: float | None = None
    is_deleted: bool = False
    description: str | None = None  # its beginning, and only until search has indexed that

    @property
    def may_have_text(self) -> bool:
        return bool(self.text_revision or self.title or self.subtitle or self.categories)

    @property
    def makes_a_card(self) -> bool:
        return bool(self.title or self.image_url)

    def values(self) -> dict[str, Value]:
        """The attributes, and the categories as one of them."""
        values: dict[str, Value] = {} if self.attributes == "{}" else from_json(self.attributes)
        if self.categories:
            values[CATEGORIES] = list(self.categories)
        return values


Change = tuple[int, ItemRecord | None, ItemRecord]  # a row, and its record before and after


def read_records(connection: Connection, after_revision: int, *, described: bool = False) -> list[ItemRecord]:
    row = items.c
    fields = row["id", "title", "subtitle", "url", "image_url", "hidden", "deleted"]
    as_text = cast(row.categories, Text), cast(row.attributes, Text)
    query = select(*fields, *as_text, *row["text_revision", "group", "series", "volume"])
    description = func.substr(row.description, 1, SEARCHED_LENGTH) if described else null()
    query = query.add_columns(row.deleted.label("is_deleted"), description)
    query = query.where(row.revision > after_revision)
    parse = cache(lambda text: tuple(json.loads(text)))  # items with the same categories share them
    records: list[ItemRecord] = []
    for rows in connection.execute(query.execution_options(yield_per=_RECORDS_AT_ONCE)).partitions():
        records += [
            ItemRecord(
                item, title, subtitle, url, image_url, parse(categories), not (hidden or deleted), *rest
            )
            for item, title, subtitle, url, image_url, hidden, deleted, categories, *rest in rows
        ]
        if len(rows) == _RECORDS_AT_ONCE:
            # Or each full collection of garbage would visit every record, while all requests wait.
            freeze_survivors()
    return records
