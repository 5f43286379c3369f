"""Which list an event counts for, and what finding that out costs."""

import random
from collections import Counter

import pytest
import sqlalchemy as sa

from app.core.values import now
from app.events.locks import settled_arrival
from app.events.service import EventRow, write_events
from app.placements import summing
from app.placements.batches import first_id_at
from app.placements.crediting import FOLLOW_UP
from app.placements.definitions import write_placement
from app.placements.recording import Recorder
from app.placements.schemas import Placement
from app.placements.tables import comparison_days
from models.data.profile import DAY


@pytest.fixture
def serve(database):
    """Stores a list. Its variant is its id, so that the sums tell the lists apart."""
    with database.write() as connection:
        write_placement(connection, "home", Placement())

    def serve(list_id, user, items):
        recorder = Recorder(database)
        recorder.add((list_id, 1, list_id, user, items))
        recorder.flush()

    return serve


def list_id(number):
    return first_id_at(now()) + f"{number:020x}"


def write(database, rows):
    with database.write() as connection:
        write_events(connection, rows)


def credited(database):
    assert summing.catch_up(database, settled_arrival(database), 600)
    with database.read() as connection:
        rows = connection.execute(comparison_days.select().where(comparison_days.c.type != "")).all()
    return Counter({(row.variant, row.type): row.count for row in rows})


@pytest.mark.parametrize("seed", range(3))
def test_each_event_counts_once_for_the_list_that_a_plain_search_finds(database, serve, monkeypatch, seed):
    """Times come in any order. Each event has a type of its own, so that the sums name it."""
    monkeypatch.setattr(summing, "_ARRIVALS_AT_ONCE", 1)
    monkeypatch.setattr(summing, "PAUSE_SECONDS", 0)
    draw, made_up = random.Random(seed), [list_id(9), "mail-7"]
    lists = {list_id(number): items for number, items in enumerate((["a"], ["a", "b"], ["b"]))}
    for each, items in lists.items():
        serve(each, "ada", items)
    log, expected = [], {}
    for number in range(90):
        named = draw.choice([*lists, *made_up, *[None] * 9])
        time = draw.randrange(40) * DAY + draw.choice([0, 0, 1])
        log.append(EventRow(draw.choice("uv"), draw.choice("ab"), f"t{number}", time, None, None, named))
        responses = [each for each in log if each.item in lists.get(each.recommendation, ())]
        for event in log:
            before = [
                each
                for each in responses
                if each[:2] == event[:2] and 0 <= event.timestamp - each.timestamp <= FOLLOW_UP
            ]
            if event in responses:
                expected.setdefault(event.type, event.recommendation)
            elif before and event.recommendation not in made_up:
                latest = max(reversed(before), key=lambda each: each.timestamp)
                expected.setdefault(event.type, latest.recommendation)
    for start in range(0, len(log), 30):
        write(database, log[start : start + 30])
        found = credited(database)
    assert found == Counter((named, kind) for kind, named in expected.items())


@pytest.mark.parametrize("at_once", [2, 250])
def test_events_that_come_before_their_list_count_once(database, serve, monkeypatch, at_once):
    monkeypatch.setattr(summing, "_ARRIVALS_AT_ONCE", at_once)
    first, second, time = list_id(1), list_id(2), now()
    rows = [EventRow("ada", "a", "click", time + n, recommendation=first) for n in (4, 0, 8, 2, 6)]
    rows += [EventRow("ada", "a", "cart", time + n) for n in (-1, 1, 3, 9)]
    rows += [EventRow("ada", "a", "purchase", time + 10, recommendation=second)]
    write(database, rows)
    assert not credited(database)
    serve(first, "ada", ["a"])
    assert credited(database) == {(first, "click"): 5, (first, "cart"): 3}
    serve(second, "ada", ["other"])
    assert credited(database) == {(first, "click"): 5, (first, "cart"): 3, (first, "purchase"): 1}


def test_a_made_up_list_earns_nothing_even_after_a_real_click(shop):
    shop.define()
    served = shop.ask(user="ada")
    shop.click("ada", served)
    for made_up in ("f" * 32, list_id(1), "0" * 32, "anything"):
        shop.click("ada", served, recommendation=made_up, value=1_000)
    assert shop.counts() == {"click": 1}


def test_a_deleted_click_earns_nothing_more(shop):
    shop.define()
    served = shop.ask(user="ada")
    shop.click("ada", served)
    assert shop.counts() == {"click": 1}
    shop.client.delete("/v1/events?user=ada&type=click").raise_for_status()
    shop.send({"user": "ada", "item": served["items"][0]["item"], "type": "purchase"})
    assert shop.counts() == {"click": 1}


def work_done(database, action):
    """In steps of SQLite's machine, or in the entries and rows that PostgreSQL has read."""
    work, read = [0], "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"

    def step():
        work[0] += 1

    def before_statement(connection, *_):
        connection.connection.driver_connection.set_progress_handler(step, 100)

    def counter(sign):
        def add(connection):
            work[0] += sign * connection.connection.driver_connection.execute(read).fetchone()[0]

        return add

    if database.engine.name == "sqlite":
        hooks = {"before_cursor_execute": before_statement}
    else:
        hooks = {"begin": counter(-1), "commit": counter(1), "rollback": counter(1)}
    for name, hook in hooks.items():
        sa.event.listen(database.engine, name, hook)
    action()
    for name, hook in hooks.items():
        sa.event.remove(database.engine, name, hook)
    return work[0]


@pytest.mark.parametrize("step", [1, 0, -1], ids=["rising", "equal", "falling"])
def test_the_work_grows_in_step_with_one_visitors_clicks(database, serve, step):
    def work_for(clicks):
        named, time, user = list_id(clicks), now(), f"u{clicks}"
        serve(named, user, ["a"])
        write(
            database,
            [
                EventRow(user, "a", "click", time + step * n, None, str(n), named if n % 2 == 0 else None)
                for n in range(clicks)
            ],
        )
        work = work_done(database, lambda: credited(database))
        assert credited(database)[named, "click"] >= clicks - 1
        return work

    small, large = work_for(1_000), work_for(4_000)
    assert 0 < large < 5 * small


def test_a_backlog_is_summed_in_many_transactions(database, serve, monkeypatch):
    monkeypatch.setattr(summing, "_TRANSACTION_SECONDS", 0)
    named, commits = list_id(1), []
    serve(named, "ada", ["a"])
    write(database, [EventRow("ada", "a", "click", recommendation=named)] * 1_000)
    sa.event.listen(database.engine, "commit", commits.append)
    assert credited(database) == {(named, "click"): 1_000}
    assert len(commits) >= 10
