"""The model, the feeds and the worker."""

import pytest

from app.imports.feeds import HANDLERS, put_feed, request_run
from app.imports.tables import feeds, imports
from app.jobs.lease import Lease
from app.jobs.presence import announce
from app.jobs.service import claim, enqueue
from app.jobs.tables import jobs
from app.training import schedule
from app.training.store import add_version
from app.training.tables import model_versions
from models.data.profile import DAY, HOUR
from tests.app.support import invented_ratings, store_ratings


def test_data_without_a_model(store, database):
    store_ratings(database, invented_ratings())
    assert (store.check("data").status, store.check("model").status) == ("ok", "problem")
    announce(database, "worker", 3_600)
    assert "waits for 1,000" in store.check("model").detail


def test_a_model_is_stale_only_if_it_is_old_and_the_data_has_changed(store, database, trained):
    def age(days):
        store.execute(model_versions.update().values(created_at=store.now - days * DAY))

    age(90)
    assert store.check("model").status == "ok"
    store.send([("ann", "i1", "view")])
    assert "trained 90 days ago. The data has changed" in (found := store.check("model")).detail
    assert found.status == "warning"
    announce(database, "worker", 3_600)
    with database.write() as connection:
        schedule.pause(connection, "An owner paused the schedule.")
    assert "Resume" in store.check("model").remedy
    age(2)
    assert store.check("model").status == "ok"


def test_a_version_that_was_held_back(store, database, trained, packed):
    with database.write() as connection:
        add_version(connection, packed)
        enqueue(connection, "retrain", {"scheduled": True})
    result = {"model_version": 2, "activated": False, "reason": "It is worse."}
    store.execute(jobs.update().values(status="succeeded", finished_at=store.now, result=result))
    found = store.check("model")
    assert found.status == "warning"
    assert "Version 2 did not go live. It is worse." in found.detail


def test_a_failed_retrain_is_told_without_its_error(store, database, trained):
    store.execute(model_versions.update().values(created_at=store.now - DAY))
    with database.write() as connection:
        enqueue(connection, "retrain", {})
    Lease(database, claim(database, ["retrain"])).fail("worker_lost", "It quotes a secret.")
    found = store.check("model")
    assert (found.status, "secret" in found.model_dump_json()) == ("warning", False)


def test_a_version_that_a_placement_tries_is_inactive_on_purpose(store, database, trained, packed):
    store.send([("ann", "i1", "view")])
    with database.write() as connection:
        add_version(connection, packed)
    assert store.check("model").remedy == "Activate it."
    store.place(model_version=2)
    assert store.check("model").status == "ok"


def measured(kind, users, ndcg):
    return {"lists": {kind: {"users": users, "ndcg": ndcg, "popular_ndcg": 0.2}}}


@pytest.mark.parametrize(
    ("metrics", "status", "words"),
    [
        (measured("next", 2_000, 0.1), "warning", "lose to the bestsellers (nDCG 0.100 against 0.200"),
        (measured("next", 2_000, 0.2), "warning", "does not beat the bestsellers"),
        (measured("next", 2_000, 0.21), "ok", "within noise"),
        (measured("next", 50, 0.19), "ok", "within noise"),
        (measured("ratings", 10, 0.1), "ok", "too few users"),
        (measured("ratings", 2_000, 0.3), "ok", "beat the bestsellers"),
        (measured("similar", 2_000, 0.1), "ok", "not compared"),
        ({"held_out_users": 2_000, "ndcg": 0.1, "most_liked_ndcg": 0.2}, "warning", "lose to"),
    ],
)
def test_the_model_against_the_bestsellers(store, trained, packed, metrics, status, words):
    store.execute(model_versions.update().values(record={**packed.record, "metrics": metrics}))
    found = store.check("model_quality")
    assert found.status == status
    assert words in found.detail


@pytest.mark.parametrize(("code", "words"), [("bad_file", "failed"), ("held_back", "held back")])
def test_a_failing_feed_is_named_without_its_address_or_error(store, database, code, words):
    with database.write() as connection:
        put_feed(connection, "shop", "http://127.0.0.1/secret.xml", 3_600, {})
        request_run(connection, "shop")
    assert store.check("feeds").status == "ok"
    Lease(database, claim(database, HANDLERS)).fail(code, "Line 3 has a secret.")
    found = store.check("feeds")
    assert (found.status, found.examples) == ("problem", ["shop"])
    assert words in found.detail
    assert "secret" not in found.model_dump_json()
    done = {"kind": "items", "status": "succeeded", "chunks": 0, "counts": {}, "mirrors": True}
    store.execute(imports.insert().values(source="shop", touched_at=store.now - 2 * HOUR, **done))
    assert store.check("feeds").status == "warning"


def test_no_worker_is_a_problem_once_something_waits(store, database):
    assert store.check("worker").status == "warning"
    with database.write() as connection:
        put_feed(connection, "shop", "http://127.0.0.1/feed.xml", 3_600, {})
    store.execute(feeds.update().values(due_at=store.now - 3 * HOUR))
    assert store.check("worker").status == "problem"
    assert "was due 3 hours ago" in store.check("feeds").detail
    announce(database, "worker", None)
    assert store.check("worker").status == "ok"
