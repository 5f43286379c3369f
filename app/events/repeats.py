"""Finding the stored event that another one repeats.

An event with an id repeats one with that id, user, item and type. One without repeats any event with its
user, item, type and time. On PostgreSQL each lookup takes the next entry of an index and then sees whether it
is the wanted one. With stale statistics, the planner would search all events of that time instead.
"""

import json
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, TypeVar

import sqlalchemy as sa

from app.core.values import batches
from app.events.lookups import ask_each
from app.events.tables import events

NaturalKey = tuple[str, str, str, int | None]  # a user, an item, a type and a timestamp
IdKey = tuple[str, str, str, str]  # a user, an item, a type and an id

_Key = TypeVar("_Key", IdKey, NaturalKey)

_HAS_ID = "SELECT 1 FROM events WHERE id = member.value LIMIT 1"
_POSTGRES = """
    SELECT place - 1, next.arrival
    FROM jsonb_array_elements(CAST(:keys AS jsonb)) WITH ORDINALITY AS wanted (key, place),
    LATERAL (SELECT * FROM events WHERE {0} AND ({1}) >= ({2}) ORDER BY {1}{3} LIMIT 1) AS next
    WHERE ({1}) = ({2}) AND {4}
"""
_SQLITE = """
    SELECT wanted.key, arrival FROM json_each(:keys) AS wanted CROSS JOIN events INDEXED BY {}
    WHERE user_id = json_extract(wanted.value, '$[0]') AND item_id = json_extract(wanted.value, '$[1]')
    AND events.type = json_extract(wanted.value, '$[2]') AND {} = json_extract(wanted.value, '$[3]') AND {}
"""
_BY_ID = {
    "postgresql": _POSTGRES.format(
        "id IS NOT NULL",
        "id, user_id, type, md5(item_id)",
        "key ->> 3, key ->> 0, key ->> 2, md5(key ->> 1)",
        "",
        "true",
    ),
    "sqlite": _SQLITE.format("ix_events_id", "events.id", "events.id IS NOT NULL"),
}
_WITHOUT_ID, _BY_TIME = (
    {
        "postgresql": _POSTGRES.format(
            "true",
            "user_id, timestamp, item_id, type",
            "key ->> 0, (key ->> 3)::bigint, key ->> 1, key ->> 2",
            ", natural_key",
            condition,
        ),
        "sqlite": _SQLITE.format("ix_events_user", "timestamp", condition),
    }
    for condition in ("natural_key", "true")
)
_FEW_KEYS = 200
_HAS_EVENTS_BETWEEN = """
    SELECT 1 FROM (
        SELECT user_id, timestamp FROM events WHERE (user_id, timestamp) >= (member.value, :first)
        ORDER BY user_id, timestamp LIMIT 1
    ) AS next WHERE next.user_id = member.value AND next.timestamp <= :last
"""
_STORED_KEYS = {
    "postgresql": """
        SELECT place - 1
        FROM jsonb_array_elements(CAST(:keys AS jsonb)) WITH ORDINALITY AS wanted (key, place),
        LATERAL (
            SELECT user_id, timestamp, item_id, type FROM events
            WHERE (user_id, timestamp, item_id, type)
                >= (key ->> 0, (key ->> 3)::bigint, key ->> 1, key ->> 2)
            ORDER BY user_id, timestamp, item_id, type LIMIT 1
        ) AS next
        WHERE (user_id, timestamp, item_id, type) = (key ->> 0, (key ->> 3)::bigint, key ->> 1, key ->> 2)
    """,
    "sqlite": """
        SELECT wanted.key FROM json_each(:keys) AS wanted WHERE EXISTS (
            SELECT 1 FROM events INDEXED BY ix_events_user
            WHERE user_id = json_extract(wanted.value, '$[0]')
            AND item_id = json_extract(wanted.value, '$[1]')
            AND type = json_extract(wanted.value, '$[2]')
            AND timestamp = json_extract(wanted.value, '$[3]')
        )
    """,
}


def ids_in_use(connection: sa.Connection, ids: Iterable[str]) -> set[str]:
    """The ids that any stored event has."""
    return set(ask_each(connection, set(ids), _HAS_ID))


def stored_ids(connection: sa.Connection, keys: Sequence[IdKey]) -> set[IdKey]:
    used = ids_in_use(connection, (key[3] for key in keys))  # which rules out nearly all new events at once
    return set(_arrivals(connection, _BY_ID, [key for key in keys if key[3] in used]))


def active_between(connection: sa.Connection, users: Iterable[str], first: int, last: int) -> set[str]:
    """Those of the users who have an event in this time."""
    return set(ask_each(connection, users, _HAS_EVENTS_BETWEEN, first=first, last=last))


def stored_keys(connection: sa.Connection, keys: list[NaturalKey]) -> set[NaturalKey]:
    """The keys that a stored event has. All must have a timestamp."""
    if len(keys) > _FEW_KEYS:  # one look for each user rules out nearly all of a new file
        times: list[Any] = list(map(itemgetter(3), keys))
        active = active_between(connection, sorted(set(map(itemgetter(0), keys))), min(times), max(times))
        keys = [key for key in keys if key[0] in active]
    if not keys:
        return set()
    query = sa.text(_STORED_KEYS[connection.dialect.name])
    return {
        keys[place] for place in connection.scalars(query, {"keys": json.dumps(keys, ensure_ascii=False)})
    }


def stored_without_id(connection: sa.Connection, keys: Sequence[NaturalKey]) -> dict[NaturalKey, int]:
    """The arrivals of the events that have one of these keys and no id."""
    return _arrivals(connection, _WITHOUT_ID, keys)


def keep_from_undo(
    connection: sa.Connection, repeats: Sequence[tuple[str, str, str, int | None, str | None]]
) -> None:
    """Unmark the imported events that these repeat: they were sent too, so an undo must leave them."""
    by_id = _arrivals(
        connection, _BY_ID, [(user, item, name, own) for user, item, name, _, own in repeats if own]
    )
    by_time = _arrivals(connection, _BY_TIME, [each[:4] for each in repeats if not each[4]])
    for some in batches([*by_id.values(), *by_time.values()]):
        marked = sa.select(events.c.arrival).where(
            events.c.arrival.in_(some), events.c.import_id.is_not(None)
        )
        free = marked.with_for_update(skip_locked=True).correlate(None)  # or two writers could deadlock
        connection.execute(events.update().where(events.c.arrival.in_(free)).values(import_id=None))


def _arrivals(connection: sa.Connection, query: dict[str, str], keys: Sequence[_Key]) -> dict[_Key, int]:
    if not keys:
        return {}
    wanted = {"keys": json.dumps(keys, ensure_ascii=False)}
    return {
        keys[at]: found for at, found in connection.execute(sa.text(query[connection.dialect.name]), wanted)
    }
