from threading import Event

import pytest

from app.admin.counting import refresh_counts
from app.jobs.presence import announce
from app.jobs.tables import workers
from tests.app.support import invented_ratings, store_ratings


def overview(admin):
    return admin.get("/v1/admin/overview").raise_for_status().json()


def steps(admin):
    return [step["code"] for step in overview(admin)["next_steps"]]


def test_a_new_service_is_told_what_to_do_next(admin, database):
    seen = overview(admin)
    assert seen["data"] == {"users": 0, "items": 0, "ratings": 0, "events": 0, "exact": True}
    assert (seen["scale"], seen["model"]) == (None, None)
    assert steps(admin) == ["start_worker", "import_ratings"]
    announce(database, "worker", None)
    store_ratings(database, invented_ratings())
    assert steps(admin) == ["train", "import_items"]
    admin.put("/v1/items/i0", json={"title": "Zero"})
    admin.post("/v1/admin/retrain")
    assert steps(admin) == []


def test_a_silent_worker_and_its_schedule_do_not_count(admin, database):
    announce(database, "hourly", 3_600)
    announce(database, "silent", 60)
    with database.write() as connection:
        connection.execute(workers.update().filter_by(id="silent").values(seen_at=workers.c.seen_at - 10**8))
    seen = overview(admin)
    assert (seen["workers"], seen["schedule"]["every_seconds"]) == (1, 3_600)


@pytest.mark.parametrize(
    ("path", "body"),
    [("items/i0", {"categories": ["drama"]}), ("admin/scale", {"min": 0, "max": 5, "step": 1})],
    ids=["categories", "scale"],
)
def test_only_what_training_reads_counts_as_a_change(admin, trained, path, body):
    admin.put("/v1/items/i0", json={"attributes": {"stock": 3}, "hidden": True})
    admin.delete("/v1/items/i1")
    admin.delete("/v1/users/unknown")
    assert overview(admin)["model"]["data_changed"] is False
    admin.put(f"/v1/{path}", json=body).raise_for_status()
    assert overview(admin)["model"]["data_changed"] is True
    assert "retrain" in steps(admin)


def test_a_request_counts_one_page_and_a_worker_the_rest(admin, database, trained, monkeypatch):
    assert overview(admin)["data"] == {"users": 80, "items": 20, "ratings": 960, "events": 0, "exact": True}
    monkeypatch.setattr("app.admin.counting.PAGE_RATINGS", 100)
    one_page = {"users": 9, "items": 20, "ratings": 108, "events": 0, "exact": False}
    stopped = Event()
    stopped.set()
    refresh_counts(database, stopped)
    assert overview(admin)["data"] == one_page
    refresh_counts(database, Event())
    assert overview(admin)["data"] == {"users": 80, "items": 20, "ratings": 960, "events": 0, "exact": True}
    admin.delete("/v1/users/u0")
    assert overview(admin)["data"] == {"users": 80, "items": 20, "ratings": 960, "events": 0, "exact": False}
