"""How many people showed interest in each item lately, for the lists before the first model."""

from collections.abc import Mapping

import numpy as np
import sqlalchemy as sa

from app.core.background import Pace
from app.core.values import now
from app.events.known_types import read_known_types
from app.events.recent import NEVER
from app.events.returns import is_not_returned
from app.events.tables import events
from app.events.totals import events_revision
from app.events.trends import weighed
from models.data.profile import DAY

NEWEST_EVENTS = 100_000
_QUICK_SECONDS = 0.02
_REST_PER_COUNT = 20


class InterestCounts:
    """Each item's people among the newest events.

    Events never stop coming, so once counting is slow it gets only a small share of the time.
    """

    def __init__(self) -> None:
        self._by_item: dict[str, tuple[int, int]] = {}  # everyone, and those who did nothing else
        self._counted: tuple[int, int] | None = None
        self._pace = Pace(_REST_PER_COUNT, _QUICK_SECONDS)

    def refresh(self, connection: sa.Connection, history_revision: int) -> bool:
        """Count again if that is due, and say whether the counts changed."""
        if not self._pace.is_due:
            return False
        revision = events_revision(connection), history_revision
        if revision == self._counted:
            return False
        with self._pace.working():
            before, self._by_item, self._counted = self._by_item, _count(connection), revision
        return self._by_item != before

    def added_to(self, raters: Mapping[str, int]) -> dict[str, float]:
        """Each item's people, weighed as in trending, together with its raters."""
        everyone, passers_by = np.array(list(self._by_item.values()), np.int64).reshape(-1, 2).T
        people = weighed(everyone, passers_by, has_others=bool(raters)).tolist()
        counts = {item: raters.get(item, 0) + own for item, own in zip(self._by_item, people, strict=True)}
        return {**raters, **counts}


def _count(connection: sa.Connection) -> dict[str, tuple[int, int]]:
    known_types, time, last = read_known_types(connection), events.c.timestamp, now() + DAY
    meanings, liked = known_types.meanings, known_types.interests
    oldest = sa.select(time).where(time <= last).order_by(time.desc()).offset(NEWEST_EVENTS).limit(1)
    is_recent = time.between(connection.scalar(oldest) or NEVER, last)
    newest = (
        sa.select(*events.c["item_id", "user_id", "type"])
        .where(time <= last, is_not_returned(connection, known_types, is_recent))
        .order_by(events.c.timestamp.desc(), events.c.arrival.desc())
        .limit(NEWEST_EVENTS)
        .cte()
    )
    item, user, kind = newest.c
    people = sa.select(item, sa.func.count(user.distinct())).where(kind.in_(liked)).group_by(item)
    single = (
        sa.select(sa.func.min(item).label("item"))
        .where(kind.in_([name for name, own in meanings.items() if own != "ignored"]))
        .group_by(user)
        .having(sa.func.count() == 1, sa.func.min(kind).in_(liked - known_types.declared))
        .subquery()
    )
    passing = dict(
        connection.execute(sa.select(single.c.item, sa.func.count()).group_by(single.c.item)).all()
    )
    return {name: (count, passing.get(name, 0)) for name, count in connection.execute(people)}
