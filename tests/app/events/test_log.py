"""The log under the routes: bulk writes, and following it while others write."""

import pytest

from app.events.locks import settled_arrival
from app.events.service import EventRow, newest_events, preview_events, write_events
from app.events.totals import count_by_type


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
        assert newest_events(connection, "u\\166", 2) == [row[1:5] for row in rows[499:501]]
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
