"""How many people showed interest in each item lately, for the lists before the first model."""

import time

import sqlalchemy as sa

from app.core.values import now
from app.events.tables import event_types, events
from app.events.totals import events_revision
from models.data.events import DAY

NEWEST_EVENTS = 100_000
_QUICK_SECONDS = 0.02
_REST_PER_COUNT = 20


class Audience:
    """Events never stop coming, so once counting is slow it gets only a small share of the time."""

    def __init__(self) -> None:
        self.by_item: dict[str, int] = {}
        self._counted: tuple[int, int] | None = None
        self._rest_until = 0.0

    def refresh(self, connection: sa.Connection, history_revision: int) -> bool:
        """Count again if that is due, and say whether the counts changed."""
        started = time.monotonic()
        if started < self._rest_until:
            return False
        revision = events_revision(connection), history_revision
        if revision == self._counted:
            return False
        before, self.by_item, self._counted = self.by_item, _count(connection), revision
        if (took := time.monotonic() - started) > _QUICK_SECONDS:
            self._rest_until = started + took * _REST_PER_COUNT
        return self.by_item != before


def _count(connection: sa.Connection) -> dict[str, int]:
    liked = connection.scalars(sa.select(event_types.c.type).filter_by(meaning="interest")).all()
    newest = (
        sa.select(*events.c["item_id", "user_id", "type"])
        .where(events.c.timestamp <= now() + DAY)
        .order_by(events.c.timestamp.desc())
        .limit(NEWEST_EVENTS)
        .subquery()
    )
    people = sa.select(newest.c.item_id, sa.func.count(newest.c.user_id.distinct())).group_by(
        newest.c.item_id
    )
    return dict(connection.execute(people.where(newest.c.type.in_(liked))).all())
