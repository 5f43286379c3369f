"""Unpacking batches of served lists, and following the log for the events that count in reports."""

import time
from collections.abc import Callable, Collection
from functools import partial

import sqlalchemy as sa
from pydantic_core import to_json

from app.core.database import Database, upsert
from app.core.values import now
from app.events.locks import hold_off_merges, settled_arrival
from app.events.removal import PAUSE_SECONDS
from app.events.tables import events
from app.placements.batches import Batch, Record, day_of
from app.placements.crediting import (
    credit_arrivals,
    credit_early_responses,
    has_early_responses,
    note_stored_lists,
)
from app.placements.outcomes.membership import enrol
from app.placements.outcomes.tallying import mark_owners, mark_recounts, tally, tally_due
from app.placements.sums import LISTS, Key, Sums, lock_sums, writing_sums
from app.placements.tables import crediting, list_batches, participants, placements, served_lists

_LISTS_AT_ONCE, _ARRIVALS_AT_ONCE = 500, 100
_BATCH_COST = 10  # in lists, so that many small batches also end a transaction
_MANY_BATCHES = 100
_RECENT_BATCHES = 500  # more than many servers store while they wait for a worker
_TRANSACTION_SECONDS = 0.03  # other writers wait meanwhile


class Aggregator:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._settled_before = 0

    def keep_up(self, seconds: float) -> None:
        """Sum what waits. Events are summed one call late, so that the lists they name are stored by then."""
        until, self._settled_before = self._settled_before, settled_arrival(self._database)
        catch_up(self._database, until, seconds)


def catch_up(database: Database, until: int, seconds: float) -> bool:
    """Sum the stored lists, and the events up to this arrival. False if the time ran out first."""
    deadline = time.monotonic() + seconds
    with database.read() as connection:
        newest = connection.scalar(sa.select(sa.func.max(list_batches.c.id))) or 0
    for step in (partial(_sum_some, database, newest, until), partial(mark_recounts, database)):
        if not _repeat(step, deadline):
            return False
    return _repeat(partial(tally_due, database, now()), deadline)


def is_far_behind(connection: sa.Connection) -> bool:
    """Whether more lists wait than a few seconds would sum."""
    return connection.scalar(sa.select(list_batches.c.id).offset(_MANY_BATCHES).limit(1)) is not None


def settle_users(database: Database, users: Collection[str]) -> None:
    """Before a merge, enrol these users from their waiting lists, and count their earlier spending."""
    content, newest = list_batches.c.content, sa.select(sa.func.max(list_batches.c.id)).scalar_subquery()
    naming = list_batches.select().where(
        list_batches.c.id > newest - _RECENT_BATCHES,
        sa.or_(*(content.contains(to_json(user).decode(), autoescape=True) for user in users)),
    )
    with database.read() as connection:
        found = connection.scalars(naming.with_only_columns(list_batches.c.id)).all()
    if found:
        with writing_sums(database) as connection:
            rows = connection.execute(list_batches.select().where(list_batches.c.id.in_(found)))
            lists = [(each, row.arrival) for row in rows for each in Batch.of_text(row.content).lists]
            enrol(connection, [each for each in lists if each[0][3] in users], sums := Sums())
            sums.store(connection)
    person = participants.c
    tally(database, participants.select().where(person.user_id.in_(users), person.earlier.is_(None)))


def _repeat(step: Callable[[], bool], deadline: float) -> bool:
    """Until it finds nothing to do. False if the time ran out first."""
    while step():
        if time.monotonic() > deadline:
            return False
        time.sleep(PAUSE_SECONDS)
    return True


def _sum_some(database: Database, newest: int, until: int) -> bool:
    if not _has_work(database, newest, until):
        return False
    with database.write() as connection:
        hold_off_merges(connection)
        done = lock_sums(connection)
        sums = Sums()
        if _unpack(connection, newest, sums):
            connection.execute(crediting.update().values(arrival=_credit(connection, done, until, sums)))
        sums.store(connection)
    return True


def _credit(connection: sa.Connection, done: int, until: int, sums: Sums) -> int:
    """Credit events, a few at a time, while the transaction is young. Return the arrival that was reached."""
    deadline = time.monotonic() + _TRANSACTION_SECONDS
    coming = sa.select(events.c.arrival).order_by(events.c.arrival).offset(_ARRIVALS_AT_ONCE - 1).limit(1)
    while True:
        has_more = credit_early_responses(connection, done, _ARRIVALS_AT_ONCE, sums)
        if done < until:
            last = min(until, connection.scalar(coming.where(events.c.arrival > done)) or until)
            credit_arrivals(connection, done, last, sums)
            mark_owners(connection, events.c.arrival.between(done + 1, last))
            done = last
        if not (has_more or done < until) or time.monotonic() > deadline:
            return done


def _has_work(database: Database, newest: int, until: int) -> bool:
    with database.read() as connection:
        is_behind = sa.and_(sa.exists().where(crediting.c.arrival < until), sa.exists(placements.select()))
        has_batch = sa.exists().where(list_batches.c.id <= newest)
        return bool(connection.scalar(sa.select(is_behind | has_batch)) or has_early_responses(connection))


def _unpack(connection: sa.Connection, newest: int, sums: Sums) -> bool:
    """Store and sum the lists of some batches up to `newest`. Return whether none is left."""
    oldest, count = list_batches.select().where(list_batches.c.id <= newest).order_by(list_batches.c.id), 0
    insert = upsert(connection, served_lists).on_conflict_do_nothing().returning(served_lists.c.id)
    lists: list[tuple[Record, int]] = []
    while (row := connection.execute(oldest.limit(1)).first()) and count < _LISTS_AT_ONCE:
        connection.execute(list_batches.delete().filter_by(id=row.id))
        batch = Batch.of_text(row.content)
        rows = [
            dict(zip(served_lists.c.keys(), (*each[:4], each[4] or []), strict=True)) for each in batch.lists
        ]
        # A server that could not tell whether its batch was stored has sent it again.
        new = set(connection.scalars(insert, rows)) if rows else set()
        note_stored_lists(connection, new)
        lists += [(each, row.arrival) for each in batch.lists if each[0] in new]
        for comparison, day, variant, dropped in batch.dropped:
            sums.add_dropped(Key(comparison, day, variant, LISTS), dropped)
        count += len(rows) + _BATCH_COST
    enrol(connection, lists, sums)
    for (list_id, comparison, variant, user, items), _ in lists:
        sums.add(key := Key(comparison, day_of(list_id), variant, LISTS), user)
        if items == []:
            sums.add_empty(key)
    return row is None
