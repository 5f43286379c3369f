"""The quick form of the drill, and proof that its audit notices what it looks for."""

import json
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from app.database import Database
from app.jobs.service import enqueue
from tests.app.support import POSTGRES_URL, running, store_ratings

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the drill needs Linux")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"] if POSTGRES_URL else ["sqlite"])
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
            items={"a": "Lost title"},
            answers={"lost": {"a": 4}},
        )
        assert audit.lost_writes(store, record) == 5
        assert audit.torn_writes(store, record) == 1
        assert audit.unended_jobs(store) == 1


def test_the_audit_finds_a_reply_that_is_not_its_versions(audit):
    answers = {version: [{"model_version": version, "score": version / 10}] for version in (1, 2)}
    record = audit.Record()
    for version, score, times in [(1, 0.1, 100), (2, 0.1, 2), (3, 0.3, 1)]:
        record.replies[0, json.dumps({"model_version": version, "score": score}).encode()] = times
    assert audit.mixed_replies(record, answers) == 3
