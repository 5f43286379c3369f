"""Taking events out of the log, or away from their user: retention, erasure and merging."""

from collections import Counter
from threading import Event

import sqlalchemy as sa

from app.core.database import Database, clock
from app.core.state import note_changed_history
from app.events.locks import hold_off_merges
from app.events.merges import resolve_user
from app.events.tables import events
from app.events.totals import note_removed

BATCH = 5_000
_PAUSE_SECONDS = 0.02  # SQLite keeps no queue of writers, so this is what lets the others in
_DAY = 86_400_000_000


def expire_events(database: Database, days: int, stop: Event, batch: int = BATCH) -> None:
    """Delete the events that are older than `days` by the database's clock, in short transactions."""
    with database.read() as connection:
        oldest_kept = connection.execute(sa.select(clock(connection))).scalar_one() - days * _DAY
    _remove_in_batches(database, events.c.timestamp < oldest_kept, stop, batch)


def shorten_history(database: Database, user: str, batch: int = BATCH) -> None:
    """Before an erasure, delete all but the newest events, so that its own transaction is short."""
    with database.read() as connection:
        own = events.c.user_id == resolve_user(connection, user)
        newest = sa.select(events.c.timestamp).where(own).order_by(events.c.timestamp.desc())
        oldest_kept = connection.scalar(newest.offset(batch).limit(1))
    if oldest_kept is not None:
        _remove_in_batches(database, own & (events.c.timestamp <= oldest_kept), Event(), batch)
        with database.write() as connection:
            note_changed_history(connection)


def erase_events(connection: sa.Connection, user: str) -> None:
    """The caller must hold the state's lock, and have stopped appends."""
    if _remove(connection, events.c.user_id == user):
        note_changed_history(connection)


def move_events(connection: sa.Connection, source: str, target: str) -> int:
    """Give `target` the events of `source` that it lacks, and count them. Needs the locks of an erasure."""
    own, other = events.c.user_id == source, events.alias("other")
    same = (other.c[name] == events.c[name] for name in ("timestamp", "item_id", "type"))
    twin = sa.select(other.c.arrival).where(other.c.user_id == target, *same).limit(1).correlate(events)
    dropped = _remove(
        connection, own & events.c.natural_key.is_not(None) & twin.scalar_subquery().is_not(None)
    )
    moved = connection.execute(events.update().where(own).values(user_id=target)).rowcount
    if dropped or moved:
        note_changed_history(connection)
    return moved


def _remove_in_batches(database: Database, which: sa.ColumnElement[bool], stop: Event, size: int) -> None:
    oldest = sa.select(events.c.arrival).where(which).order_by(events.c.timestamp).limit(size)
    while True:
        with database.write() as connection:
            hold_off_merges(connection)
            # Read apart, or PostgreSQL may scan the table to join it with itself.
            arrivals = connection.scalars(oldest.with_for_update(skip_locked=True)).all()
            if arrivals:
                _remove(connection, events.c.arrival.in_(arrivals))
        if len(arrivals) < size or stop.wait(_PAUSE_SECONDS):
            return


def _remove(connection: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    gone = Counter(connection.scalars(events.delete().where(which).returning(events.c.type)))
    note_removed(connection, gone)
    return gone.total()
