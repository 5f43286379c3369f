from threading import Event

import pytest

from app.cli.working import HANDLERS
from app.jobs.worker import run_next_job
from app.training import store
from app.training.service import queue_if_due
from tests.app.support import invented_ratings, write_csv

HOME, CHANGES = "/v1/admin/placements/home", "/v1/admin/changes"
BOOST = [{"where": {"brand": "Acme"}, "factor": 2.0}]


def log(client, *fields, **search):
    """Oldest first."""
    found = client.get(CHANGES, params=search).raise_for_status().json()["changes"][::-1]
    return [tuple(each[name] for name in fields) for each in found] if fields else found


def test_a_placements_changes_name_their_authors(holder, admin):
    mia = holder("marketer", "Mia")
    admin.put(HOME, json={"n": 4})
    for _ in range(2):  # the second changes nothing
        mia.put(HOME, json={"n": 4, "boost": BOOST})
    assert mia.put(HOME, json={"n": 9, "revision": 1}).status_code == 409
    mia.delete(HOME)
    assert log(mia, "who", "via", "key_id", "action") == [
        ("FORETASTE_ADMIN_KEY", "api", None, "created"),
        ("Mia", "api", mia.key["id"], "changed"),
        ("Mia", "api", mia.key["id"], "deleted"),
    ]
    made, changed, deleted = log(mia)
    assert (made["after"], deleted["before"]) == (changed["before"], changed["after"])
    assert changed["after"] == changed["before"] | {"boost": BOOST, "revision": 2}
    assert made["at"] <= changed["at"] <= deleted["at"]


def test_a_placement_is_put_back_as_it_was_and_served_so(trained, holder, client):
    mia = holder("marketer")
    variants = [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5, "variety": 0.3}]
    first = mia.put(HOME, json={"n": 2, "boost": BOOST, "variants": variants, "goal": "purchase"}).json()
    mia.post(f"{HOME}/rollout", json={"variant": "b"}).raise_for_status()
    last = mia.put(HOME, json={"n": 5}).json()
    made, rolled_out, _ = (each["id"] for each in log(mia, name="home"))
    assert mia.post(f"{CHANGES}/{rolled_out}/revert", json={"revision": 2}).status_code == 409
    assert mia.get(HOME).json() == last
    assert mia.post(f"{CHANGES}/{rolled_out}/revert", json={"revision": 3}).json() == first | {"revision": 4}
    assert len(client.post("/v1/placements/home", json={}).json()["items"]) == 2
    mia.delete(HOME)
    assert mia.post(f"{CHANGES}/{rolled_out}/revert", json={"revision": 4}).status_code == 409
    assert mia.post(f"{CHANGES}/{log(mia)[-1]['id']}/revert").json() == first
    assert [mia.post(f"{CHANGES}/{each}/revert").status_code for each in (made, 1, 999)] == [409, 409, 404]


def test_types_synonyms_the_scale_and_the_schedule_are_logged_when_they_change(admin):
    for _ in range(2):
        admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1})
        admin.put("/v1/admin/event-types/hide", json={"meaning": "dislike"})
        admin.put("/v1/admin/synonyms", json={"synonyms": [["sofa", "couch"], ["tv", "telly"]]})
        admin.post("/v1/admin/schedule/pause")
        admin.post("/v1/events", json={"events": [{"user": "u1", "item": "i1", "type": "view"}]})
    admin.put("/v1/admin/event-types/hide", json={"meaning": "dislike", "public": True})
    admin.put("/v1/admin/synonyms", json={"synonyms": [["sofa", "couch"], ["tv", "box"]]})
    admin.post("/v1/admin/schedule/resume")
    hide = {"meaning": "dislike", "public": False, "role": None}
    running = {"paused": False, "pause_reason": None}
    paused = {"paused": True, "pause_reason": "An owner paused the schedule."}
    assert log(admin, "subject", "name", "before", "after") == [
        ("scale", None, None, {"min": 1, "max": 5, "step": 1}),
        ("event_type", "hide", None, hide),
        ("synonyms", None, {"synonyms": []}, {"synonyms": [["sofa", "couch"], ["tv", "telly"]]}),
        ("schedule", None, running, paused),
        ("event_type", "hide", hide, hide | {"public": True}),
        ("synonyms", None, {"synonyms": [["tv", "telly"]]}, {"synonyms": [["tv", "box"]]}),
        ("schedule", None, paused, running),
    ]


def test_feeds_and_keys_are_logged_without_secrets_and_for_owners_alone(holder, admin):
    viewer = holder("viewer")
    for password in ("hunter2", "hunter2", "hunter3"):
        url = f"http://shop:{password}@127.0.0.1:9/feed.csv?token=hunter4"
        admin.put("/v1/admin/feeds/main", json={"url": url, "every": "1h"}).raise_for_status()
    admin.delete("/v1/admin/feeds/main")
    assert log(viewer) == log(viewer, subject="feed") == []
    admin.delete(f"/v1/admin/keys/{viewer.key['id']}")
    assert log(admin, "subject", "action") == [
        ("key", "created"),
        *(("feed", action) for action in ("created", "changed", "deleted")),
        ("key", "deleted"),
    ]
    assert "127.0.0.1:9/feed.csv" in admin.get(CHANGES).text
    assert "hunter" not in admin.get(CHANGES).text


def test_commands_jobs_and_the_schedule_name_their_authors(command, holder, database, tmp_path, monkeypatch):
    ann = holder("owner", "Ann")
    events = write_csv(
        tmp_path / "events.csv", [("u1", "i1", "hide", "dislike")], ("user", "item", "type", "meaning")
    )
    assert command("import", "ratings", write_csv(tmp_path / "ratings.csv", invented_ratings()))[0] == 0
    assert command("import", "events", events, "--columns", "meaning=meaning")[0] == 0
    assert command("train")[0] == 0
    ann.post("/v1/admin/retrain", json={"restarts": 1}).raise_for_status()
    run_next_job(database, HANDLERS, Event())
    ann.post("/v1/ratings", json={"ratings": [{"user": "u1", "item": "new", "rating": 3}]})
    monkeypatch.setattr("app.training.schedule._earliest", lambda *_: 0)
    assert queue_if_due(database, 1)
    run_next_job(database, HANDLERS, Event())
    found = log(ann, "who", "via", "subject", "name", "action")
    assert found[1:8] == [
        ("olga", "command", "scale", None, "created"),
        ("olga", "command", "event_type", "hide", "created"),
        *(("olga", "command", "version", "1", action) for action in ("created", "changed")),
        *(("Ann", "worker", "version", "2", action) for action in ("created", "changed")),
        ("Foretaste", "worker", "version", "3", "created"),
    ]


def test_a_rollback_and_pruning_are_logged(trained, packed, admin, database, monkeypatch):
    with database.write() as connection:
        for _ in range(3):
            store.make_active(connection, store.add_version(connection, packed))
    admin.post("/v1/admin/models/3/activate").raise_for_status()
    monkeypatch.setattr(store, "KEPT_VERSIONS", 1)
    store.prune_versions(database)
    assert log(admin, "subject", "before", "after")[-4:] == [
        ("schedule", {"paused": False, "pause_reason": None}, log(admin, subject="schedule")[0]["after"]),
        ("version", {"active_version": 4}, {"active_version": 3}),
        ("version", {"version": 2}, None),
        ("version", {"version": 1}, None),
    ]


def test_the_log_is_paged_and_filtered(admin):
    for name in ("a", "b", "c"):
        admin.put(f"/v1/admin/placements/{name}", json={})
    pages = [admin.get(CHANGES, params={"n": 2, "offset": offset}).json() for offset in (0, 2)]
    assert [[each["name"] for each in page["changes"]] for page in pages] == [["c", "b"], ["a"]]
    assert [page["next_offset"] for page in pages] == [2, None]
    assert log(admin, "name", subject="placement", name="b") == [("b",)]


@pytest.mark.parametrize("search", [{"name": "a\x00"}, {"subject": "user"}, {"n": 201}])
def test_a_bad_search_is_refused(admin, search):
    assert admin.get(CHANGES, params=search).status_code == 422
