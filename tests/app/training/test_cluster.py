"""On a real scheduler with worker processes."""

import os
import signal
import threading
from threading import Event

import numpy as np
import pytest
from distributed import LocalCluster

from app.cli.working import HANDLERS
from app.events.service import EventRow, write_events
from app.jobs.lease import Lease
from app.jobs.worker import run_next_job
from app.ratings.tables import ratings
from app.training import cluster, loading, store
from app.training.interactions import InteractionReader
from app.training.service import request_retrain, train_model
from models.compute.arrays import no_progress
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.training.cluster import placement
from tests.app.support import invented_ratings, store_ratings
from tests.models.support import page
from tests.models.visitors import visitor, walks

OPTIONS = TrainingOptions("dm-continuous")
# So few users that none is held out, which keeps the run short.
ROWS = [row for row in invented_ratings() if int(row[0][1:]) < 25]

pytestmark = pytest.mark.processes


@pytest.mark.parametrize("parts", [1, 2, 7, 100])
def test_the_ranges_hold_every_user_once(database, parts):
    store_ratings(database, ROWS)
    spans = loading.cut_users(database, ratings.c.user_id, parts, lambda: None)
    counts = [loading.load_users(database, ends, {})[0].user_count for ends in spans]
    assert (sum(counts), len(counts)) == (25, pytest.approx(min(parts, 25), abs=1))
    assert max(counts) <= 25 / parts + 2


def test_events_and_ratings_train_on_the_workers(database, dask_client, monkeypatch):
    store_ratings(database, ROWS)
    with database.write() as connection:
        write_events(connection, [EventRow(*row) for row in walks(400)])
    here = train_model(database, TrainingOptions(restarts=1), no_progress).version
    monkeypatch.setenv("FORETASTE_DASK_SCHEDULER", dask_client.scheduler.address)
    monkeypatch.setattr(cluster, "ROWS_PER_RANGE", 800)
    monkeypatch.setattr(InteractionReader, "read", None)  # in this process alone
    there = train_model(database, TrainingOptions(restarts=1), no_progress).version
    assert there.items.ids == here.items.ids
    assert [there.record[name] for name in ("users", "ratings", "events")] == [400, len(ROWS), 3_200]
    np.testing.assert_array_equal(there.people, here.people)
    tables = (model.ranker.scorers["related"].table.as_matrix().toarray() for model in (there, here))
    np.testing.assert_allclose(*tables, atol=0.02)
    assert there.recommend(visitor("c11", "c12"), page(there, 1)).items == ["c13"]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_killed_worker_does_not_lose_the_job(database, dask_client, monkeypatch, caplog):
    store_ratings(database, ROWS)
    here = train_model(database, OPTIONS, no_progress).version
    monkeypatch.setenv("FORETASTE_DASK_SCHEDULER", dask_client.scheduler.address)
    monkeypatch.setattr(placement, "REPLACEMENT_SECONDS", 0)
    victims, report = list(dask_client.run(os.getpid).values())[:1], Lease.report

    def kill_one_under_way(lease, done):
        if done > 0.02 and victims:
            os.kill(victims.pop(), signal.SIGKILL)
        report(lease, done)

    monkeypatch.setattr(Lease, "report", kill_one_under_way)
    request_retrain(database, OPTIONS)
    assert run_next_job(database, HANDLERS, Event())
    assert ("takes over" in caplog.text, "starts again" in caplog.text) == (True, False)
    there, profile = store.load_version(database, 1), Profile({"i0": 5, "i1": 2})
    np.testing.assert_allclose(
        *(model.predict(profile, here.items.ids).mean for model in (there, here)), atol=5e-3
    )


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_address_that_is_none_gets_a_message(database, monkeypatch):
    monkeypatch.setenv("FORETASTE_DASK_SCHEDULER", "nonsense://")
    before = set(threading.enumerate())
    with pytest.raises(cluster.ClusterUnavailable, match="FORETASTE_DASK_SCHEDULER"):
        train_model(database, OPTIONS, no_progress)
    assert "IO loop" not in {each.name for each in set(threading.enumerate()) - before}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_scheduler_without_workers_gets_a_message(database, monkeypatch):
    store_ratings(database, ROWS)
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 3)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty:
        monkeypatch.setenv("FORETASTE_DASK_SCHEDULER", empty.scheduler_address)
        with pytest.raises(cluster.ClusterUnavailable, match="had no worker"):
            train_model(database, OPTIONS, no_progress)
        # As if the only worker went just after it was waited for.
        monkeypatch.setattr(cluster, "_wait_for_a_worker", lambda _client: None)
        with pytest.raises(cluster.ClusterUnavailable, match="were lost"):
            train_model(database, OPTIONS, no_progress)
