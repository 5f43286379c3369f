"""Taking events out of the log, or away from their user: retention, erasure and merging."""

from collections import Counter
from collections.abc import Sequence
from threading import Event
from time import sleep

import sqlalchemy as sa

from app.core.database import Database, clock
from app.core.state import note_changed_history
from app.core.values import batches
from app.events.by_user import NaturalKey, history, read_history, stored_keys
from app.events.locks import hold_off_merges
from app.events.merges import resolve_user
from app.events.tables import events
from app.events.totals import note_removed
from models.data.events import DAY

BATCH = 5_000
_PAUSE_SECONDS = 0.02  # SQLite keeps no queue of writers, so this is what lets the others in


def expire_events(database: Database, days: int, stop: Event, batch: int = BATCH) -> None:
    """Delete the events that are older than `days` by the database's clock, in short transactions."""
    with database.read() as connection:
        oldest_kept = connection.execute(sa.select(clock(connection))).scalar_one() - days * DAY
    expired = sa.select(events.c.arrival).where(events.c.timestamp < oldest_kept).order_by(events.c.timestamp)
    while True:
        with database.read() as connection:
            arrivals = connection.scalars(expired.limit(batch)).all()
        if arrivals:
            _remove_batch(database, arrivals)
        if len(arrivals) < batch or stop.wait(_PAUSE_SECONDS):
            return


def shorten_history(database: Database, user: str, batch: int = BATCH) -> None:
    """Before an erasure, delete the oldest events until few are left, so that its transaction is short."""
    oldest, is_shortened = history("arrival").limit(batch + 1), False
    while True:
        with database.read() as connection:
            rows = read_history(connection, oldest, resolve_user(connection, user))
        if len(rows) <= batch:
            break
        _remove_batch(database, [arrival for (arrival,) in rows[:batch]])
        is_shortened = True
        sleep(_PAUSE_SECONDS)
    if is_shortened:
        with database.write() as connection:
            note_changed_history(connection)


def erase_events(connection: sa.Connection, user: str) -> None:
    """The caller must hold the state's lock, and have stopped appends."""
    if _remove(connection, events.c.user_id == user):
        note_changed_history(connection)


def move_events(connection: sa.Connection, source: str, target: str) -> int:
    """Give `target` the events of `source` that it lacks, and count them. Needs the locks of an erasure."""
    own = events.c.user_id == source
    keyed = sa.select(*events.c["arrival", "item_id", "type", "timestamp"]).where(own, events.c.natural_key)
    dropped: list[int] = []
    for rows in connection.execute(keyed.execution_options(yield_per=BATCH)).partitions():
        arrivals: dict[NaturalKey, int] = {(target, item, name, time): at for at, item, name, time in rows}
        dropped += [arrivals[key] for key in stored_keys(connection, list(arrivals))]
    for some in batches(dropped):
        _remove(connection, events.c.arrival.in_(some))
    moved = connection.execute(events.update().where(own).values(user_id=target)).rowcount
    if dropped or moved:
        note_changed_history(connection)
    return moved


def _remove_batch(database: Database, arrivals: Sequence[int]) -> None:
    """Rows that another worker is deleting are left to it, so that two cannot deadlock."""
    free = sa.select(events.c.arrival).where(events.c.arrival.in_(arrivals)).with_for_update(skip_locked=True)
    with database.write() as connection:
        hold_off_merges(connection)
        _remove(connection, events.c.arrival.in_(connection.scalars(free).all()))


def _remove(connection: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    gone = Counter(connection.scalars(events.delete().where(which).returning(events.c.type)))
    note_removed(connection, gone)
    return gone.total()
