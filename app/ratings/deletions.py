"""Remembering deleted ratings for a week, so that a write which arrives late cannot bring one back.

Writers hold the state's lock.
"""

from collections.abc import Iterable, Mapping
from threading import Event

import sqlalchemy as sa

from app.core.database import Database, upsert
from app.core.state import lock_state
from app.core.values import now
from app.events.lookups import ask_each
from app.events.removal import BATCH, PAUSE_SECONDS
from app.ratings.tables import rating_deletions
from app.ratings.write_order import Pair
from models.data.profile import DAY

DELETION_DAYS = 7

_USER, _ITEM, _TIME, _WRITTEN_AT = rating_deletions.c
_ANY = sa.select(_USER).limit(1)
# A pair travels as one text with a tab in it, which no id can hold.
_SPLIT = {
    "sqlite": "substr(member.value, 1, instr(member.value, char(9)) - 1), "
    "substr(member.value, instr(member.value, char(9)) + 1)",
    "postgresql": "split_part(member.value, chr(9), 1), split_part(member.value, chr(9), 2)",
}
_TIME_OF = "SELECT timestamp FROM rating_deletions WHERE (user_id, item_id) = ({})"
_HAS_ANY = "SELECT 1 FROM rating_deletions WHERE user_id = member.value LIMIT 1"


def read_deletions(connection: sa.Connection, pairs: Iterable[Pair]) -> dict[Pair, int]:
    """The timestamp of each pair's deletion, if it has one."""
    if connection.scalar(_ANY) is None:
        return {}
    pairs = list(pairs)
    users = ask_each(connection, {user for user, _ in pairs}, _HAS_ANY)
    texts = {f"{user}\t{item}": (user, item) for user, item in pairs if user in users}
    found = ask_each(connection, texts, _TIME_OF.format(_SPLIT[connection.dialect.name]))
    return {texts[text]: time for text, time in found.items()}


def store_deletions(connection: sa.Connection, deleted_at: Mapping[Pair, int]) -> None:
    if deleted_at:
        insert, present = upsert(connection, rating_deletions), now()
        newer = {name: insert.excluded[name] for name in ("timestamp", "written_at")}
        connection.execute(
            insert.on_conflict_do_update(
                index_elements=[_USER, _ITEM], set_=newer, where=insert.excluded.timestamp > _TIME
            ),
            [
                {"user_id": user, "item_id": item, "timestamp": time, "written_at": present}
                for (user, item), time in deleted_at.items()
            ],
        )


def move_deletions(connection: sa.Connection, source: str, target: str) -> None:
    """Give `target` the deletions of `source`, to keep late writes out. What it has already rated stays."""
    gone = connection.execute(rating_deletions.delete().filter_by(user_id=source).returning(_ITEM, _TIME))
    store_deletions(connection, {(target, item): time for item, time in gone.all()})


def purge_deletions(database: Database, stop: Event) -> None:
    oldest = sa.select(_USER, _ITEM).where(now() - DELETION_DAYS * DAY > _WRITTEN_AT).limit(BATCH)
    while True:
        with database.read() as connection:
            if connection.execute(oldest).first() is None:
                return
        with database.write() as connection:
            lock_state(connection)
            connection.execute(rating_deletions.delete().where(sa.tuple_(_USER, _ITEM).in_(oldest)))
        if stop.wait(PAUSE_SECONDS):
            return
