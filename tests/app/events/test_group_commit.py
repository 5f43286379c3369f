"""Requests that share a transaction keep their own outcomes."""

import asyncio
from contextlib import contextmanager
from threading import Event

import pytest

from app.core.database import Writer
from app.core.errors import BadInput, Overloaded
from app.core.state import lock_state
from app.core.values import WriteCounts
from app.events import group_commit
from app.events.group_commit import GroupCommit
from app.events.service import EventRow, write_events
from app.events.tables import MAX_TYPES
from app.events.totals import count_by_type
from app.events.types import TooManyTypes

VIEW = EventRow("ann", "a", "view")


@pytest.fixture
def log(database):
    with database.write() as connection:
        write_events(connection, [VIEW])
    log = GroupCommit(Writer(database, lambda: None))
    yield log
    log.stop()


def together(log, database, monkeypatch, requests):
    """The requests' outcomes and the number of transactions, when all arrive during an earlier one."""
    begun, arrived, transactions, write = Event(), Event(), [], database.write

    @contextmanager
    def held_write():
        begun.set()
        arrived.wait(30)
        transactions.append(1)
        with write() as connection:
            yield connection

    async def send_all():
        first = asyncio.ensure_future(log.write([VIEW]))
        await asyncio.to_thread(begun.wait, 30)
        replies = asyncio.gather(first, *map(log.write, requests), return_exceptions=True)
        await asyncio.sleep(0)
        arrived.set()
        return (await replies)[1:]

    monkeypatch.setattr(database, "write", held_write)
    return asyncio.run(send_all()), len(transactions) - 1


def test_waiting_requests_share_a_transaction_and_get_their_own_counts(log, database, monkeypatch):
    once = VIEW._replace(id="1")
    outcomes, transactions = together(log, database, monkeypatch, [[once, VIEW], [once], [VIEW, once, VIEW]])
    assert outcomes == [WriteCounts(added=2), WriteCounts(unchanged=1), WriteCounts(added=2, unchanged=1)]
    assert transactions == 1


def test_a_request_that_fails_takes_no_other_with_it(log, database, monkeypatch):
    def append(connection, rows, real=group_commit.append):
        is_new = real(connection, rows)
        if any(row.user == "unstorable" for row in rows):
            raise BadInput("The database cannot hold this.")
        return is_new

    monkeypatch.setattr(group_commit, "append", append)
    too_many = [VIEW._replace(type=f"t{n}") for n in range(MAX_TYPES)]
    requests = [
        [VIEW],
        [VIEW, VIEW._replace(user="unstorable")],
        [VIEW],
        too_many,
        [VIEW._replace(type="cart")],
    ]
    outcomes, _ = together(log, database, monkeypatch, requests)
    assert list(map(type, outcomes)) == [WriteCounts, BadInput, WriteCounts, TooManyTypes, WriteCounts]
    with database.read() as connection:
        assert count_by_type(connection) == {"view": 4, "cart": 1}


def test_what_does_not_fit_the_queue_is_refused(log, database, monkeypatch):
    monkeypatch.setattr(group_commit, "MAX_WAITING_EVENTS", 3)
    outcomes, _ = together(log, database, monkeypatch, [[VIEW] * 2, [VIEW] * 2, [VIEW]])
    assert list(map(type, outcomes)) == [WriteCounts, Overloaded, WriteCounts]


def test_only_a_new_item_waits_for_the_lock_of_the_state(log, database):
    if database.engine.name == "sqlite":
        pytest.skip("SQLite has one writer at a time")

    async def send_both():
        with database.write() as connection:
            lock_state(connection)
            new_item = asyncio.ensure_future(log.write([VIEW._replace(item="new")]))
            for _ in range(2):
                assert (await log.write([VIEW])).added == 1
            assert not new_item.done()
        assert (await new_item).added == 1

    asyncio.run(send_both())
