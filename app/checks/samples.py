"""The parts of a store that the checks look at. Each is the end of an index, so its size sets its cost."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import sqlalchemy as sa

from app.catalog.service import IS_BLANK
from app.catalog.tables import items
from app.core.values import batches, now
from app.events.known_types import read_known_types
from app.events.lookups import ask_each
from app.events.tables import events
from app.events.totals import count_by_type
from app.placements.batches import first_id_at, time_of
from app.placements.definitions import list_placements
from app.placements.schemas import Placement
from app.placements.tables import served_lists
from app.serving.records import ItemRecord
from models.data.profile import DAY

EVENTS = 20_000
ITEMS = 20_000
LISTS, LIST_DAYS = 10_000, 7

# An event or a rating gives its item a blank row. Only one that the owner has written to is in the catalogue.
_IS_DESCRIBED = ~IS_BLANK


class Event(NamedTuple):
    user: str
    item: str
    type: str
    time: int
    list_id: str | None
    import_id: int | None


class ServedList(NamedTuple):
    time: int
    variant: str
    items: list[str]


class Samples:
    """Each is read once, when a check first asks for it."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection, self.now = connection, now()
        self.known_types = read_known_types(connection)

    @cached_property
    def events(self) -> list[Event]:
        """The latest first. Those dated in the future count for nothing yet."""
        return self.events_until(self.now)

    def events_until(
        self, time: int, *conditions: sa.ColumnElement[bool], n: int | None = None
    ) -> list[Event]:
        row = events.c
        query = sa.select(*row["user_id", "item_id", "type", "timestamp", "recommendation", "import_id"])
        query = (
            query.where(row.timestamp <= time, *conditions).order_by(row.timestamp.desc()).limit(n or EVENTS)
        )
        return list(map(Event._make, self.connection.execute(query).all()))

    def newest_of(self, types: Collection[str], since: int) -> Event | None:
        """Beyond the sample, it looks no further back than `since`."""
        found = next((each for each in self.events if each.type in types), None)
        if found or len(self.events) < EVENTS or not any(map(self.counts.get, types)):
            return found
        wanted = events.c.type.in_(types), events.c.timestamp >= since
        return next(iter(self.events_until(self.events[-1].time, *wanted, n=1)), None)

    @cached_property
    def counts(self) -> Mapping[str, int]:
        """Of all events, by type."""
        return count_by_type(self.connection)

    @cached_property
    def heeded(self) -> list[Event]:
        """Those of `events` whose type is not ignored."""
        meanings = self.known_types.meanings
        return [each for each in self.events if meanings.get(each.type) != "ignored"]

    @cached_property
    def sent(self) -> list[Event]:
        """Those of `heeded` that came through the API, and not from a file."""
        return [each for each in self.heeded if each.import_id is None]

    @cached_property
    def catalogue(self) -> list[ItemRecord]:
        """Those of its items that changed last, hidden ones too."""
        return _latest_items(self.connection, _IS_DESCRIBED)

    @cached_property
    def visible(self) -> list[ItemRecord]:
        found = [each for each in self.catalogue if each.listed]
        if len(self.catalogue) < ITEMS or len(found) == ITEMS:
            return found
        return _latest_items(self.connection, _IS_DESCRIBED & ~items.c.hidden)

    @cached_property
    def placements(self) -> list[Placement]:
        return list_placements(self.connection)

    @cached_property
    def lists(self) -> defaultdict[int, list[ServedList]]:
        """By comparison, the latest first."""
        row, found = served_lists.c, defaultdict(list)
        query = sa.select(*row["id", "comparison", "variant", "item_ids"]).order_by(row.id.desc())
        query = query.where(row.id >= first_id_at(self.now - LIST_DAYS * DAY)).limit(LISTS)
        for list_id, comparison, variant, ids in self.connection.execute(query).all():
            found[comparison].append(ServedList(time_of(list_id), variant, ids))
        return found


def in_catalogue(connection: sa.Connection, ids: Collection[str]) -> set[str]:
    """A hidden or deleted item counts, since the owner knows of it."""
    is_named = items.c.id == sa.literal_column("member.value")
    query = sa.select(items.c.revision).where(is_named, _IS_DESCRIBED, ~items.c.withdrawn)
    # Given thousands of ids in an IN, PostgreSQL would scan the table.
    return set(
        ask_each(connection, ids, str(query.compile(connection, compile_kwargs={"literal_binds": True})))
    )


_AS_TEXT = sa.cast(items.c.categories, sa.Text), sa.cast(items.c.attributes, sa.Text)
_RECORDS = sa.select(*items.c["id", "title", "url", "image_url", "hidden", "group"], *_AS_TEXT).where(
    ~items.c.deleted
)


def _latest_items(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[ItemRecord]:
    return _records(connection, _RECORDS.where(which).order_by(items.c.revision.desc()).limit(ITEMS))


def some_items(connection: sa.Connection, which: sa.ColumnElement[bool], n: int) -> list[ItemRecord]:
    return _records(connection, _RECORDS.where(which).limit(n))


def items_named(connection: sa.Connection, ids: Sequence[str]) -> list[ItemRecord]:
    return [each for some in batches(ids) for each in some_items(connection, items.c.id.in_(some), len(some))]


def _records(connection: sa.Connection, query: sa.Executable) -> list[ItemRecord]:
    """With only the fields that the checks and the rules read."""
    parse = cache(lambda text: tuple(json.loads(text)))
    return [
        ItemRecord(item, title, None, url, image, parse(categories), not hidden, attributes, group=group)
        for item, title, url, image, hidden, group, categories, attributes in connection.execute(query).all()
    ]
