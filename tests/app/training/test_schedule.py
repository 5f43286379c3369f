from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Event

import numpy as np
import pytest

from app.cli.maintenance import keep_schedule
from app.cli.working import HANDLERS
from app.imports.tables import imports
from app.jobs.lease import Lease, LeaseLost
from app.jobs.presence import announce
from app.jobs.service import claim
from app.jobs.worker import run_next_job
from app.ratings.tables import ratings
from app.training.service import queue_if_due, run_retrain
from app.training.tables import model_versions, schedule
from tests.app.support import COMMAND, invented_ratings, running, wait_until

HOUR = 3_600


@pytest.fixture
def tick(admin, database, trained):
    """Lets two hours pass on an hourly schedule, and gives the job that is then queued."""
    with database.write() as connection:
        quick = connection.execute(model_versions.select()).one().record
        connection.execute(model_versions.update().values(record=quick | {"sizes": {"restarts": 1}}))

    def tick():
        with database.write() as connection:
            for column in (model_versions.c.created_at, schedule.c.queued_at):
                connection.execute(column.table.update().values({column: column - 2 * HOUR * 10**6}))
        announce(database, "worker", HOUR)
        return keep_schedule(database, HOUR)

    return tick


def rate(admin, *rows):
    body = {"ratings": [{"user": user, "item": item, "rating": rating} for user, item, rating in rows]}
    admin.post("/v1/ratings", json=body).raise_for_status()


def scramble(admin):
    random = np.random.default_rng(0)
    rate(admin, *((user, item, int(random.integers(1, 6))) for user, item, _ in invented_ratings()))


def work(admin, database):
    """Runs the oldest job that waits, and gives the newest."""
    assert run_next_job(database, HANDLERS, Event())
    return admin.get("/v1/admin/jobs").json()["jobs"][0]


def status(admin):
    return admin.get("/v1/admin/schedule").json()["status"]


def overview(admin):
    return admin.get("/v1/admin/overview").json()


def test_it_retrains_once_the_data_has_changed_and_the_time_has_passed(admin, database, tick):
    assert status(admin) == "off"
    assert (tick(), status(admin)) == (None, "idle")
    rate(admin, ("new", "i0", 5))
    assert status(admin) == "due"
    assert tick()
    assert (tick(), status(admin)) == (None, "training")
    job = work(admin, database)
    assert (job["scheduled"], job["activated"], "not clearly worse" in job["reason"]) == (True, True, True)
    assert overview(admin)["model"]["sizes"] == {"restarts": 1}
    assert status(admin) == "idle"
    rate(admin, ("new", "i1", 1))
    assert (queue_if_due(database, HOUR), status(admin)) == (None, "waiting")
    assert tick()


def test_racing_workers_queue_one_job(admin, database, tick):
    tick()
    rate(admin, ("new", "i0", 5))
    with ThreadPoolExecutor(8) as pool:
        queued = [job for job in pool.map(lambda _: queue_if_due(database, HOUR), range(8)) if job]
    assert len(queued) == len(admin.get("/v1/admin/jobs").json()["jobs"]) == 1


def test_a_bad_model_is_refused_once_and_goes_live_only_by_hand(admin, database, tick):
    scramble(admin)
    tick()
    job = work(admin, database)
    assert (job["status"], job["model_version"], job["activated"]) == ("succeeded", 2, False)
    assert "clearly worse than the active version" in job["reason"]
    seen = overview(admin)
    assert (seen["model"]["version"], seen["next_steps"][0]["code"]) == (1, "review_job")
    assert (tick(), status(admin)) == (None, "idle")

    rate(admin, ("new", "i0", 5))
    assert tick()
    admin.post("/v1/admin/retrain")
    assert admin.get("/v1/admin/schedule").json()["last_job"]["status"] == "cancelled"
    assert work(admin, database)["activated"]
    assert "review_job" not in str(overview(admin)["next_steps"])


def test_a_failed_retrain_waits_for_the_next_interval(admin, database, tick):
    rate(admin, ("new", "i0", 5))
    tick()
    with database.write() as connection:
        connection.execute(ratings.delete())
    assert work(admin, database)["status"] == "failed"
    assert tick() is None
    rate(admin, ("new", "i0", 5))
    assert "review_job" not in str(overview(admin)["next_steps"])  # it failed for want of ratings
    admin.post(f"/v1/admin/jobs/{tick().id}/cancel")
    assert (queue_if_due(database, HOUR), status(admin)) == (None, "waiting")


def test_a_rollback_pauses_it_and_resuming_does_not_bring_that_model_back(admin, database, tick):
    rate(admin, ("new", "i0", 5))
    tick()
    work(admin, database)
    admin.post("/v1/admin/models/2/activate")
    assert status(admin) == "idle"
    admin.post("/v1/admin/models/1/activate")
    assert status(admin) == "paused"
    assert "Version 2 was rolled back" in overview(admin)["next_steps"][0]["detail"]
    assert admin.post("/v1/admin/schedule/resume").json()["status"] == "idle"
    assert tick() is None
    rate(admin, ("new", "i1", 1))
    assert tick()


def test_an_idle_schedule_says_why(admin, database, tick):
    def why():
        return admin.get("/v1/admin/schedule").json()["idle_reason"]

    tick()
    assert why() == "up_to_date"
    scramble(admin)
    assert why() is None
    tick()
    assert not work(admin, database)["activated"]
    assert why() == "declined"
    admin.post("/v1/admin/models/2/activate")
    assert why() == "up_to_date"
    admin.post("/v1/admin/models/1/activate")
    admin.post("/v1/admin/schedule/resume")
    assert why() == "declined"
    with database.write() as connection:
        connection.execute(ratings.delete())
    assert why() == "no_ratings"


def test_a_retrain_under_way_says_at_once_that_it_will_not_go_live(admin, database, tick):
    job = admin.post("/v1/admin/retrain").json()
    assert overview(admin)["retrains"] == [{"job": job, "may_go_live": True, "reason": None}]
    admin.post("/v1/admin/models/1/activate")
    [foretold] = overview(admin)["retrains"]
    ended = work(admin, database)
    assert (foretold["may_go_live"], foretold["reason"]) == (ended["activated"], ended["reason"])
    assert (ended["activated"], overview(admin)["retrains"]) == (False, [])


def test_pausing_stops_a_running_retrain_and_later_ones(admin, database, tick):
    rate(admin, ("new", "i0", 5))
    tick()
    lease = Lease(database, claim(database, HANDLERS))
    paused = admin.post("/v1/admin/schedule/pause").json()
    assert (paused["paused"], paused["last_job"]["status"]) == (True, "cancelled")
    with pytest.raises(LeaseLost):
        run_retrain(database, lease)
    assert len(admin.get("/v1/admin/models").json()["models"]) == 1
    assert tick() is None
    admin.post("/v1/admin/schedule/resume")
    assert tick()


def test_it_waits_for_an_import_to_finish(admin, database, tick):
    rate(admin, ("new", "i0", 5))
    with database.write() as connection:
        merging = {"kind": "ratings", "status": "merging", "chunks": 2, "counts": {}, "touched_at": 0}
        connection.execute(imports.insert().values(merging))
    assert tick() is None


def test_an_erased_user_has_no_part_in_the_next_model(admin, database, tick):
    rate(admin, ("leaver", "only-theirs", 5))
    tick()
    assert work(admin, database)["activated"]
    assert overview(admin)["model"]["items"] == 21
    admin.delete("/v1/users/leaver")
    assert tick()
    work(admin, database)
    model = overview(admin)["model"]
    assert (model["version"], model["users"], model["items"], model["ratings"]) == (3, 80, 20, 960)


def test_a_write_during_training_counts_as_a_change(admin, database, tick):
    admin.post("/v1/admin/retrain")
    lease = Lease(database, claim(database, HANDLERS))
    erase_once = cache(lambda: admin.delete("/v1/users/u0"))
    lease.report = lambda done: done and erase_once()  # progress is 0 while the ratings are read
    run_retrain(database, lease)
    model = overview(admin)["model"]
    assert (model["version"], model["users"], model["data_changed"]) == (2, 80, True)


@pytest.mark.processes
def test_a_real_worker_keeps_the_schedule_and_signs_off(admin, database_url, tick):
    rate(admin, ("new", "i0", 5))
    with running(COMMAND, "worker", database_url=database_url, env={"FORETASTE_RETRAIN_EVERY": "1s"}):
        wait_until(lambda: overview(admin)["model"]["version"] == 2)
        seen = overview(admin)
        assert (seen["workers"], seen["schedule"]["every_seconds"]) == (1, 1)
    assert overview(admin)["workers"] == 0
