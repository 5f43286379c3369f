"""An item's text, by which it is compared with others before anyone has rated it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from app.catalog.tables import items
from app.catalog.times import read_time
from app.core.values import batches
from models.data.texts import ItemText

TEXT_FIELDS = ("title", "subtitle", "description", "categories", "attributes")
HAS_TEXT = sa.or_(
    *(items.c[name].is_not(None) for name in ("title", "subtitle", "description")),
    sa.cast(items.c.categories, sa.Text) != "[]",
    sa.cast(items.c.attributes, sa.Text) != "{}",
)

_LONGEST_LABEL, _LONGEST_DESCRIPTION = 100, 4_000
_CODE = re.compile(r"[\W\d_TZXxEe]*")


def text_of(fields: Mapping[Any, Any]) -> ItemText:
    """An item's text, from its fields.

    Short text attributes count by their values alone, so an author may be a subtitle or an attribute.
    """
    labels = [fields["subtitle"]] if fields["subtitle"] else []
    for _, value in sorted(fields["attributes"].items()):
        members = value if isinstance(value, list) else [value] if isinstance(value, str) else []
        labels += filter(_is_label, members)
    title = fields["title"] or ""
    own = tuple(each for each in dict.fromkeys(labels) if each not in title)
    return ItemText(
        title, own, tuple(fields["categories"]), (fields["description"] or "")[:_LONGEST_DESCRIPTION]
    )


def is_link_or_time(text: str) -> bool:
    """Such an attribute's value has no words to compare or to search."""
    return "://" in text or read_time(text) is not None


def _is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and not _CODE.fullmatch(text) and not is_link_or_time(text)


def read_texts(connection: sa.Connection, ids: Sequence[str]) -> Iterator[tuple[str, ItemText]]:
    """Yield each item with its text, leaving out those that have none."""
    for some in batches(ids):
        query = sa.select(items.c.id, *items.c[TEXT_FIELDS]).where(items.c.id.in_(some))
        for row in connection.execute(query).mappings().all():
            if any(text := text_of(row)):
                yield row["id"], text
