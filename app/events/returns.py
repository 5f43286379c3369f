"""Finding the stored purchases that no return has cancelled."""

import numpy as np
import sqlalchemy as sa

from app.events.by_user import history, read_history
from app.events.known_types import KnownTypes, read_known_types
from app.events.lookups import each_of
from app.events.merges import resolve_user
from app.events.tables import events
from models.data.purchases import cancelled

_COLUMNS = events.c["arrival", "user_id", "item_id", "timestamp", "type", "value"]
_OF_ORDER = history("item_id", "value", "timestamp", "type").where(
    (events.c.order_id == sa.bindparam("order"))
    | (events.c.order_id.is_(None) & (events.c.timestamp + 0 == sa.bindparam("time", type_=sa.BigInteger)))
)


def bought_in(
    connection: sa.Connection, user: str, order: str, time: int | None = None
) -> list[tuple[str, float | None, int]]:
    """The item, value and time of each purchase in a user's order, but for items that were returned.

    Purchases that were stored without their order are known by its `time`.
    """
    known_types = read_known_types(connection)
    rows = read_history(connection, _OF_ORDER, resolve_user(connection, user), order=order, time=time)
    returned = {row.item_id for row in rows if row.type in known_types.returns}
    return [
        (item, value, time)
        for item, value, time, name in rows
        if name in known_types.declared and item not in returned
    ]


def is_not_returned(
    connection: sa.Connection, known_types: KnownTypes, *among: sa.ColumnElement[bool]
) -> sa.ColumnElement[bool]:
    """A condition: false for a negative purchase, and for one that a return `among` these cancels."""
    returns = sa.select(*events.c["user_id", "item_id"]).where(known_types.is_return(), *among)
    if connection.execute(returns.limit(1)).first() is None:
        return sa.true()
    is_returned = sa.tuple_(*events.c["user_id", "item_id"]).in_(returns.correlate(None))
    query = sa.select(*_COLUMNS).where(
        is_returned, events.c.type.in_(known_types.purchases | known_types.returns), *among
    )
    rows = connection.execute(query).all()
    users, items = (np.array([hash(row[place]) for row in rows], np.int64) for place in (1, 2))
    signs = known_types.signs([row.type for row in rows], [row.value for row in rows])
    is_gone = cancelled(users, items, np.array([row.timestamp for row in rows]), np.array(signs))
    arrivals = [
        row.arrival
        for row, gone in zip(rows, is_gone, strict=True)
        if gone and row.type in known_types.purchases
    ]
    listed = each_of(connection, arrivals).c.value
    return events.c.arrival.not_in(sa.select(sa.cast(listed, sa.BigInteger)))
