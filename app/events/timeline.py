"""A user's events as clients read them: oldest first, and ties in the order of arrival."""

from typing import Any

import sqlalchemy as sa

from app.core.values import from_microseconds
from app.events.merges import resolve_user
from app.events.schemas import Event, EventPage, EventsQuery
from app.events.tables import events

_SELECT = sa.select(
    events.c.item_id.label("item"), *events.c["type", "timestamp", "value", "id", "recommendation"]
)
_ORDER = events.c["timestamp", "arrival"]


def read_page(connection: sa.Connection, page: EventsQuery) -> EventPage:
    found = _read(connection, page.user, _SELECT.order_by(*_ORDER).offset(page.offset).limit(page.n + 1))
    return EventPage(
        events=found[: page.n], next_offset=page.offset + page.n if len(found) > page.n else None
    )


def read_newest(connection: sa.Connection, user: str, n: int) -> list[Event]:
    return _read(connection, user, _SELECT.order_by(*(column.desc() for column in _ORDER)).limit(n))[::-1]


def _read(connection: sa.Connection, user: str, query: sa.Select[*tuple[Any, ...]]) -> list[Event]:
    rows = connection.execute(query.where(events.c.user_id == resolve_user(connection, user))).mappings()
    return [Event.model_validate({**row, "timestamp": from_microseconds(row["timestamp"])}) for row in rows]
