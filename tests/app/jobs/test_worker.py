import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, Thread

import pytest

from app.core.errors import Conflict, DatabaseUnavailable
from app.core.state import read_state, update_state
from app.jobs.lease import Lease, LeaseLost
from app.jobs.service import MAX_LAPSES, claim, enqueue, get_job
from app.jobs.worker import run_next_job, run_worker
from tests.app.support import running, wait_until

LAPSED = -1  # the length of a lease that has run out as soon as it is given

STUCK_WORKER = """
import sys, threading
from app.core.database import Database
from app.jobs.worker import run_worker
never = threading.Event()
run_worker(Database(sys.argv[1]), {"chore": lambda database, lease: never.wait(120)}, never, lease_seconds=1)
"""


def add_job(database, kind="chore"):
    with database.write() as connection:
        return enqueue(connection, kind, {}).id


def succeed(database, lease):
    with database.write() as connection:
        update_state(connection, activations=lease.job.attempt)
        lease.succeed(connection, {"reason": "done"})


def run_one(database, handler):
    return run_next_job(database, {"chore": handler}, Event())


@contextmanager
def worker(database, handler):
    stop = Event()
    thread = Thread(target=run_worker, args=(database, {"chore": handler}, stop))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_job_runs_once(database):
    job_id = add_job(database)
    assert run_one(database, succeed)
    assert not run_one(database, succeed)
    job = get_job(database, job_id)
    assert (job.status, job.progress, job.result) == ("succeeded", 1, {"reason": "done"})
    assert job.created_at <= job.started_at <= job.finished_at


def test_a_worker_leaves_kinds_that_it_does_not_know(database):
    job_id = add_job(database, "other")
    assert not run_one(database, succeed)
    assert get_job(database, job_id).status == "queued"


def test_racing_workers_never_share_a_job(database):
    job_ids = [add_job(database) for _ in range(20)]

    def claim_all(_):
        return [job.id for job in iter(lambda: claim(database, ["chore"], 600), None)]

    with ThreadPoolExecutor(4) as pool:
        claimed = [job_id for some in pool.map(claim_all, range(4)) for job_id in some]
    assert sorted(claimed) == sorted(job_ids)


def test_renewing_keeps_others_away(database):
    add_job(database)
    Lease(database, claim(database, ["chore"], LAPSED), 600).renew()
    assert claim(database, ["chore"]) is None


def test_a_killed_workers_job_is_taken_over(database, database_url):
    job_id = add_job(database)
    with running(sys.executable, "-c", STUCK_WORKER, database_url) as process:
        wait_until(lambda: get_job(database, job_id).status == "running")
        process.kill()
    wait_until(lambda: run_one(database, succeed))
    job = get_job(database, job_id)
    assert (job.status, job.attempt) == ("succeeded", 2)


def test_a_replaced_worker_changes_nothing(database):
    job_id = add_job(database)
    old = Lease(database, claim(database, ["chore"], LAPSED))
    new = claim(database, ["chore"])
    for write in (old.renew, old.hand_back, lambda: old.fail("x", "y"), lambda: succeed(database, old)):
        with pytest.raises(LeaseLost):
            write()
    with pytest.raises(LeaseLost):
        old.report(0.5)
    assert get_job(database, job_id) == new
    with database.read() as connection:
        assert read_state(connection).activations == 0


def test_a_stopped_worker_hands_its_job_back(database):
    def endless(database, lease):
        wait_until(lambda: lease.report(0.25))

    job_id = add_job(database)
    with worker(database, endless):
        wait_until(lambda: get_job(database, job_id).progress == 0.25)
    assert get_job(database, job_id).status == "queued"
    assert claim(database, ["chore"]).lapses == 0


def test_a_job_that_keeps_losing_its_worker_fails(database):
    job_id = add_job(database)
    for _ in range(MAX_LAPSES):
        claim(database, ["chore"], LAPSED)
    run_one(database, succeed)
    job = get_job(database, job_id)
    assert (job.status, job.error_code) == ("failed", "worker_lost")


@pytest.mark.parametrize(
    ("error", "code", "shown"),
    [(Conflict("disk on fire"), "conflict", True), (RuntimeError("disk on fire"), "internal_error", False)],
)
def test_a_failure_is_recorded_and_shown_only_if_meant_for_users(database, error, code, shown):
    def fail(database, lease):
        raise error

    job_id = add_job(database)
    run_one(database, fail)
    job = get_job(database, job_id)
    assert (job.status, job.error_code, "disk on fire" in job.error_detail) == ("failed", code, shown)


def test_a_failure_is_logged_by_its_code_since_its_detail_may_quote_ratings(database, caplog):
    def fail(database, lease):
        raise Conflict("u17 rated 9.5")

    job_id = add_job(database)
    run_one(database, fail)
    assert caplog.messages[-1] == f"Job {job_id} failed: conflict"
    assert "u17" not in caplog.text


def test_an_outage_ends_neither_the_job_nor_the_worker(database, monkeypatch):
    def away_at_first(database, lease):
        if lease.job.attempt == 1:
            lease.hand_back()
            raise DatabaseUnavailable("away")
        succeed(database, lease)

    monkeypatch.setattr("app.jobs.worker.OUTAGE_PAUSE_SECONDS", 0)
    job_id = add_job(database)
    with worker(database, away_at_first):
        wait_until(lambda: get_job(database, job_id).finished_at)
    assert get_job(database, job_id).status == "succeeded"
