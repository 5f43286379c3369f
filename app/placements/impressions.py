"""What rotating placements have shown to whom, and which of it counts against a list."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.core.database import upsert
from app.events.merges import merged_among
from app.events.tables import CLICK, user_merges
from app.placements.batches import time_of
from app.placements.tables import impressions
from models.data.profile import HOUR, Events, Profile
from models.ranking.rotation import Showing

MOST_ITEMS = 200  # of one list
_MOST_COUNTED, _MOST_READ = 50, 100  # lists; the others leave room for the visit's own

_USER = sa.bindparam("user", type_=sa.Text)
_ACCOUNT = sa.func.coalesce(
    sa.select(user_merges.c.into_id).filter_by(user_id=_USER).scalar_subquery(), _USER
)
_NEWEST = (
    impressions.select()
    .filter_by(user_id=_ACCOUNT, placement=sa.bindparam("name"))
    .order_by(impressions.c.list_id.desc())
    .limit(_MOST_READ)
)


class Impression(NamedTuple):
    list_id: str
    user_id: str
    placement: str
    visit: str
    item_ids: Sequence[str]


class Visit(NamedTuple):
    """One person's visit to one placement. All its lists see the same past, so its pages fit together."""

    name: str
    began: int
    earlier: list[Showing]
    shown: set[str]  # in this visit so far

    @classmethod
    def of(cls, known: Iterable[Impression], list_id: str, name: str | None, offset: int) -> "Visit":
        """Unless the request names one, a first page begins a visit, and a later one goes on with it."""
        by_id, time = {each.list_id: each for each in known}, time_of(list_id)
        lists = [Showing(time_of(key), by_id[key].visit, by_id[key].item_ids) for key in sorted(by_id)]
        goes_on = offset and lists and time - lists[-1].time < HOUR
        name = name or (lists[-1].visit if goes_on else list_id)
        own = [each for each in lists if each.visit == name]
        began = own[0].time if own else time
        earlier = [each for each in lists if each.visit != name and each.time <= began]
        return cls(name, began, earlier[-_MOST_COUNTED:], {item for each in own for item in each.items})


def opened_by(profile: Profile) -> dict[str, int]:
    """When the user last had an event on each item. A click counts even if its type is ignored."""
    events, log = Events.of(profile.events), Events.of(profile.log)
    clicks = [
        (time, item)
        for item, kind, time in zip(log.items, log.types, log.times, strict=True)
        if kind == CLICK
    ]
    return {item: time for time, item in sorted([*zip(events.times, events.items, strict=True), *clicks])}


def read_impressions(connection: sa.Connection, user: str, placement: str) -> list[Impression]:
    return list(map(Impression._make, connection.execute(_NEWEST, {"user": user, "name": placement})))


def write_impressions(connection: sa.Connection, shown: Sequence[Impression]) -> None:
    """Store what was shown. Safe to repeat. The caller must hold off merges."""
    if shown:
        merged = merged_among(connection, (each.user_id for each in shown))
        rows = [each._asdict() | {"user_id": merged.get(each.user_id, each.user_id)} for each in shown]
        connection.execute(upsert(connection, impressions).on_conflict_do_nothing(), rows)
