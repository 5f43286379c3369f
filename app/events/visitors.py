"""What a visitor's token may add to the log."""

from collections.abc import Sequence
from hashlib import sha256

import sqlalchemy as sa

from app.core.errors import BadField, Forbidden
from app.core.values import now
from app.events.appending import Row
from app.events.service import missing_items
from app.events.tables import CLICK, event_types
from models.data.profile import DAY

MAX_EVENTS = 100


def visitor_rows(connection: sa.Connection, visitor: str, rows: Sequence[Row]) -> list[Row]:
    """Check a visitor's events, and rewrite their ids, so that none can block one of the shop's."""
    if len(rows) > MAX_EVENTS:
        raise BadField("events", f"a visitor may send {MAX_EVENTS} at a time")
    allowed = {CLICK, *connection.scalars(sa.select(event_types.c.type).where(event_types.c.public))}
    unknown = missing_items(connection, (row[1] for row in rows))
    for place, (user, item, kind, time, *_) in enumerate(rows):
        if user != visitor:
            raise Forbidden(f"events[{place}].user: a visitor's token stands for its own user alone.")
        if kind not in allowed:
            raise Forbidden(f"events[{place}].type: a visitor may send only `click` and the public types.")
        if item in unknown:
            raise BadField(f"events[{place}].item", "the catalogue lacks it, and a visitor can add no item")
        if time is not None and abs(time - now()) > DAY:
            raise BadField(f"events[{place}].timestamp", "a visitor's event lies within a day of now")
    return [(*row[:5], row[5] and _own_id(visitor, row[5]), *row[6:]) for row in rows]


def _own_id(visitor: str, given: str) -> str:
    return "visitor-" + sha256(f"{visitor}\n{given}".encode()).hexdigest()[:32]
