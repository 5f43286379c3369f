"""Importing events into both databases."""

import random

import pytest
import sqlalchemy as sa

from app.catalog.tables import items
from app.core.values import WriteCounts
from app.events.service import EventRow, write_events
from app.events.tables import MAX_TYPES, events
from app.events.totals import count_by_type
from app.events.types import add_types
from app.imports.formats import BadFile
from app.imports.options import ImportOptions
from tests.app.imports.support import import_events
from tests.app.imports.test_erasing import USER, erase, tables_with, wait_an_hour
from tests.app.imports.test_resuming import interrupted, retried
from tests.app.imports.test_uploads import URL, count, finished, upload


@pytest.fixture
def load(database, saved, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.event_chunks.PER_CHUNK", 8)
    return lambda content, **flags: import_events(
        database, saved(content), ImportOptions(**flags), lambda *_: None
    )


def stored(database, *columns):
    query = sa.select(*events.c[columns]).order_by(*events.c["user_id", "timestamp", "arrival"])
    with database.read() as connection:
        return [tuple(row) for row in connection.execute(query)]


def test_an_import_stores_what_requests_would_and_a_second_adds_nothing(database, load):
    draw = random.Random(0)
    rows = [
        (
            draw.choice("uvwxy"),
            draw.choice(["a", "b\\", "c", "d"]),
            draw.choice(["view", "cart"]),
            time,
            value,
        )
        for time, value in ((1_700_000_000 + draw.randrange(6), draw.choice([0.0, 0.1])) for _ in range(120))
    ]
    lines = ["user,item,type,timestamp,value", *(",".join(map(str, row)) for row in rows)]
    first = load("\n".join(lines[:6])).counts.added
    once = {}
    for user, item, name, time, value in rows:
        once.setdefault((user, item, name, time * 10**6), value)
    expected = WriteCounts(added=len(once) - first, unchanged=len(rows) - len(once) + first)
    assert load("\n".join(lines), dry_run=True).counts == load("\n".join(lines)).counts == expected
    assert load("\n".join(lines)).counts == WriteCounts(unchanged=len(rows))
    in_order = sorted(((*key, value) for key, value in once.items()), key=lambda row: (row[0], row[3]))
    assert stored(database, "user_id", "item_id", "type", "timestamp", "value") == in_order
    with database.read() as connection:
        assert sum(count_by_type(connection).values()) == len(once)
    assert count(database, items) == 4


def test_rows_with_no_time_are_each_an_event_but_only_once(database, load):
    log = "user,item\n" + "u,b\nu,a\nv,a\nu,b\n" * 4
    assert load(log).counts == WriteCounts(added=16)
    assert load(log + "u,b\n").counts == WriteCounts(added=1, unchanged=16)
    assert load(log, type="purchase", dry_run=True).counts == WriteCounts(added=16)
    assert "".join(item for (item,) in stored(database, "item_id")) == "bab" * 4 + "b" + "aaaa"


def test_an_id_settles_what_is_the_same_for_its_user_item_and_type(database, load):
    log = "id,user,item,time\n1,u,a,2025-01-31\n2,u,a,2025-01-31\n1,u,a,2025-02-01\n"
    log += ",u,a,2025-01-31\n,u,b,2025-01-31\n"
    assert load(log).counts == WriteCounts(added=3, unchanged=2)
    assert stored(database, "id", "natural_key") == [("1", None), ("2", None), (None, True)]
    other = load("id,user,item,type\n1,v,c,View\n")
    assert other.counts == WriteCounts(added=1)
    assert "'view' (stored) and 'View'" in other.assumptions[-1]
    order = "id,user,item\n" + "".join(f"o-7,w,{item}\n" for item in "abb")
    for counts in (WriteCounts(added=2, unchanged=1), WriteCounts(unchanged=3)):
        summary = load(order)
        assert summary.counts == counts
    assert "--columns id=-" in " ".join(summary.assumptions)


def test_a_merged_users_rows_go_to_the_user_they_became(admin, database, load):
    load("user,item\nvisit,a\n")
    assert admin.post("/v1/user-merges", json={"from": "visit", "into": "ann"}).is_success
    assert load("user,item\nvisit,a\nvisit,b\n").counts == WriteCounts(added=1, unchanged=1)
    assert load("user,item\nvisit,c\n").counts == WriteCounts(added=1)
    assert stored(database, "user_id") == [("ann",)] * 3


def test_a_request_that_gets_in_first_does_not_stop_an_import(database, load, monkeypatch):
    if database.engine.name == "sqlite":
        pytest.skip("SQLite has one writer at a time")
    with database.write() as connection:
        write_events(connection, [EventRow("u", "a", "view", 1_700_000_000 * 10**6)])
    monkeypatch.setattr("app.imports.kinds.event_chunks._is_all_new", lambda *_: True)
    assert load("u,a,1700000000\nu,b,1700000000\n").counts == WriteCounts(added=1, unchanged=1)


def test_a_file_with_one_type_too_many_stores_nothing(database, load):
    with database.write() as connection:
        add_types(connection, [f"t{n}" for n in range(MAX_TYPES - 1)])
    with pytest.raises(BadFile, match="'view' would be one more"):
        load("user,item,type\nu,a,cart\nu,a,view\n", dry_run=True)
    assert load("user,item,type\nu,a,cart\nu,a,t0\n").counts.added == count(database, events) == 2


def test_an_interrupted_upload_goes_on_without_a_user_who_was_erased(admin, database, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.event_chunks.PER_CHUNK", 2)
    log = f"user,item,value\nA,a,\nA,a,\nB,a,\nB,b,\n{USER},a,\n{USER},b,x\nNA,a,\nB,c,x\n"
    job_id = interrupted(admin, database, log, kind="events", type="purchase")
    assert count(database, events) == 2
    erase(admin, database)
    summary = retried(admin, database, job_id)["summary"]
    assert (summary["counts"]["added"], summary["counts"]["stale"], summary["no_user"]) == (4, 1, 1)
    assert summary["types"] == [{"type": "purchase", "count": 5}]
    rejects = admin.get(f"{URL}/{job_id}/rejects").text
    assert ('"B","c"' in rejects, USER in rejects) == (True, False)
    wait_an_hour(database)
    assert tables_with(database, USER) == []


def test_a_queued_upload_does_not_bring_back_an_erased_user(admin, database):
    accepted = upload(admin, f"user,item\n{USER},a\nbob,a\n", kind="events")
    erase(admin, database)
    assert finished(admin, database, accepted)["summary"]["counts"]["added"] == 1
    wait_an_hour(database)
    assert tables_with(database, USER) == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_options_of_another_kind_are_refused(admin):
    for kind, name, value in [
        ("events", "scale", "1:5:1"),
        ("ratings", "type", "view"),
        ("events", "type", ""),
    ]:
        reply = upload(admin, kind=kind, **{name: value})
        assert (reply.status_code, name in reply.json()["detail"]) == (422, True)
