"""Attributing events to served lists.

A response is an event that names a list which held its item, and it counts for that list. Any other event
counts for the list of its user's latest response on the same item, within `FOLLOW_UP`.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app.core.database import upsert
from app.core.values import batches, now
from app.events.tables import events
from app.placements.batches import LONGEST_WAIT, day_of, time_of
from app.placements.sums import Key, Sums
from app.placements.tables import early_responses, list_responses, served_lists
from models.data.events import DAY

FOLLOW_UP = 7 * DAY
_READY_AT_ONCE = 5_000


def _follows(response: sa.FromClause) -> sa.ColumnElement[bool]:
    return sa.and_(
        response.c.user_id == events.c.user_id,
        response.c.item_id == events.c.item_id,
        events.c.timestamp.between(response.c.timestamp, response.c.timestamp + FOLLOW_UP),
    )


_KEPT = ("arrival", "user_id", "item_id", "timestamp")
_EVENTS = sa.select(
    *events.c["arrival", "user_id", "item_id", "type", "timestamp", "value", "recommendation"]
)
_READY = sa.select(early_responses.c.arrival).where(
    sa.exists().where(served_lists.c.id == early_responses.c.list_id)
)
_LAST_NAMED = (
    sa.select(list_responses.c.list_id)
    .where(_follows(list_responses))
    .order_by(list_responses.c.timestamp.desc(), list_responses.c.arrival.desc())
    .limit(1)
    .scalar_subquery()
)

_Row = sa.Row[*tuple[Any, ...]]


def has_early_responses(connection: sa.Connection) -> bool:
    return connection.scalar(_READY.limit(1)) is not None


def credit_events(connection: sa.Connection, after: int, last: int, sums: Sums) -> None:
    """Credit the arrivals above `after` up to `last`, and early responses whose lists are now stored."""
    is_due = events.c.arrival.between(after + 1, last)
    ready = connection.scalars(_READY.limit(_READY_AT_ONCE)).all()
    settled = _credit_responses(connection, is_due, ready, sums)
    later = list(connection.execute(_EVENTS.add_columns(_LAST_NAMED).where(is_due, _LAST_NAMED.is_not(None))))
    later += _missed(connection, after, last, ready)
    lists = _read_lists(connection, {each[-1] for each in later})
    for event in later:
        if event.arrival not in settled and event[-1] in lists:
            _credit(sums, event, lists[event[-1]])


def _credit_responses(
    connection: sa.Connection, is_due: sa.ColumnElement[bool], ready: Sequence[int], sums: Sums
) -> set[int]:
    """Return the arrivals of the events that were credited, or that now wait for their list."""
    naming = list(connection.execute(_EVENTS.where(is_due, events.c.recommendation.is_not(None))))
    if ready:
        naming += connection.execute(_EVENTS.where(events.c.arrival.in_(ready)))
        connection.execute(early_responses.delete().where(early_responses.c.arrival.in_(ready)))
    lists = _read_lists(connection, {each.recommendation for each in naming})
    named, early = [], []
    for event in naming:
        if (served := lists.get(event.recommendation)) is None:
            if abs(now() - time_of(event.recommendation)) < LONGEST_WAIT:
                early.append({"arrival": event.arrival, "list_id": event.recommendation})
        elif event.item_id in served.item_ids:
            _credit(sums, event, served)
            named.append({"list_id": served.id, **{name: getattr(event, name) for name in _KEPT}})
    for table, rows in ((list_responses, named), (early_responses, early)):
        if rows:
            connection.execute(upsert(connection, table).on_conflict_do_nothing(), rows)
    return {each["arrival"] for each in (*named, *early)}


def _missed(connection: sa.Connection, after: int, last: int, ready: Sequence[int]) -> Sequence[_Row]:
    """Events that were passed over, since the response that they follow has only now come to count."""
    new, old = list_responses.alias(), list_responses.alias()

    def is_new(response: sa.FromClause) -> sa.ColumnElement[bool]:
        return response.c.arrival.between(after + 1, last) | response.c.arrival.in_(ready)

    query = _EVENTS.add_columns(_LAST_NAMED).where(
        is_new(new),
        _follows(new),
        events.c.arrival + 0 <= after,  # the sum keeps the planner on the index of users
        ~sa.exists().where(_follows(old), ~is_new(old)),
        ~sa.exists().where(early_responses.c.arrival == events.c.arrival),
    )
    return connection.execute(query.distinct()).all()


def _read_lists(connection: sa.Connection, ids: set[str]) -> dict[str, _Row]:
    return {
        row.id: row
        for some in batches(list(ids))
        for row in connection.execute(served_lists.select().where(served_lists.c.id.in_(some)))
    }


def _credit(sums: Sums, event: _Row, served: _Row) -> None:
    sums.add(
        Key(served.comparison, day_of(served.id), served.variant, event.type), served.user_id, event.value
    )
