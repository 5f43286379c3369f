"""Taking events out of the log, or away from their user: retention, deletion, erasure and merging."""

from collections import Counter
from collections.abc import Callable, Sequence
from threading import Event
from time import sleep

import sqlalchemy as sa

from app.core.database import Database, clock
from app.core.state import lock_state, note_changed_history
from app.events.by_user import history, history_between, read_history
from app.events.locks import hold_off_merges
from app.events.merges import resolve_user
from app.events.repeats import keep_from_undo, stored_ids, stored_keys, stored_without_id
from app.events.tables import NEWEST_ARRIVAL, events
from app.events.totals import note_removed
from models.data.profile import DAY

BATCH = 500
PAUSE_SECONDS = 0.02  # SQLite keeps no queue of writers, so this is what lets the others in

_UNDO_BATCH = 5_000
_END_OF_TIME = 2**63 - 1
_MOVED = history("arrival", "item_id", "type", "timestamp", "id", "import_id")


def expire_events(
    database: Database,
    days: int,
    stop: Event,
    before_delete: Callable[[sa.Connection, Sequence[int], int], None],
    batch: int = BATCH,
) -> None:
    """Delete the events that are older than `days` by the database's clock, in short transactions.

    `before_delete` is given each transaction, the arrivals that it will delete, and the oldest time kept.
    """
    with database.read() as connection:
        oldest_kept = connection.execute(sa.select(clock(connection))).scalar_one() - days * DAY
    expired = sa.select(events.c.arrival).where(events.c.timestamp < oldest_kept).order_by(events.c.timestamp)
    while True:
        with database.read() as connection:
            arrivals = connection.scalars(expired.limit(batch)).all()
        if arrivals:
            with database.write() as connection:
                hold_off_merges(connection)
                before_delete(connection, arrivals, oldest_kept)
                _remove_unlocked(connection, arrivals)
        if len(arrivals) < batch or stop.wait(PAUSE_SECONDS):
            return


def delete_events(
    database: Database,
    user: str,
    item: str | None,
    event_type: str | None,
    before_delete: Callable[[sa.Connection, Sequence[int]], None],
) -> int:
    """Delete a user's events, or those of an item and a type, in short transactions, and count them.

    `before_delete` is given each transaction and the arrivals that it deletes.
    """
    wanted = {name: given for name, given in (("item_id", item), ("type", event_type)) if given is not None}
    query = history_between("arrival", "timestamp").filter_by(**wanted).limit(BATCH)
    deleted, first = 0, -_END_OF_TIME
    while True:
        with database.read() as connection:
            rows = read_history(
                connection, query, resolve_user(connection, user), first=first, last=_END_OF_TIME
            )
        if arrivals := [arrival for arrival, _ in rows]:
            with database.write() as connection:
                lock_state(connection)
                hold_off_merges(connection)
                before_delete(connection, arrivals)
                deleted += _remove(connection, events.c.arrival.in_(arrivals))
                note_changed_history(connection)
        if len(rows) < BATCH:
            return deleted
        first = rows[-1].timestamp
        sleep(PAUSE_SECONDS)


def delete_imported(
    database: Database,
    import_id: int,
    after: int,
    before_delete: Callable[[sa.Connection, Sequence[int]], None],
) -> int:
    """Delete the events that an import added after this arrival, in short transactions, and count them."""
    with database.read() as connection:
        newest, deleted = connection.execute(sa.select(NEWEST_ARRIVAL)).scalar_one(), 0
    for start in range(after, newest, _UNDO_BATCH):
        is_own = events.c.arrival.between(start + 1, start + _UNDO_BATCH) & (events.c.import_id == import_id)
        with database.read() as connection:
            if connection.scalar(sa.select(events.c.arrival).where(is_own).limit(1)) is None:
                continue
        with database.write() as connection:
            lock_state(connection)
            hold_off_merges(connection)
            before_delete(connection, connection.scalars(sa.select(events.c.arrival).where(is_own)).all())
            deleted += _remove(connection, is_own)
            note_changed_history(connection)
        sleep(PAUSE_SECONDS)
    return deleted


def has_long_history(connection: sa.Connection, user: str) -> bool:
    """Whether it is too long to move in one transaction."""
    return bool(read_history(connection, history("arrival").offset(BATCH).limit(1), user))


def shorten_history(database: Database, user: str, batch: int = BATCH) -> None:
    """Before an erasure, delete the oldest events until few are left, so that its transaction is short."""
    oldest, is_shortened = history("arrival").limit(batch + 1), False
    while True:
        with database.read() as connection:
            rows = read_history(connection, oldest, resolve_user(connection, user))
        if len(rows) <= batch:
            break
        with database.write() as connection:
            hold_off_merges(connection)
            _remove_unlocked(connection, [arrival for (arrival,) in rows[:batch]])
        is_shortened = True
        sleep(PAUSE_SECONDS)
    if is_shortened:
        with database.write() as connection:
            note_changed_history(connection)


def erase_events(connection: sa.Connection, user: str) -> None:
    """Delete all of a user's events. The caller must hold the state's lock, and have stopped appends."""
    if _remove(connection, events.c.user_id == user):
        note_changed_history(connection)


def move_oldest_events(connection: sa.Connection, source: str, target: str) -> tuple[list[int], int]:
    """Give `target` a batch of the events of `source`. Needs the locks of an erasure.

    Returns the arrivals that were taken from `source`, and how many events `target` gained. An event that
    both had is kept once, and in the form that has an id.
    """
    rows = read_history(connection, _MOVED.limit(BATCH), source)
    if not rows:
        return [], 0
    with_id = {(target, item, name, own): at for at, item, name, _, own, _ in rows if own is not None}
    keys = {at: (target, item, name, time) for at, item, name, time, *_ in rows}
    repeats = {with_id[key] for key in stored_ids(connection, list(with_id))}
    twins = stored_without_id(connection, [keys[at] for at in with_id.values() if at not in repeats])
    stored = stored_keys(connection, [keys[row.arrival] for row in rows if row.id is None])
    repeats |= {row.arrival for row in rows if row.id is None and keys[row.arrival] in stored}
    # The one that is kept stands for both, so no undo may take it if the other came without an import.
    others = [
        (*keys[row.arrival], row.id) for row in rows if row.arrival in repeats and row.import_id is None
    ]
    keep_from_undo(connection, others)
    unmarked = sa.select(events.c.arrival).where(
        events.c.arrival.in_(twins.values()), events.c.import_id.is_(None)
    )
    if sent := set(connection.scalars(unmarked)) if twins else None:
        kept = [at for at, key in keys.items() if twins.get(key) in sent]
        connection.execute(events.update().where(events.c.arrival.in_(kept)).values(import_id=None))
    dropped = _remove(connection, events.c.arrival.in_([*repeats, *twins.values()]))
    connection.execute(events.update().where(events.c.arrival.in_(keys)).values(user_id=target))
    note_changed_history(connection)
    return list(keys), max(0, len(rows) - dropped)


def _remove_unlocked(connection: sa.Connection, arrivals: Sequence[int]) -> None:
    """Delete these events, but for those that another worker has locked, so that two cannot deadlock."""
    free = sa.select(events.c.arrival).where(events.c.arrival.in_(arrivals)).with_for_update(skip_locked=True)
    _remove(connection, events.c.arrival.in_(connection.scalars(free).all()))


def _remove(connection: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    gone = Counter(connection.scalars(events.delete().where(which).returning(events.c.type)))
    note_removed(connection, gone)
    return gone.total()
