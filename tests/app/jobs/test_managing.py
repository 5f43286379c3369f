from threading import Event

import pytest

from app.cli.working import HANDLERS
from app.imports import feeds, uploads
from app.imports.staging import finish_imports
from app.jobs.lease import Lease, LeaseLost
from app.jobs.service import KEPT_DAYS, claim, enqueue, prune_jobs
from app.jobs.tables import jobs
from app.jobs.worker import run_next_job
from app.training.service import MOST_UNDER_WAY
from tests.app.support import wait_until


def add_jobs(database, *kinds):
    """Each is a microsecond newer than the last."""
    with database.write() as connection:
        ids = [enqueue(connection, kind, {}).id for kind in kinds]
        for time, job_id in enumerate(ids, start=1):
            connection.execute(jobs.update().filter_by(id=job_id).values(created_at=time))
    return ids


def listed(admin, **query):
    page = admin.get("/v1/admin/jobs", params=query).json()
    return [job["id"] for job in page["jobs"]], page["next_offset"]


def cancel(admin, job_id):
    return admin.post(f"/v1/admin/jobs/{job_id}/cancel")


def retrain(admin, **body):
    return admin.post("/v1/admin/retrain", json=body).json().get("id")


def test_jobs_are_paged_and_filtered(admin, database):
    first, second, third = add_jobs(database, "retrain", "import", "retrain")
    cancel(admin, third)
    assert listed(admin, n=2) == ([third, second], 2)
    assert listed(admin, n=2, offset=2) == ([first], None)
    assert listed(admin, kind="retrain") == ([third, first], None)
    assert listed(admin, kind="retrain", status="queued") == ([first], None)
    assert admin.get("/v1/admin/jobs?status=done").status_code == 422


def test_a_cancelled_job_never_runs_and_an_ended_one_cannot_be_cancelled(admin, database):
    cancelled, failed = add_jobs(database, "retrain", "retrain")
    reply = cancel(admin, cancelled).json()
    assert (reply["status"], cancel(admin, cancelled).json()) == ("cancelled", reply)
    Lease(database, claim(database, HANDLERS)).fail("no_ratings", "None.")
    assert claim(database, HANDLERS) is None
    assert [cancel(admin, each).status_code for each in (failed, "nothing", "%00")] == [409, 404, 404]


def test_cancelling_stops_a_running_job(admin, database):
    def endless(database, lease):
        cancel(admin, lease.job.id)
        wait_until(lambda: lease.report(0.5))

    [job_id] = add_jobs(database, "retrain")
    run_next_job(database, {"retrain": endless}, Event())
    assert listed(admin, status="cancelled")[0] == [job_id]


@pytest.mark.parametrize("kind", ["ratings", "items"])
@pytest.mark.parametrize(
    ("when", "stored", "reason"),
    [(0.1, 0, "Nothing was stored"), (0.44, 0, "Nothing was stored"), (0.5, 5, "already begun to store")],
    ids=["reading", "staged", "merging"],
)
def test_a_cancelled_import_stores_all_or_nothing_and_says_which(
    admin, database, monkeypatch, kind, when, stored, reason
):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 1)
    file = "user,item,rating,title\n" + "".join(f"u,i{n},{n},T\n" for n in range(1, 6))
    job_id = admin.post(f"/v1/admin/imports?kind={kind}&columns=item=2", content=file).json()["id"]
    lease = Lease(database, claim(database, feeds.HANDLERS))

    def cancel_on_the_way(progress):
        if progress > when:
            assert reason in cancel(admin, job_id).json()["reason"]
            if when != 0.44:  # there the worker goes on, unaware until its next renewal
                lease.renew()

    lease.report = cancel_on_the_way
    with pytest.raises(LeaseLost):
        uploads.run_import(database, lease)
    finish_imports(database, lambda step, done: None)
    assert admin.get("/v1/admin/overview").json()["data"][kind] == stored


def test_a_repeated_retrain_is_the_same_job_until_it_would_differ(admin, database, trained):
    first = retrain(admin)
    admin.delete("/v1/users/u0")
    assert retrain(admin) == first
    cancel(admin, first)

    second = retrain(admin)
    claim(database, HANDLERS)
    assert retrain(admin) == second
    admin.delete("/v1/users/u1")  # the running job may have read this user
    third = retrain(admin)
    assert retrain(admin) == third

    other = retrain(admin, seed=1)
    assert len({first, second, third, other, retrain(admin)}) == 5


def test_different_retrains_queue_up_only_so_far(admin, trained):
    replies = [admin.post("/v1/admin/retrain", json={"seed": seed}) for seed in range(MOST_UNDER_WAY + 1)]
    assert [reply.status_code for reply in replies] == [202] * MOST_UNDER_WAY + [409]


def test_only_jobs_that_ended_long_ago_are_pruned(admin, database, monkeypatch):
    monkeypatch.setattr("app.jobs.service._PRUNE_BATCH", 2)
    *old, recent, waiting = add_jobs(database, *["retrain"] * 5)
    for job_id in (*old, recent):
        cancel(admin, job_id)
    with database.write() as connection:
        long_ago = jobs.c.finished_at - (KEPT_DAYS + 1) * 86_400 * 10**6
        connection.execute(jobs.update().where(jobs.c.id.in_(old)).values(finished_at=long_ago))
    prune_jobs(database)
    assert listed(admin)[0] == [waiting, recent]
