"""The overview advises only what would help now."""

from threading import Event

import pytest

from app.cli.working import HANDLERS
from app.jobs.lease import Lease
from app.jobs.presence import announce
from app.jobs.service import claim
from app.jobs.worker import run_next_job
from app.training import store
from tests.app.support import invented_ratings, store_ratings


def advice(admin):
    """The steps that concern the data and the model."""
    steps = admin.get("/v1/admin/overview").raise_for_status().json()["next_steps"]
    return [step for step in steps if step["code"] not in ("start_worker", "import_items")]


def add_version(database, recommender):
    with database.write() as connection:
        return store.add_version(connection, store.pack(recommender))


def rate(admin, user):
    admin.post(
        "/v1/ratings", json={"ratings": [{"user": user, "item": "i0", "rating": 5}]}
    ).raise_for_status()


def test_a_training_that_lacked_ratings_is_no_trouble_once_there_are_some(admin, database):
    job = admin.post("/v1/admin/retrain").headers["location"]
    assert run_next_job(database, HANDLERS, Event())
    assert admin.get(job).json()["error"]["code"] == "no_ratings"
    store_ratings(database, invented_ratings())
    assert [step["code"] for step in advice(admin)] == ["train"]


@pytest.mark.parametrize(("code", "then"), [("training_failed", "train"), ("worker_lost", "review_job")])
def test_new_data_puts_right_only_a_failure_that_was_the_datas(admin, database, code, then):
    store_ratings(database, invented_ratings())
    admin.post("/v1/admin/retrain").raise_for_status()
    Lease(database, claim(database, HANDLERS)).fail(code, "It went wrong.")
    assert advice(admin) == [{"code": "review_job", "detail": "The latest retrain failed. It went wrong."}]
    rate(admin, "new")
    assert [step["code"] for step in advice(admin)] == [then]


def test_a_stored_version_only_needs_activating(admin, database, recommender):
    store_ratings(database, invented_ratings())
    add_version(database, recommender)
    [step] = advice(admin)
    assert (step["code"], step["version"]) == ("review_job", 1)
    admin.post("/v1/admin/models/1/activate").raise_for_status()
    assert advice(admin) == []

    rate(admin, "new")
    add_version(database, recommender)
    assert [step.get("version") for step in advice(admin)] == [2]
    rate(admin, "newer")
    assert [step["code"] for step in advice(admin)] == ["retrain"]


def test_a_model_that_was_rolled_back_is_not_advised_again(admin, database, trained):
    rate(admin, "new")
    add_version(database, trained)
    for version in (2, 1):
        admin.post(f"/v1/admin/models/{version}/activate").raise_for_status()
    assert advice(admin) == []
    rate(admin, "newer")
    assert [step["code"] for step in advice(admin)] == ["retrain"]


@pytest.mark.parametrize("meaning", ["dislike", "ignored"])
def test_events_that_show_no_interest_are_nothing_to_train_on(admin, database, meaning):
    admin.put("/v1/admin/event-types/skip", json={"meaning": meaning}).raise_for_status()
    admin.post("/v1/events", json={"events": [{"user": "u", "item": "a", "type": "skip"}]}).raise_for_status()
    announce(database, "worker", 3_600)
    assert [step["code"] for step in advice(admin)] == ["import_ratings"]
    assert admin.get("/v1/admin/schedule").json()["idle_reason"] == "no_ratings"
    admin.put("/v1/admin/event-types/skip", json={"meaning": "interest"}).raise_for_status()
    assert [step["code"] for step in advice(admin)] == ["train"]
