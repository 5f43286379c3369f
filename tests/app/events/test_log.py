"""The log under the routes: bulk writes, races, retention, and what the schedule makes of it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
import sqlalchemy as sa

from app.cli.maintenance import running_maintenance
from app.core.database import REQUEST_SECONDS, Database, time_limit
from app.core.state import lock_state
from app.core.values import now
from app.events.locks import begin_appending, settled_arrival, stop_appends
from app.events.removal import expire_events, shorten_history
from app.events.service import EventRow, preview_events, write_events
from app.events.tables import events
from app.events.totals import count_by_type, data_revision
from app.events.types import define_type
from app.placements.outcomes.membership import keep_expiring
from app.ratings.profiles import stored_profile
from app.training.schedule import read_schedule
from app.users.merging import merge_users
from app.users.service import erase_user
from models.data.profile import DAY
from tests.app.support import own_schema, wait_until


def write(database, *rows):
    with database.write() as connection:
        return write_events(connection, [EventRow(*row) for row in rows])


def test_a_large_chunk_adds_only_what_is_new(database):
    rows = [EventRow(f"u\\{n // 3}", f'é"{n % 7}', "view", n - 300, n / 3) for n in range(900)]
    assert write(database, *rows[:500]).added == 500
    with database.read() as connection:
        expected = preview_events(connection, rows + rows[-5:])
    counts = write(database, *rows, *rows[-5:])
    assert (counts.added, counts.unchanged) == (400, 505)
    assert counts == expected
    with database.read() as connection:
        assert count_by_type(connection) == {"view": 900}
        assert stored_profile(connection, "u\\166").events == [(*row[1:5], None) for row in rows[498:501]]
    assert settled_arrival(database) == 900


def test_the_settled_arrival_stays_below_an_unfinished_write(database):
    if database.engine.name == "sqlite":
        pytest.skip("SQLite has one writer at a time")
    assert settled_arrival(database) == 0
    write(database, ("ann", "a", "view"), ("ann", "a", "cart"))
    with database.write() as slow:
        write_events(slow, [EventRow("ann", "a", "view")])
        write(database, ("bob", "a", "cart"))
        assert settled_arrival(database) == 2
    assert settled_arrival(database) == 4


def test_a_write_in_another_schema_does_not_hold_back_the_settled_arrival(database):
    if database.engine.name == "sqlite":
        pytest.skip("SQLite has no schemas")
    write(database, ("ann", "a", "view"), ("ann", "a", "cart"))
    with own_schema(database) as url, closing(Database(url)) as neighbour:
        neighbour.migrate()
        with neighbour.write() as slow:
            begin_appending(slow)
            assert settled_arrival(database) == 2


@pytest.mark.parametrize("lock", [begin_appending, stop_appends, lock_state])
def test_a_write_in_another_schema_does_not_hold_up_an_erasure(database, lock):
    if database.engine.name == "sqlite":
        pytest.skip("SQLite has no schemas")
    write(database, ("ann", "a", "view"), ("bob", "a", "view"))
    with own_schema(database) as url, closing(Database(url)) as neighbour:
        neighbour.migrate()
        with neighbour.write() as slow, time_limit(REQUEST_SECONDS):
            lock(slow)
            in_transaction(database, erase_user, "ann")
    assert owners(database) == ["bob"]


def in_transaction(database, work, *arguments, **options):
    with database.write() as connection:
        return work(connection, *arguments, **options)


def owners(database):
    with database.read() as connection:
        return connection.scalars(sa.select(events.c.user_id).order_by(events.c.arrival)).all()


def racing(database, first, second):
    """Commit `first` only once `second` waits for it, and give the result of `second`."""
    if database.engine.name == "sqlite":
        pytest.skip("SQLite has one writer at a time")
    with ThreadPoolExecutor(1) as pool:
        with database.write() as connection:
            first(connection)
            waiting = pool.submit(in_transaction, database, second)
            blocks = "SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            wait_until(lambda: waiting.done() or connection.scalar(sa.text(blocks)))
        return waiting.result()


def test_a_write_that_races_a_merge_or_an_erasure_is_not_stranded(database):
    def writing(user):
        return lambda connection: write_events(connection, [EventRow(user, "a", "view")])

    write(database, ("ann", "a", "view"))
    racing(database, writing("early"), lambda connection: merge_users(connection, "early", "ann"))
    racing(database, lambda connection: merge_users(connection, "late", "ann"), writing("late"))
    assert owners(database) == ["ann"] * 3
    racing(database, writing("early"), lambda connection: erase_user(connection, "ann"))
    assert owners(database) == []


@pytest.mark.parametrize("same", [{"id": "1"}, {"timestamp": 5}])
def test_two_servers_that_get_one_event_at_once_store_it_once(database, same):
    other = EventRow("bob", "a", "view")
    rows = [other, EventRow("ann", "a", "view", **same)]
    write(database, other)
    counts = racing(database, *[lambda connection: write_events(connection, rows)] * 2)
    assert (counts.added, counts.unchanged) == (1, 1)
    assert sorted(owners(database)) == ["ann", "bob", "bob", "bob"]


def test_old_events_and_long_histories_go_in_batches(database):
    write(database, *((f"u{age}", "a", "view", now() - age * DAY + DAY // 2) for age in range(-1, 11)))
    expire_events(database, 3, Event(), keep_expiring, batch=2)
    assert owners(database) == ["u-1", "u0", "u1", "u2", "u3"]
    with running_maintenance(database, None, Event(), event_days=1):
        wait_until(lambda: owners(database) == ["u-1", "u0", "u1"])

    write(database, *(("bot", "a", "view", time) for time in range(8)))
    shorten_history(database, "bot", batch=2)
    with database.read() as connection:
        assert [each.time for each in stored_profile(connection, "bot").events] == [6, 7]
        assert count_by_type(connection) == {"view": 5}


def test_the_schedule_notices_what_training_would(database):
    def rises(work, *arguments, **options):
        before = in_transaction(database, data_revision)
        in_transaction(database, work, *arguments, **options)
        after = in_transaction(database, data_revision)
        assert after >= before
        return after > before

    timed = [EventRow("ann", "a", "view", time) for time in range(3)]
    assert rises(write_events, timed)
    assert in_transaction(database, read_schedule, 60).idle_reason == "too_little_data"
    assert not rises(write_events, timed)
    assert rises(merge_users, "ann", "bob")
    assert not rises(merge_users, "nobody", "bob")
    assert not rises(define_type, "view", "interest", public=True)
    assert rises(define_type, "view", "ignored", public=False)
    assert not rises(write_events, [EventRow("cy", "a", "view")])
    assert in_transaction(database, read_schedule, 60).idle_reason == "no_ratings"
    assert rises(define_type, "view", "dislike", public=False)
    assert rises(erase_user, "bob")
