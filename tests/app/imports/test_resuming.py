"""An import job that is interrupted once it has begun to store rows."""

from threading import Event

import pytest

from app.imports import staging
from app.imports.feeds import HANDLERS
from app.imports.staging import finish_imports
from app.imports.tables import import_chunks, imports
from app.imports.uploads import run_import
from app.jobs.lease import Lease, LeaseLost
from app.jobs.service import MAX_LAPSES, claim
from app.jobs.tables import jobs
from app.jobs.worker import run_next_job
from tests.app.imports.test_uploads import URL, count, finished, upload

RATINGS = b"user,item,rating\nu,a,1\nu,b,2\nv,a,3\nv,b,4\nw,a,5\nw,b,5\nx,a,great\n"
ITEMS = b"item,title\na,A\nb,B\nc,C\nd,D\n"
LAPSED = -1


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 2)
    monkeypatch.setattr("app.imports.kinds.items.PER_CHUNK", 2)


def interrupted(admin, database, content=RATINGS, *, how="killed", after=0.46, **options):
    """The id of a job whose worker went away after the first chunk."""
    job_id = upload(admin, content, skip_bad_rows=True, **options).json()["id"]
    lease = Lease(database, claim(database, HANDLERS, LAPSED))

    def report(progress):
        if progress > after:
            if how == "stopped":
                lease.hand_back()
            raise LeaseLost

    lease.report = report
    with pytest.raises(LeaseLost):
        run_import(database, lease)
    return job_id


def retried(admin, database, job_id):
    assert run_next_job(database, HANDLERS, Event())
    return admin.get(f"/v1/admin/jobs/{job_id}").json()


def ratings_of(admin, user):
    return {row["item"]: row["rating"] for row in admin.get(f"/v1/users/{user}").json()["ratings"]}


def change_first_user(admin):
    rows = [{"user": "u", "item": "a", "rating": 5}, {"user": "u", "item": "b", "rating": None}]
    counts = admin.post("/v1/ratings", json={"ratings": rows}).json()
    assert (counts["updated"], counts["deleted"]) == (1, 1)


@pytest.mark.parametrize("how", ["killed", "stopped", "merged by a chore"])
def test_a_retry_keeps_later_writes_and_ends_with_the_whole_summary(admin, database, how):
    expected = finished(admin, database, upload(admin, RATINGS, skip_bad_rows=True, dry_run=True))
    job_id = interrupted(admin, database, how=how)
    assert admin.get(f"/v1/admin/jobs/{job_id}").json()["summary"] is None
    assert admin.get(f"{URL}/{job_id}/rejects").status_code == 404
    change_first_user(admin)
    if how == "merged by a chore":
        finish_imports(database, lambda step, done: None)
    job = retried(admin, database, job_id)
    assert (ratings_of(admin, "u"), ratings_of(admin, "w")) == ({"a": 5}, {"a": 5, "b": 5})
    assert job["summary"] == expected["summary"] | {"dry_run": False, "number": 1}
    assert "great" in admin.get(f"{URL}/{job_id}/rejects").text
    assert count(database, imports) == 1


def test_a_retried_import_of_items_keeps_later_edits(admin, database):
    job_id = interrupted(admin, database, ITEMS, kind="items")
    admin.put("/v1/items/a", json={"title": "By hand"})
    assert retried(admin, database, job_id)["summary"]["counts"]["added"] == 4
    assert [admin.get(f"/v1/items/{item}").json()["title"] for item in "ad"] == ["By hand", "D"]


def test_a_user_erased_between_attempts_is_in_neither_the_ratings_nor_the_summary(admin, database):
    job_id = interrupted(admin, database)
    for user in "uv":
        admin.delete(f"/v1/users/{user}")
    summary = retried(admin, database, job_id)["summary"]
    assert (summary["counts"]["added"], summary["counts"]["stale"]) == (4, 2)
    assert [row["user"] for row in summary["sample"]] == ["w"]
    assert ratings_of(admin, "u") == ratings_of(admin, "v") == {}


def test_a_job_cancelled_while_storing_cannot_be_confirmed_into_a_second_import(admin, database):
    job_id = interrupted(admin, database)
    admin.post(f"/v1/admin/jobs/{job_id}/cancel")
    assert admin.post(f"{URL}/{job_id}/confirm").status_code == 409


def test_a_job_cancelled_while_staging_can_be_confirmed(admin, database):
    job_id = interrupted(admin, database, after=0.31)
    admin.post(f"/v1/admin/jobs/{job_id}/cancel")
    assert finished(admin, database, admin.post(f"{URL}/{job_id}/confirm"))["summary"]["counts"]["added"] == 6


def test_an_import_that_is_stopped_while_staging_is_cleared_away_in_parts(admin, database, monkeypatch):
    monkeypatch.setattr(staging, "_CHUNKS_PER_DELETE", 1)
    left = []
    monkeypatch.setattr(staging, "let_writers_in", lambda _: left.append(count(database, import_chunks)))
    interrupted(admin, database, after=0.44)
    assert (left, count(database, import_chunks), count(database, imports)) == ([2, 1], 0, 0)


def test_the_rest_of_an_earlier_file_does_not_overwrite_a_later_one(admin, database):
    admin.post(f"/v1/admin/jobs/{interrupted(admin, database)}/cancel")
    finished(admin, database, upload(admin, b"user,item,rating\nw,a,1\n"))
    finish_imports(database, lambda step, done: None)
    assert ratings_of(admin, "w") == {"a": 1, "b": 5}


def test_lost_workers_do_not_fail_a_job_whose_rows_get_stored(admin, database):
    job_id = interrupted(admin, database)
    for _ in range(MAX_LAPSES):
        claim(database, HANDLERS, LAPSED)
    assert retried(admin, database, job_id)["status"] == "succeeded"


def test_a_passing_fault_does_not_fail_a_job_whose_rows_get_stored(admin, database, monkeypatch, caplog):
    job_id = upload(admin, RATINGS, skip_bad_rows=True).json()["id"]
    with monkeypatch.context() as patch:
        patch.setattr("app.imports.staging.erased_since_staging", lambda *_: 1 / 0)
        run_next_job(database, HANDLERS, Event(), LAPSED)
    assert "ZeroDivisionError" in caplog.text
    assert retried(admin, database, job_id)["summary"]["counts"]["added"] == 6


def test_a_job_that_an_earlier_release_began_to_store_is_not_imported_again(admin, database):
    job_id = interrupted(admin, database)
    with database.write() as connection:
        request = connection.execute(jobs.select()).one().request
        request.pop("import", None)
        connection.execute(jobs.update().values(request=request, result=None))
    change_first_user(admin)
    assert retried(admin, database, job_id)["status"] == "succeeded"
    assert (ratings_of(admin, "u"), ratings_of(admin, "w")) == ({"a": 5}, {"a": 5, "b": 5})


def test_a_job_fails_if_staged_rows_went_missing(admin, database):
    job_id = interrupted(admin, database)
    with database.write() as connection:
        connection.execute(import_chunks.delete().filter_by(position=1))
    assert "staged 6 rows but merged 4" in retried(admin, database, job_id)["error"]["detail"]


def test_nothing_is_stored_if_checked_rows_went_missing(admin, database, monkeypatch):
    monkeypatch.setattr(
        "app.imports.kinds.ratings.split_lines", lambda lines: [(2, lines)] * (b"u\t" not in lines)
    )
    job = finished(admin, database, upload(admin, RATINGS, skip_bad_rows=True))
    assert "checked 6 rows but staged 4" in job["error"]["detail"]
    assert admin.get("/v1/admin/overview").json()["data"]["ratings"] == 0
