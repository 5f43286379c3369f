"""Attributing events to served lists.

A response is an event that names a list which held its item, and it counts for that list. An event that names
a list which was never served counts for none. Any other counts for the list of its user's latest response on
the same product, within `FOLLOW_UP`.

A visitor can send any number of responses on one item, so each lookup here takes one entry of an index.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.catalog.groups import product_of, products_of
from app.core.database import upsert
from app.core.values import batches, now
from app.events.by_user import history_between, read_history
from app.events.tables import events
from app.placements.batches import LONGEST_WAIT, day_of, time_of
from app.placements.sums import Key, Sums
from app.placements.tables import early_responses, list_responses, served_lists
from models.data.profile import DAY

FOLLOW_UP = 7 * DAY

_Row = sa.Row[*tuple[Any, ...]]
_Span = tuple[int, int]  # the first and the last time

_TIME, _ARRIVAL = list_responses.c["timestamp", "arrival"]
_PRODUCT = product_of(events.c.item_id)


class _List(NamedTuple):
    id: str
    comparison: int
    variant: str
    user_id: str | None
    products: set[str]


def _nearest(column: sa.Column[Any], when: sa.ColumnElement[bool], *order: Any) -> sa.ColumnElement[Any]:
    """A column of the first matching response by an outer event's user on its product.

    A response from before its item had a group is under the item's id.
    """
    own = (
        sa.select(column).where(list_responses.c.user_id == events.c.user_id, when).order_by(*order).limit(1)
    )
    by_product, by_item = (
        own.where(list_responses.c.item_id == each) for each in (_PRODUCT, events.c.item_id)
    )
    return sa.func.coalesce(by_product.scalar_subquery(), by_item.scalar_subquery())


_KEPT = ("arrival", "user_id", "item_id", "timestamp")
_EVENTS = sa.select(
    *events.c["arrival", "user_id", "timestamp", "type", "value", "recommendation"], _PRODUCT.label("item_id")
)
_IS_FOLLOWED = _TIME.between(events.c.timestamp - FOLLOW_UP, events.c.timestamp)
_LAST_NAMED = _nearest(list_responses.c.list_id, _IS_FOLLOWED, _TIME.desc(), _ARRIVAL.desc())
_FOLLOWERS = _EVENTS.add_columns(_LAST_NAMED.label("last_named"))
_NAMING = _EVENTS.where(events.c.recommendation.is_not(None)).add_columns(
    _nearest(_TIME, _IS_FOLLOWED, _TIME.desc()).label("before"),
    _nearest(_TIME, events.c.timestamp < _TIME, _TIME).label("after"),
)
_SUMMED_BETWEEN = (
    history_between("arrival", "timestamp")
    .add_columns(_PRODUCT)
    .where(
        _PRODUCT.in_(sa.bindparam("items", expanding=True)),
        events.c.arrival + 0 <= sa.bindparam("summed"),  # the sum keeps the planner on the index of users
    )
)
_READY = sa.select(early_responses.c.arrival).where(early_responses.c.is_ready == sa.true())


def note_stored_lists(connection: sa.Connection, ids: Collection[str]) -> None:
    """The events that named one of these lists before it was stored can be credited now."""
    waiting = early_responses.update().where(early_responses.c.is_ready == sa.false())
    for some in batches(list(ids)):
        connection.execute(waiting.where(early_responses.c.list_id.in_(some)).values(is_ready=True))


def has_early_responses(connection: sa.Connection) -> bool:
    return connection.scalar(_READY.limit(1)) is not None


def credit_early_responses(connection: sa.Connection, summed: int, most: int, sums: Sums) -> bool:
    """Credit some of those whose list is stored by now. Return whether there were any."""
    if ready := connection.scalars(_READY.limit(most)).all():
        connection.execute(early_responses.delete().where(early_responses.c.arrival.in_(ready)))
        _credit_events(connection, events.c.arrival.in_(ready), summed, sums)
    return bool(ready)


def credit_arrivals(connection: sa.Connection, summed: int, last: int, sums: Sums) -> None:
    """Credit the arrivals above `summed`, up to `last`."""
    _credit_events(connection, events.c.arrival.between(summed + 1, last), summed, sums)


def _credit_events(
    connection: sa.Connection, is_due: sa.ColumnElement[bool], summed: int, sums: Sums
) -> None:
    naming = connection.execute(_NAMING.where(is_due)).all()
    lists = _read_lists(connection, {each.recommendation for each in naming})
    responses = [each for each in naming if _is_response(each, lists)]
    for event in responses:
        _credit(sums, event, lists[event.recommendation])
    _remember(connection, responses, [each for each in naming if each.recommendation not in lists])

    followers = list(connection.execute(_FOLLOWERS.where(is_due, _LAST_NAMED.is_not(None))))
    due = {each.arrival for each in followers}
    for some in batches([each for each in _passed_over(connection, responses, summed) if each not in due]):
        followers += connection.execute(_FOLLOWERS.where(events.c.arrival.in_(some)))
    named = {each.last_named for each in followers} | {each.recommendation for each in followers}
    lists |= _read_lists(connection, named - {None} - lists.keys())
    waiting = _waiting_among(connection, [each.arrival for each in followers if each.recommendation])
    for event in followers:
        is_free = event.recommendation is None or (
            event.recommendation in lists and not _is_response(event, lists) and event.arrival not in waiting
        )
        if is_free and event.last_named in lists:
            _credit(sums, event, lists[event.last_named])


def _is_response(event: _Row, lists: dict[str, _List]) -> bool:
    return event.recommendation in lists and event.item_id in lists[event.recommendation].products


def _remember(connection: sa.Connection, responses: Sequence[_Row], unmatched: Sequence[_Row]) -> None:
    """Store the responses, and those of the other events whose list may still be in a server's buffer."""
    named = [
        {"list_id": each.recommendation, **{name: getattr(each, name) for name in _KEPT}}
        for each in responses
    ]
    early = [
        {"arrival": each.arrival, "list_id": each.recommendation}
        for each in unmatched
        if abs(now() - time_of(each.recommendation)) < LONGEST_WAIT
    ]
    for table, rows in ((list_responses, named), (early_responses, early)):
        if rows:
            connection.execute(upsert(connection, table).on_conflict_do_nothing(), rows)


def _passed_over(connection: sa.Connection, responses: Sequence[_Row], summed: int) -> Iterator[int]:
    """The events that were summed before the response that they follow came, and must be credited now."""
    gaps: defaultdict[str, dict[str, list[_Span]]] = defaultdict(dict)
    for each in sorted(responses, key=lambda each: each.timestamp):
        first = each.timestamp if each.before is None else each.before + FOLLOW_UP + 1
        last = each.timestamp + FOLLOW_UP
        if first <= (last := last if each.after is None else min(last, each.after - 1)):
            gaps[each.user_id].setdefault(each.item_id, []).append((first, last))
    for user, by_item in gaps.items():
        spans = [span for own in by_item.values() for span in own]
        between = {"first": min(first for first, _ in spans), "last": max(last for _, last in spans)}
        for arrival, time, item in read_history(
            connection, _SUMMED_BETWEEN, user, items=list(by_item), summed=summed, **between
        ):
            # Both ends rise from one span to the next, so only the last one that has begun can hold it.
            begun = bisect_right(by_item[item], time, key=lambda span: span[0])
            if begun and time <= by_item[item][begun - 1][1]:
                yield arrival


def _waiting_among(connection: sa.Connection, arrivals: Sequence[int]) -> set[int]:
    arrival = early_responses.c.arrival
    return {
        each
        for some in batches(arrivals)
        for each in connection.scalars(sa.select(arrival).where(arrival.in_(some)))
    }


def _read_lists(connection: sa.Connection, ids: set[str]) -> dict[str, _List]:
    rows = [
        row
        for some in batches(list(ids))
        for row in connection.execute(served_lists.select().where(served_lists.c.id.in_(some)))
    ]
    keys = products_of(connection, {item for row in rows for item in row.item_ids})
    return {
        row.id: _List(
            row.id, row.comparison, row.variant, row.user_id, {keys.get(item, item) for item in row.item_ids}
        )
        for row in rows
    }


def _credit(sums: Sums, event: _Row, served: _List) -> None:
    sums.add(
        Key(served.comparison, day_of(served.id), served.variant, event.type), served.user_id, event.value
    )
