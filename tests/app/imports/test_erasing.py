"""An erased id leaves the jobs at once, and the kept files within an hour."""

import json

import pytest
import sqlalchemy as sa

from app.core.database import metadata
from app.core.values import now
from app.imports import erasures, kept_files
from app.imports.tables import import_files
from tests.app.imports.test_uploads import URL, finished, upload
from tests.app.support import COMMAND, running, wait_until

USER = "ann.lee@example.org"
RATINGS = f"user,item,rating\n{USER},a,1\nbob@example.org,a,5\nbob@example.org,b,3\n"


def tables_with(database, text):
    with database.read() as connection:
        tables = metadata.tables.values()
        return [each.name for each in tables if text in str(connection.execute(each.select()).all())]


def erase(admin, database, user=USER):
    assert admin.delete(f"/v1/users/{user}").status_code == 204
    erasures.shorten_files(database)


def seconds_left(database):
    with database.read() as connection:
        return (connection.scalar(sa.select(sa.func.max(import_files.c.expires_at))) - now()) / 1e6


def wait_an_hour(database):
    erasures.shorten_files(database)
    with database.write() as connection:
        connection.execute(import_files.update().values(expires_at=import_files.c.expires_at - 3_601_000_000))
    kept_files.purge_files(database)


def test_an_id_that_is_also_a_key_or_a_number_changes_no_job(admin, database):
    admin.post(f"/v1/admin/jobs/{upload(admin).json()['id']}/cancel")
    finished(admin, database, upload(admin, RATINGS))
    finished(admin, database, upload(admin, "buyer,sku,stars\nu,a,great\n"))
    before = admin.get("/v1/admin/jobs").json()
    for user in ("reason", "summary", "headings", "user", "rating", "5", "2"):
        assert admin.delete(f"/v1/users/{user}").status_code == 204
    assert admin.get("/v1/admin/jobs").json() == before


@pytest.mark.processes
def test_a_worker_keeps_an_upload_only_briefly_after_an_erasure(admin, database, database_url):
    finished(admin, database, upload(admin, RATINGS, dry_run=True))
    admin.delete(f"/v1/users/{USER}")
    assert seconds_left(database) > 23 * 3_600
    with running(COMMAND, "worker", database_url=database_url):
        wait_until(lambda: seconds_left(database) <= erasures.BRIEF_SECONDS + 1)
    wait_an_hour(database)
    assert tables_with(database, USER) == []


def test_an_upload_can_be_confirmed_after_an_erasure_and_a_catalogue_keeps_its_day(admin, database):
    items = finished(admin, database, upload(admin, "item,title\n318,A\n", kind="items", dry_run=True))
    ratings = finished(admin, database, upload(admin, RATINGS, dry_run=True))
    erase(admin, database)
    assert (
        finished(admin, database, admin.post(f"{URL}/{ratings['id']}/confirm"))["summary"]["counts"]["stale"]
        == 1
    )
    wait_an_hour(database)
    assert tables_with(database, USER) == []
    assert finished(admin, database, admin.post(f"{URL}/{items['id']}/confirm"))["status"] == "succeeded"


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_user_who_was_set_for_all_rows_leaves_the_job(admin, database, dry_run):
    log = "item,time\na,2025-01-31\n"
    job = finished(admin, database, upload(admin, log, kind="events", set=f"user={USER}", dry_run=dry_run))
    assert job["summary"]["sample"][0]["user"] == USER
    erase(admin, database)
    wait_an_hour(database)
    assert tables_with(database, USER) == []


def test_a_file_that_was_named_after_the_user_loses_that_name(admin, database):
    names = f"{USER}.csv", f"{USER}.csv.gz", f"{USER}.uk.2025.csv"
    made = [finished(admin, database, upload(admin, name=name))["id"] for name in names]
    erase(admin, database)
    left = [admin.get(f"/v1/admin/jobs/{each}").json()["summary"]["name"] for each in made]
    assert left == ["….csv", "….csv.gz", names[2]]
    assert tables_with(database, f"{USER}.csv") == []


def test_an_id_of_the_greatest_length_leaves_the_sample(admin, database):
    user = USER.ljust(256, "x")
    finished(admin, database, upload(admin, RATINGS.replace(USER, user)))
    erase(admin, database, user)
    wait_an_hour(database)
    assert tables_with(database, USER) == []


def test_a_queued_upload_is_imported_without_the_user_and_leaves_no_trace(admin, database):
    accepted = upload(admin, f"{RATINGS}{USER},b,great\n", skip_bad_rows=True)
    erase(admin, database)
    assert finished(admin, database, accepted)["summary"]["counts"]["added"] == 2
    wait_an_hour(database)
    assert tables_with(database, USER) == []


def test_rejects_lose_the_users_rows_and_keep_the_others(admin, database):
    bad = f'{USER},b,great\ncy,b,"so\nso"\n{USER},c,1,2,3\n=dee,c,poor\n'
    job = finished(admin, database, upload(admin, RATINGS + bad, skip_bad_rows=True))
    before = admin.get(f"{URL}/{job['id']}/rejects").text.split("\r\n")
    erase(admin, database)
    erase(admin, database, "=dee")
    expected = [line for line in before if USER not in line and "dee" not in line]
    assert admin.get(f"{URL}/{job['id']}/rejects").text.split("\r\n") == expected
    assert len(before) - len(expected) == 3
    wait_an_hour(database)
    assert tables_with(database, USER) == []


@pytest.mark.parametrize("when", ["queued", "ended"])
@pytest.mark.parametrize(
    ("user", "content", "options"),
    [
        ("4711.0", "user,item,rating\n4711.0,a,1\nv,a,5\n", {}),
        (USER, f"{RATINGS}c,4,{USER}\n", {}),
        (USER, f"{RATINGS}c,4,{USER}\n", {"skip_bad_rows": True}),
        (USER * 3, f"{RATINGS}c,4,{USER * 3}\n".replace(f"\n{USER},", "\nu,"), {}),
        (USER, f"{USER},a\nbob,b\n", {"header": True}),
    ],
    ids=["note", "error", "reject", "cut short", "heading"],
)
def test_messages_do_not_quote_an_erased_user(admin, database, user, content, options, when):
    accepted = upload(admin, content, **options)
    if when == "ended":
        assert user[:20] in json.dumps(finished(admin, database, accepted))
    admin.delete(f"/v1/users/{user}")
    if when == "queued":
        finished(admin, database, accepted)
    wait_an_hour(database)
    assert tables_with(database, user[:20]) == []


def test_many_erasures_during_an_import_are_not_each_tried_on_every_message(admin, database, monkeypatch):
    """That is done under the write lock."""
    accepted = upload(admin, RATINGS + f"c,4,{USER}\n" * 10, skip_bad_rows=True)
    for user in (USER, "nobody"):
        admin.delete(f"/v1/users/{user}")
    tried, quotations = [], erasures._quotations
    monkeypatch.setattr(erasures, "_quotations", lambda user: tried.append(user) or quotations(user))
    assert USER not in json.dumps(finished(admin, database, accepted))
    assert tried.count("nobody") == 1
