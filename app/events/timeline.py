"""A user's events as clients read them: oldest first, and ties in the order of arrival."""

from typing import Any

import sqlalchemy as sa

from app.core.values import from_microseconds
from app.events.by_user import history, read_history
from app.events.merges import resolve_user
from app.events.schemas import Event, EventPage, EventsQuery

_COLUMNS = ("item_id", "type", "timestamp", "value", "id", "recommendation", "order_id")


def read_page(connection: sa.Connection, page: EventsQuery) -> EventPage:
    found = _read(connection, page.user, history(*_COLUMNS).offset(page.offset).limit(page.n + 1))
    return EventPage(
        events=found[: page.n], next_offset=page.offset + page.n if len(found) > page.n else None
    )


def read_newest(connection: sa.Connection, user: str, n: int) -> list[Event]:
    return _read(connection, user, history(*_COLUMNS, newest_first=True).limit(n))[::-1]


def _read(connection: sa.Connection, user: str, query: sa.Select[*tuple[Any, ...]]) -> list[Event]:
    rows = read_history(connection, query, resolve_user(connection, user))
    return [
        Event(
            item=item,
            type=name,
            timestamp=from_microseconds(time),
            value=value,
            id=own,
            recommendation=shown,
            order=order,
        )
        for item, name, time, value, own, shown, order in rows
    ]
