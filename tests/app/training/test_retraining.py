from threading import Event

import pytest

from app.cli.working import HANDLERS
from app.jobs.lease import Lease, LeaseLost
from app.jobs.service import claim
from app.jobs.worker import run_next_job
from app.ratings.tables import ratings
from app.training.service import run_retrain, train_and_store
from models.data.options import TrainingOptions
from tests.app.support import running_server, wait_until

PREDICTION = {"ratings": [{"item": "i0", "rating": 5}], "items": ["i1", "i2"]}


def ask(admin, **body):
    reply = admin.post("/v1/admin/retrain", json={"restarts": 1, **body})
    assert reply.status_code == 202, reply.text
    return reply.headers["Location"]


def work(database):
    while run_next_job(database, HANDLERS, Event()):
        pass


def outcome(admin, location):
    job = admin.get(location).json()
    return job["status"], job["model_version"], job["activated"]


def versions(admin):
    return {model["version"]: model["active"] for model in admin.get("/v1/admin/models").json()["models"]}


def predict(admin):
    return admin.post("/v1/predictions", json=PREDICTION).json()


def test_a_retrained_model_goes_live_and_can_be_rolled_back(admin, database, trained):
    before = predict(admin)
    job = ask(admin, model="dm-paper", seed=3)
    assert outcome(admin, job) == ("queued", None, False)

    work(database)
    assert outcome(admin, job) == ("succeeded", 2, True)
    newest = admin.get("/v1/admin/models").json()["models"][0]
    assert (newest["version"], newest["model"], newest["seed"], newest["users"]) == (2, "dm-paper", 3, 80)
    wait_until(lambda: predict(admin)["model_version"] == 2)

    assert admin.post("/v1/admin/models/1/activate").json()["active"]
    assert predict(admin) == before
    assert versions(admin) == {1: True, 2: False}


def test_the_body_is_optional(admin, trained):
    assert admin.post("/v1/admin/retrain").status_code == 202


def test_a_model_can_be_stored_without_going_live(admin, database, trained):
    job = ask(admin, activate=False)
    work(database)
    assert outcome(admin, job) == ("succeeded", 2, False)
    assert versions(admin) == {1: True, 2: False}


def test_a_job_yields_to_a_model_activated_while_it_ran(admin, database, trained):
    job = ask(admin)
    lease = Lease(database, claim(database, HANDLERS))
    train_and_store(database, TrainingOptions(restarts=1), lambda progress: None)
    run_retrain(database, lease)
    assert outcome(admin, job) == ("succeeded", 3, False)
    assert "Version 2" in admin.get(job).json()["reason"]
    assert versions(admin) == {1: False, 2: True, 3: False}


def test_a_rollback_bars_only_the_jobs_asked_for_before_it(admin, database, trained):
    earlier = ask(admin)
    admin.post("/v1/admin/models/1/activate")
    later = ask(admin)
    work(database)
    assert [admin.get(job).json()["activated"] for job in (earlier, later)] == [False, True]


def test_jobs_that_queue_up_go_live_in_turn(admin, database, trained):
    queued = [ask(admin, seed=seed) for seed in range(3)]
    work(database)
    assert [admin.get(job).json()["activated"] for job in queued] == [True, True, True]


def test_a_replaced_worker_stores_no_model(admin, database, trained):
    ask(admin)
    replaced = Lease(database, claim(database, HANDLERS, lease_seconds=-1))
    claim(database, HANDLERS)
    with pytest.raises(LeaseLost):
        run_retrain(database, replaced)
    assert versions(admin) == {1: True}


def test_a_failed_job_leaves_the_old_model_serving(admin, database, trained):
    before = predict(admin)
    job = ask(admin)
    with database.write() as connection:
        connection.execute(ratings.delete())
    work(database)
    assert outcome(admin, job) == ("failed", None, False)
    assert admin.get(job).json()["error"]["code"] == "no_ratings"
    assert versions(admin) == {1: True}
    assert predict(admin) == before


def test_a_bad_request_names_its_field_and_queues_nothing(admin, database):
    bad = [
        ("model", "svd"),
        ("seed", -1),
        ("seed", True),
        ("tastes", 0),
        ("styles", 10**6),
        ("activate", "no"),
    ]
    for field, value in [*bad, ("epochs", 3)]:
        reply = admin.post("/v1/admin/retrain", json={field: value})
        assert (reply.status_code, field in reply.text) == (422, True)
    assert claim(database, HANDLERS) is None


def test_unknown_jobs_and_versions_are_not_found(admin):
    for job_id in ("nothing", "%00"):
        assert admin.get(f"/v1/admin/jobs/{job_id}").status_code == 404
    for version in (1, -1, 10**30):
        assert admin.post(f"/v1/admin/models/{version}/activate").status_code == 404


@pytest.mark.processes
def test_a_real_server_answers_every_request_while_its_worker_retrains(database_url, trained):
    with running_server(database_url=database_url) as server:
        served = [predict(server)["model_version"]]
        job = ask(server)

        def swapped():
            assert outcome(server, job)[0] != "failed"
            served.append(predict(server)["model_version"])
            return served[-1] == 2

        wait_until(swapped)
        assert set(served[:-1]) == {1}
        assert outcome(server, job) == ("succeeded", 2, True)
