"""Events by day and type.

A day's total comes from the index of times alone. Splitting it by type reads the events, so each server
keeps the split for as long as the total stays the same.
"""

from datetime import date
from functools import lru_cache

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.core.database import Database
from app.core.values import Request, from_microseconds, now
from app.events.tables import events
from models.data.profile import DAY, HOUR

MAX_DAYS = 366

_EPOCH = date(1970, 1, 1)
_FIRST_DAY = (date.min - _EPOCH).days
_KEPT = HOUR  # at most, since a total also stays the same if as many events came as went
_TIME = events.c.timestamp


class EventDaysQuery(Request):
    days: int = Field(default=30, ge=1, le=MAX_DAYS, description="How many days to list.")
    until: date | None = Field(default=None, description="End with the newest event up to this day.")


class EventDay(BaseModel):
    day: date = Field(description="In UTC.")
    events: int
    types: dict[str, int] = Field(description="The number of events of each type that has any.")


class EventDays(BaseModel):
    days: list[EventDay] = Field(
        description="Oldest first, with no gaps. The last is that of the newest event up to `until` or today."
    )
    earlier: date | None = Field(description="The day of the newest event before these, to pass as `until`.")


def read_event_days(database: Database, days: int, until: date | None) -> EventDays:
    present = now()
    last = present // DAY if until is None else min(present // DAY, (until - _EPOCH).days)
    with database.read() as connection:
        if (newest := _newest_day(connection, last)) is None:
            return EventDays(days=[], earlier=None)
        numbers = range(max(_FIRST_DAY, newest - days + 1), newest + 1)
        earlier = _newest_day(connection, numbers[0] - 1)
        totals = [connection.scalar(sa.select(sa.func.count()).where(_on(day))) for day in numbers]
    splits = [
        _split(database, day, total, present // _KEPT) if total else {}
        for day, total in zip(numbers, totals, strict=True)
    ]
    return EventDays(
        days=[
            EventDay(day=from_microseconds(day * DAY).date(), events=sum(split.values()), types=split)
            for day, split in zip(numbers, splits, strict=True)
        ],
        earlier=None if earlier is None else from_microseconds(earlier * DAY).date(),
    )


def _newest_day(connection: sa.Connection, last: int) -> int | None:
    time: int | None = connection.scalar(sa.select(sa.func.max(_TIME)).where((last + 1) * DAY > _TIME))
    return None if time is None else time // DAY


@lru_cache(maxsize=2 * MAX_DAYS)
def _split(database: Database, day: int, _total: int, _period: int) -> dict[str, int]:
    query = sa.select(events.c.type, sa.func.count()).where(_on(day)).group_by(events.c.type)
    with database.read() as connection:
        return dict(connection.execute(query.order_by(events.c.type)).all())


def _on(day: int) -> sa.ColumnElement[bool]:
    return _TIME.between(day * DAY, (day + 1) * DAY - 1)
