"""On a real scheduler with worker processes."""

import os
import signal
from threading import Event

import numpy as np
import pytest
from distributed import LocalCluster

from app.jobs.lease import Lease
from app.jobs.worker import run_next_job
from app.training import cluster, loading, store
from app.training.service import HANDLERS, request_retrain, train_model
from models.arrays import no_progress
from models.data.profile import Profile
from models.options import TrainingOptions
from tests.app.support import invented_ratings, store_ratings

OPTIONS = TrainingOptions("dm-continuous")
# So few users that none is held out, which keeps the run short.
ROWS = [row for row in invented_ratings() if int(row[0][1:]) < 25]


@pytest.mark.parametrize("parts", [1, 2, 7, 100])
def test_the_ranges_hold_every_user_once(database, parts):
    store_ratings(database, ROWS)
    cuts = loading.cut_users(database, parts, lambda: None)
    counts = [
        loading.load_users(database, *ends).user_count
        for ends in zip(["", *cuts], [*cuts, None], strict=True)
    ]
    assert (sum(counts), len(counts)) == (25, pytest.approx(min(parts, 25), abs=1))
    assert max(counts) <= 25 / parts + 2


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_killed_worker_does_not_lose_the_job(database, dask_client, monkeypatch, caplog):
    store_ratings(database, ROWS)
    here = train_model(database, OPTIONS, no_progress)
    monkeypatch.setenv("FORETASTE_DASK_SCHEDULER", dask_client.scheduler.address)
    victims, report = list(dask_client.run(os.getpid).values())[:1], Lease.report

    def kill_one_under_way(lease, done):
        if done > 0.02 and victims:
            os.kill(victims.pop(), signal.SIGKILL)
        report(lease, done)

    monkeypatch.setattr(Lease, "report", kill_one_under_way)
    request_retrain(database, OPTIONS)
    assert run_next_job(database, HANDLERS, Event())
    assert "A Dask worker was lost" in caplog.text
    there, profile = store.load_version(database, 1), Profile({"i0": 5, "i1": 2})
    np.testing.assert_allclose(
        *(model.predict(profile, here.items.ids).mean for model in (there, here)), atol=5e-3
    )


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_address_that_is_none_gets_a_message(database, monkeypatch):
    monkeypatch.setenv("FORETASTE_DASK_SCHEDULER", "nonsense://")
    with pytest.raises(cluster.ClusterUnavailable, match="FORETASTE_DASK_SCHEDULER"):
        train_model(database, OPTIONS, no_progress)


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
