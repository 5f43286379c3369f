import gzip
from threading import Event

import pytest
import sqlalchemy as sa

from app.admin.routes import imports as routes
from app.core.values import MAX_BODY_BYTES
from app.imports import kept_files
from app.imports.feeds import HANDLERS
from app.imports.options import ImportOptions
from app.imports.tables import import_erasures, import_file_chunks, import_file_erasures, import_files
from app.jobs.worker import run_next_job
from app.ratings.tables import ratings
from tests.app.imports.support import import_ratings
from tests.app.support import running_server, wait_until

URL = "/v1/admin/imports"
RATINGS = b"user,item,rating\nu,007,1\nu,b,5\nv,b,3\n"


def upload(admin, content=RATINGS, **options):
    return admin.post(URL, content=content, params={"kind": "ratings", "name": "r.csv"} | options)


def finished(admin, database, reply):
    assert reply.status_code == 202, reply.text
    assert run_next_job(database, HANDLERS, Event())
    return admin.get(reply.headers["Location"]).json()


def count(database, table):
    with database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def left_after_purging(database):
    kept_files.purge_files(database)
    return count(database, import_files) + count(database, import_file_chunks)


def expire_files(database):
    with database.write() as connection:
        connection.execute(import_files.update().values(expires_at=1))


def test_a_dry_run_has_the_commands_summary_and_is_confirmed_once(admin, database, tmp_path, monkeypatch):
    monkeypatch.setattr(kept_files, "PIECE_BYTES", 7)
    path = tmp_path / "my [1].csv.gz"
    path.write_bytes(gzip.compress(RATINGS))
    dry = finished(admin, database, upload(admin, path.read_bytes(), name=path.name, dry_run=True))
    expected = import_ratings(database, path, ImportOptions(dry_run=True), lambda step, done: None)
    assert dry["summary"] == expected.model_dump(mode="json")
    assert (dry["summary"]["counts"]["added"], count(database, ratings)) == (3, 0)
    assert left_after_purging(database) > 2

    confirm = f"{URL}/{dry['id']}/confirm"
    accepted = admin.post(confirm)
    assert admin.post(confirm).status_code == 409
    assert finished(admin, database, accepted)["summary"] == dry["summary"] | {"dry_run": False, "number": 1}
    assert count(database, ratings) == 3
    assert admin.post(confirm).status_code == 409
    assert left_after_purging(database) == 0


def test_a_failed_job_is_tried_with_other_options_and_gives_its_rejects(admin, database):
    failed = finished(admin, database, upload(admin, RATINGS + b"w,b,great\n", scale="0:10:1"))
    assert (failed["status"], failed["error"]["code"]) == ("failed", "invalid_file")
    assert "Line 5" in failed["error"]["detail"]
    assert admin.get(f"{URL}/{failed['id']}/rejects").status_code == 404

    job = finished(admin, database, admin.post(f"{URL}/{failed['id']}/confirm", json={"skip_bad_rows": True}))
    assert (job["summary"]["skipped"], job["summary"]["scale"]["max"], count(database, ratings)) == (1, 10, 3)
    rejects = admin.get(f"{URL}/{job['id']}/rejects")
    assert rejects.headers["content-type"].startswith("text/csv")
    assert "great" in rejects.text
    expire_files(database)
    assert admin.get(f"{URL}/{job['id']}/rejects").status_code == 404


def test_a_file_outlives_its_day_only_while_its_job_waits(admin, database):
    accepted = upload(admin, dry_run=True)
    expire_files(database)
    assert left_after_purging(database) == 2
    job = finished(admin, database, accepted)
    assert job["status"] == "succeeded"
    expire_files(database)
    assert admin.post(f"{URL}/{job['id']}/confirm").status_code == 409
    assert left_after_purging(database) == 0


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"user,item,rating\nu,a,3\n", "../one.csv"),
        (b"\0\xff\0\n", "r.csv"),
        (gzip.compress(RATINGS)[:-9], "r.gz"),
    ],
    ids=["one value", "binary", "cut off"],
)
def test_an_unusable_file_fails_its_job_with_a_reason(admin, database, content, name):
    error = finished(admin, database, upload(admin, content, name=name))["error"]
    assert error["code"] in ("invalid_file", "invalid_input")
    assert "foretaste-" not in error["detail"]


def test_bad_uploads_are_refused_and_leave_nothing(client, admin, database, monkeypatch):
    assert upload(client).status_code == 403
    for options in ({"kind": "shops"}, {"scale": "5"}, {"colums": "x"}, {"kind": "items", "scale": "1:5"}):
        assert upload(admin, **options).status_code == 422, options
    assert upload(admin, b"").status_code == 422
    form = admin.post(URL, params={"kind": "ratings", "name": "r.csv"}, files={"file": RATINGS})
    assert "not a form" in form.json()["detail"]
    monkeypatch.setattr(routes, "MAX_UPLOAD_BYTES", len(RATINGS) - 1)
    for body in (RATINGS, iter([RATINGS])):
        assert upload(admin, body).json()["code"] == "too_large"
    assert admin.post(f"{URL}/unknown/confirm").status_code == 404
    assert left_after_purging(database) == 0
    assert not run_next_job(database, HANDLERS, Event())


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.processes
def test_a_real_worker_imports_a_file_larger_than_a_json_body(database, database_url):
    rows = "".join(f"i{number},{'t' * 1_900}\n" for number in range(MAX_BODY_BYTES // 1_900))
    with running_server(database_url=database_url) as admin:
        job = upload(admin, f"item,title\n{rows}".encode(), kind="items").headers["Location"]
        wait_until(lambda: admin.get(job).json()["finished_at"])
        assert admin.get(job).json()["summary"]["counts"]["added"] == rows.count("\n")
        wait_until(lambda: count(database, import_files) == 0)


def test_an_erased_user_leaves_summaries_and_stays_out_of_a_waiting_upload(admin, database):
    content = RATINGS.replace(b"\nu,", "\né%,".encode())
    dry = finished(admin, database, upload(admin, content, dry_run=True))
    assert len(dry["summary"]["sample"]) == 3
    for _ in range(2):
        assert admin.delete("/v1/users/é%25").status_code == 204
    only_v = [{"user": "v", "item": "b", "rating": "3"}]
    assert admin.get(f"/v1/admin/jobs/{dry['id']}").json()["summary"]["sample"] == only_v
    for dry_run in (True, False):
        job = finished(admin, database, admin.post(f"{URL}/{dry['id']}/confirm", json={"dry_run": dry_run}))
        counts = job["summary"]["counts"]
        assert (job["summary"]["sample"], counts["added"], counts["stale"]) == (only_v, 1, 2)
    assert count(database, ratings) == 1
    assert (
        left_after_purging(database)
        + count(database, import_erasures)
        + count(database, import_file_erasures)
        == 0
    )
    assert finished(admin, database, upload(admin, content))["summary"]["counts"]["added"] == 2
