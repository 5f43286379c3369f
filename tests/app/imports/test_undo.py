"""Taking back the events that an import added, and no others."""

from contextlib import closing

import pytest
import sqlalchemy as sa

import migrations
from app.admin.import_history import list_imports
from app.cli.main import run as cli
from app.core.database import Database
from app.imports.tables import imports
from tests.app.imports.support import logged
from tests.app.imports.test_uploads import URL, finished, upload

AT = "2025-01-31T09:00:00Z"


def log(*rows):
    return "user,item,type,timestamp,id\n" + "".join(
        f"{user},{item},view,{AT},{own}\n" for user, item, own in rows
    )


def send(admin, user, item, own=None):
    event = {"user": user, "item": item, "type": "view", "timestamp": AT, "id": own}
    return admin.post("/v1/events", json={"events": [event]}).json()["added"]


def test_only_the_imports_own_events_go_and_it_can_be_made_again(admin, database, take, monkeypatch):
    monkeypatch.setattr("app.events.removal._UNDO_BATCH", 2)
    monkeypatch.setattr("app.imports.kinds.event_chunks.PER_CHUNK", 2)
    send(admin, "u", "a")
    take("events", log(("v", "a", "")))
    wrong = log(("u", "a", ""), ("v", "a", ""), *(("w", item, "") for item in "bcdef"))
    job = finished(admin, database, upload(admin, wrong, kind="events"))
    send(admin, "w", "g")
    assert (send(admin, "w", "f"), job["summary"]["number"]) == (0, 2)
    assert [admin.post(f"{URL}/{which}/undo").json() for which in (job["id"], 2)] == [
        {"deleted": 4},
        {"deleted": 0},
    ]
    assert sorted(logged(database, "user_id", "item_id")) == [("u", "a"), ("v", "a"), ("w", "f"), ("w", "g")]
    assert admin.get("/v1/admin/event-types").json()["event_types"][0]["count"] == 4
    listed = admin.get(URL).json()["imports"]
    assert [(each["number"], each["undoable"], bool(each["undone_at"])) for each in listed] == [
        (2, False, True),
        (1, True, False),
    ]
    assert take("events", wrong).counts.added == 4


@pytest.mark.parametrize("imported_for", ["visit", "ann"])
@pytest.mark.parametrize(("in_file", "sent"), [("", None), ("e", "e"), ("e", None), ("", "e")])
def test_after_a_merge_an_event_that_also_came_another_way_stays(
    admin, database, take, imported_for, in_file, sent
):
    take("events", log((imported_for, "both", in_file), (imported_for, "file", "")))
    send(admin, *{"visit", "ann"} - {imported_for}, "both", sent)
    assert admin.post("/v1/user-merges", json={"from": "visit", "into": "ann"}).is_success
    assert admin.post(f"{URL}/1/undo").json() == {"deleted": 1}
    assert logged(database, "user_id", "item_id") == [("ann", "both")]


def test_an_undone_purchase_leaves_the_experiments_report(admin, database, take, trained):
    variants = [{"name": name, "share": 0.5} for name in "ab"]
    admin.put("/v1/admin/placements/home", json={"goal": "purchase", "variants": variants}).raise_for_status()
    admin.post("/v1/placements/home", json={"user": "ann"}).raise_for_status()

    def revenue():
        report = admin.get("/v1/admin/placements/home/report").json()
        return sum(each["outcomes"].get("purchase", {}).get("value", 0) for each in report["variants"])

    assert revenue() == 0
    take("events", "user,item,type,value\nann,1,purchase,30\n")
    assert revenue() == 30
    admin.post(f"{URL}/1/undo").raise_for_status()
    assert revenue() == 0


def test_items_that_only_the_import_named_leave_the_lists_until_anything_names_them(admin, database, take):
    admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1})
    take("events", log(*(("u", item, "") for item in "abcdefgh")))
    send(admin, "v", "a")
    admin.patch("/v1/items/b", json={"attributes": {"stock": 1}})
    admin.post("/v1/ratings", json={"ratings": [{"user": "v", "item": "c", "rating": 4}]})

    def listed():
        return {each["item"] for each in admin.post("/v1/recommendations", json={}).json()["recommendations"]}

    admin.post(f"{URL}/1/undo").raise_for_status()
    assert (listed(), admin.get("/v1/items/d").status_code) == ({*"abc"}, 404)
    assert take("items", "item,title\nd,D\n").counts.added == 1
    take("events", log(("u", "e", "")))
    send(admin, "v", "f")
    admin.post("/v1/ratings", json={"ratings": [{"user": "v", "item": "g", "rating": 4}]})
    assert listed() == {*"abcdefg"}


def test_what_cannot_be_undone_says_why(admin, client, database, take):
    take("items", "item,title\na,A\n")
    take("events", log(("u", "a", "")))
    with database.write() as connection:
        connection.execute(imports.update().values(after_arrival=None))
    replies = [admin.post(f"{URL}/{which}/undo") for which in (1, 2, 3, "9" * 30, "%00")]
    assert [each.status_code for each in replies] == [409, 409, 404, 404, 404]
    assert "earlier release" in replies[1].json()["detail"]
    assert (client.post(f"{URL}/2/undo").status_code, len(logged(database))) == (403, 1)


def test_the_commands(database, database_url, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)
    (path := tmp_path / "log.csv").write_text(log(("u", "a", "")))
    for arguments in (
        ["import", "events", str(path), "--dry-run"],
        ["import", "events", str(path)],
        ["undo", "1"],
        ["imports"],
    ):
        assert cli(arguments) == 0
    *_, undone, listed = capsys.readouterr().out.splitlines()
    assert (undone.startswith("Took back 1 event."), logged(database)) == (True, [])
    assert (listed.split()[0], listed.endswith("log.csv: 1 added; undone")) == ("1", True)
    assert cli(["undo", "2"]) == 1


def test_an_upgrade_numbers_the_imports_that_stored_rows(database_url):
    old = sa.table("imports", *map(sa.column, ("id", "kind", "status", "chunks", "counts", "touched_at")))
    with closing(Database(database_url)) as database:
        with database.write() as connection:
            migrations.upgrade(connection, "0017")
            for key, status in ((2, "succeeded"), (5, "discarded"), (9, "succeeded")):
                connection.execute(old.insert().values((key, "events", status, 1, sa.text("'{}'"), 1)))
        database.migrate()
        assert [(each.number, each.undoable) for each in list_imports(database, 9)] == [
            (2, False),
            (1, False),
        ]
