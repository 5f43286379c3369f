"""The quick form of the drill, and proof that its audit notices what it looks for."""

import json
import re
import sys
from collections import Counter
from contextlib import closing
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from app.core.database import Database
from app.jobs.service import enqueue
from tests.app.conftest import database_url, postgres  # noqa: F401
from tests.app.support import API_KEY, POSTGRES_URL, running, running_server, store_ratings, wait_until

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the drill needs Linux")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"] if POSTGRES_URL else ["sqlite"])
@pytest.mark.processes
def test_each_fault_under_load(database, capsys):
    with running(sys.executable, BENCHMARKS / "faults.py", "--quick", "--database", database) as drill:
        assert drill.wait(600) == 0
    if "Left out" in capsys.readouterr().out:
        pytest.skip("all passed but the full disk, which needs the right to mount a tmpfs")


@pytest.fixture
def audit(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return import_module("drill.audit")


def test_the_audit_finds_lost_and_torn_writes_and_waiting_jobs(audit, tmp_path):
    with closing(audit.Store(f"sqlite:///{tmp_path / 'test.db'}")) as store:
        with closing(Database(store.url)) as database:
            database.migrate()
            store_ratings(database, [("c0-0", "a", 1), ("c0-1", "a", 2), ("c0-2", "a", 3)])
            with database.write() as connection:
                enqueue(connection, "retrain", {})
        record = audit.Record(
            ratings={"c0-0": {"a": 1}, "c0-1": {"a": 5}, "c0-8": {"a": 1}},
            unconfirmed_ratings={"c0-2": {"a": 3, "b": 3}, "c0-9": {"a": 1}},
            unconfirmed_changes={"c0-0": [{"a": 1}, {}], "c0-7": [{"a": 1}, {"a": 2}]},
            items={"a": "Lost title"},
            answers={"lost": {"a": 4}},
        )
        assert audit.lost_writes(store, record) == 5
        assert audit.torn_writes(store, record) == 2
        assert audit.unended_jobs(store) == 1


def test_the_audit_finds_a_reply_that_is_not_its_versions(audit):
    answers = {version: [{"model_version": version, "score": version / 10}] for version in (1, 2)}
    record = audit.Record()
    for version, score, times in [(1, 0.1, 100), (2, 0.1, 2), (3, 0.3, 1)]:
        record.replies[0, json.dumps({"model_version": version, "score": score}).encode()] = times
    assert audit.mixed_replies(record, answers) == 3


def test_the_audit_finds_events_that_are_lost_doubled_left_behind_or_partly_stored(audit):
    visits = import_module("drill.visits")
    merged, erased, cut_off = (visits.Visit(f"s{n}", f"a{n}") for n in range(3))
    for visit, change in zip((merged, erased), visits.EVENT_CHANGES, strict=True):
        visit.allowed, visit.change = [list(visit.steps("vwxyz", change))[-1].after], change
    cut_off.allowed = [Counter(), next(cut_off.steps("vwxyz", None)).after]
    record = audit.Record(visits=[merged, erased, cut_off])
    sound = [*(("a0", item) for item in "vwxyz"), ("s1", "v"), ("s1", "w")]

    def found(rows):
        return list(audit.event_findings(SimpleNamespace(sql=lambda _: rows), record).values())

    assert found(sound) == found([*sound, *cut_off.allowed[1]]) == [0, 0, 0, 0]
    assert found(sound[1:]) == [1, 0, 0, 0]
    assert found([*sound, ("a0", "v")]) == [0, 1, 0, 0]
    assert found([*sound, ("s0", "v"), ("a1", "x")]) == [0, 0, 2, 0]
    assert found([*sound, ("s2", "v")]) == [0, 0, 0, 1]


def change_in(method, path, body):
    """Which change a request makes, if any. A user's first write has several ratings."""
    if method == "DELETE":
        return "erasures_of_events" if "account" in path else "erasures"
    if path == "/v1/user-merges":
        return "merges"
    if len(rows := (body or {}).get("ratings", [])) == 1:
        return "deletions" if rows[0]["rating"] is None else "updates"
    return "none"


@pytest.mark.processes
def test_a_change_without_effect_fails_the_drill(audit, database_url, monkeypatch, capsys):  # noqa: F811
    """The drill's own clients and verdict, with a real server. In turn, one kind of change never arrives."""
    load, size = import_module("drill.load"), import_module("drill.sizes").QUICK
    exchange, broken = load._Connection._exchange, None

    async def acknowledge_in_passing(connection, method, path, body):
        if change_in(method, path, body) == broken:
            return (204, b"") if method == "DELETE" else (200, b"{}")
        return await exchange(connection, method, path, body)

    def passes(server, store):
        for table in ("ratings", "events", "user_merges"):
            store.sql(f"DELETE FROM {table}")
        record = load.Record()

        def has_made_each_change():
            made = {*record.changes.copy().values(), *(visit.change for visit in record.visits)}
            return made >= {*load.CHANGES, *load.EVENT_CHANGES}

        with load.under_load([server], record, size):
            wait_until(lambda: record.errors or has_made_each_change())
        assert not record.errors
        fleet = SimpleNamespace(store=store, servers=[], workers=[], close=lambda: None)
        return import_module("faults").judge(fleet, record, [])

    monkeypatch.setattr(audit, "own_answers", lambda _: {})  # no model is trained
    monkeypatch.setattr(load._Connection, "_exchange", acknowledge_in_passing)
    monkeypatch.setattr(load, "_ROLES", [load._Client.rate] * 3 + [load._Client.visit] * 2)
    monkeypatch.setattr(load, "_STATEFUL_PAUSE", 0)
    monkeypatch.setattr(load, "API_KEY", API_KEY)
    with (
        running_server("--no-worker", database_url=database_url) as admin,
        closing(audit.Store(database_url.replace("postgresql:", "postgresql+psycopg:"))) as store,
    ):
        admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1}).raise_for_status()
        server = SimpleNamespace(port=admin.base_url.port, kills=0, is_up=True)
        assert passes(server, store)
        for broken in load.CHANGES:
            assert not passes(server, store)
            assert re.findall(r"(\w+) among them: [1-9]", capsys.readouterr().out) == [broken]
        for broken in load.EVENT_CHANGES:  # noqa: B007
            assert not passes(server, store)
            assert re.search(r"Events left behind.*: [1-9]", capsys.readouterr().out)
