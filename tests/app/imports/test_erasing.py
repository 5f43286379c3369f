"""An erased id leaves the jobs at once, and the kept files as soon as a worker has looked."""

import gzip
import io
import json

import duckdb
import openpyxl
import pytest

from app.core.database import metadata
from app.imports import files, id_search, redaction
from app.imports.file_erasure import erase_users_from_files
from tests.app.imports.test_uploads import URL, count, finished, upload
from tests.app.support import COMMAND, running, wait_until

USER = "ann.lee@example.org"
RATINGS = f"user,item,rating\n{USER},a,1\nbob@example.org,a,5\nbob@example.org,b,3\n"


def tables_with(database, text):
    with database.read() as connection:
        tables = metadata.tables.values()
        return [each.name for each in tables if text in str(connection.execute(each.select()).all())]


def erase(admin, database, user=USER):
    assert admin.delete(f"/v1/users/{user}").status_code == 204
    erase_users_from_files(database)
    files.purge_files(database)


def test_an_id_that_is_also_a_key_or_a_number_changes_no_job(admin, database):
    admin.post(f"/v1/admin/jobs/{upload(admin).json()['id']}/cancel")
    finished(admin, database, upload(admin, RATINGS))
    finished(admin, database, upload(admin, "buyer,sku,stars\nu,a,great\n"))
    before = admin.get("/v1/admin/jobs").json()
    for user in ("reason", "summary", "headings", "user", "rating", "5", "2"):
        assert admin.delete(f"/v1/users/{user}").status_code == 204
    assert admin.get("/v1/admin/jobs").json() == before


@pytest.mark.processes
def test_a_worker_deletes_an_upload_that_holds_an_erased_user(admin, database, database_url):
    dry = finished(admin, database, upload(admin, RATINGS, dry_run=True))
    admin.delete(f"/v1/users/{USER}")
    with running(COMMAND, "worker", database_url=database_url):
        wait_until(lambda: not tables_with(database, USER))
    refusal = admin.post(f"{URL}/{dry['id']}/confirm")
    assert (refusal.status_code, "erased" in refusal.json()["detail"]) == (409, True)


@pytest.mark.parametrize(
    ("kind", "content", "user"),
    [("ratings", RATINGS, "cy@example.org"), ("items", "item,title\n318,A\n", "318")],
)
def test_an_upload_without_the_user_can_still_be_confirmed(admin, database, kind, content, user):
    dry = finished(admin, database, upload(admin, content, kind=kind, dry_run=True))
    erase(admin, database, user)
    assert "import_file_erasures" not in tables_with(database, user)
    assert finished(admin, database, admin.post(f"{URL}/{dry['id']}/confirm"))["status"] == "succeeded"


def test_a_queued_upload_is_imported_without_the_user_and_leaves_no_trace(admin, database):
    accepted = upload(admin, f"{RATINGS}{USER},b,great\n", skip_bad_rows=True)
    erase(admin, database)
    assert finished(admin, database, accepted)["summary"]["counts"]["added"] == 2
    erase_users_from_files(database)
    files.purge_files(database)
    assert tables_with(database, USER) == []


def test_rejects_lose_the_users_rows_and_keep_the_others(admin, database):
    bad = f'{USER},b,great\ncy,b,"so\nso"\n{USER},c,1,2,3\n=dee,c,poor\n'
    job = finished(admin, database, upload(admin, RATINGS + bad, skip_bad_rows=True))
    before = admin.get(f"{URL}/{job['id']}/rejects").text.split("\r\n")
    erase(admin, database)
    assert tables_with(database, USER) == []
    erase(admin, database, "=dee")
    expected = [line for line in before if USER not in line and "dee" not in line]
    assert admin.get(f"{URL}/{job['id']}/rejects").text.split("\r\n") == expected
    assert (len(before) - len(expected), count(database, files.import_files)) == (3, 1)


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
    erase_users_from_files(database)
    files.purge_files(database)
    assert tables_with(database, user[:20]) == []


def test_many_erasures_during_an_import_are_not_each_tried_on_every_message(admin, database, monkeypatch):
    """That is done under the write lock."""
    accepted = upload(admin, RATINGS + f"c,4,{USER}\n" * 10, skip_bad_rows=True)
    for user in (USER, "nobody"):
        admin.delete(f"/v1/users/{user}")
    tried, quotations = [], redaction._quotations
    monkeypatch.setattr(redaction, "_quotations", lambda user: tried.append(user) or quotations(user))
    assert USER not in json.dumps(finished(admin, database, accepted))
    assert tried.count("nobody") == 1


def as_workbook(user, folder):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.create_sheet().append([user, "a", 1])
    workbook.save(file)
    return file.getvalue()


def as_parquet(user, folder):
    with duckdb.connect() as scratch:
        scratch.sql("SELECT 1 AS rating, ? AS buyer", params=[user]).write_parquet(str(folder / "p"))
    return (folder / "p").read_bytes()


@pytest.mark.parametrize(
    "save",
    [
        lambda user, _: f"a;{user};1".encode("cp1252"),
        lambda user, _: f"a\t{user}\t1".encode("utf-16"),
        lambda user, _: gzip.compress(json.dumps({"user": user}).encode()),
        as_workbook,
        as_parquet,
    ],
    ids=["cp1252", "utf-16", "gzipped json", "xlsx", "parquet"],
)
def test_an_id_is_found_in_each_format_and_across_blocks(save, tmp_path, monkeypatch):
    monkeypatch.setattr(id_search, "_BLOCK_BYTES", 7)
    user, path = "Renée&Christopher", tmp_path / "file"
    path.write_bytes(save(user, tmp_path))
    assert id_search.may_hold(path, ["nobody", user])
    assert not id_search.may_hold(path, ["nobody", "Renée&Christian"])


def test_a_file_that_cannot_be_read_may_hold_anyone(tmp_path):
    (path := tmp_path / "file").write_bytes(gzip.compress(RATINGS.encode())[:-9])
    assert id_search.may_hold(path, ["nobody"])


def test_a_file_of_plain_ascii_holds_no_other_script(tmp_path):
    (path := tmp_path / "file").write_text("ann,hat,5")
    assert not id_search.may_hold(path, ["José", "田中"])
