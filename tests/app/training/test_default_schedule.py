"""The schedule is on without being asked for, so it must not surprise an owner."""

from threading import Event

import pytest

from app.cli import training
from app.cli.maintenance import keep_schedule
from app.cli.working import HANDLERS
from app.core.database import clock
from app.imports.tables import imports
from app.jobs.presence import announce
from app.jobs.worker import run_next_job
from app.training import store
from app.training.tables import model_versions, schedule
from tests.app.cli.test_processes import started
from tests.app.support import invented_ratings, store_ratings

MINUTE, DAY = 60, 86_400
RESUME = "/v1/admin/schedule/resume"


@pytest.fixture
def after(admin, database):
    """Lets some seconds pass on a daily schedule, and gives the job that is then queued."""

    def after(seconds):
        with database.write() as connection:
            for column in (model_versions.c.created_at, schedule.c.queued_at, imports.c.touched_at):
                earlier = {column: column - seconds * 10**6}
                connection.execute(column.table.update().where(column > 0).values(earlier))
        announce(database, "worker", DAY)
        return keep_schedule(database, DAY)

    return after


@pytest.fixture
def add_version(database, recommender):
    def add(*, activate):
        with database.write() as connection:
            version = store.add_version(connection, store.pack(recommender))
            if activate:
                store.make_active(connection, version)

    return add


def read(admin):
    return admin.get("/v1/admin/schedule").json()


def view(admin, name, count=1):
    events = [{"user": f"{name}{n}", "item": "i0", "type": "view"} for n in range(count)]
    admin.post("/v1/events", json={"events": events}).raise_for_status()


def finish_import(database):
    with database.write() as connection:
        done = {"kind": "events", "status": "succeeded", "chunks": 1, "counts": {}}
        connection.execute(imports.insert().values(touched_at=clock(connection), **done))


@pytest.fixture
def enough(admin, database):
    store_ratings(database, invented_ratings())
    view(admin, "first", 40)


def test_the_first_model_waits_for_a_thousand_ratings_and_events(admin, database, after):
    store_ratings(database, invented_ratings())
    view(admin, "first", 39)
    assert (after(DAY), read(admin)["idle_reason"]) == (None, "too_little_data")
    view(admin, "last")
    assert after(0)


def test_the_first_model_waits_for_the_next_file(admin, database, enough, after):
    for _ in range(2):
        finish_import(database)
        assert (after(9 * MINUTE), read(admin)["status"]) == (None, "waiting")
    assert after(MINUTE)


def test_a_steady_feed_does_not_put_off_the_first_model_for_ever(database, enough, after):
    for _ in range(11):
        finish_import(database)
        assert after(5 * MINUTE) is None
    finish_import(database)
    assert after(5 * MINUTE)


def test_only_the_schedules_first_model_is_renewed_after_an_hour(admin, database, enough, after):
    assert after(0)
    assert run_next_job(database, HANDLERS, Event())
    view(admin, "more")
    assert after(59 * MINUTE) is None
    assert after(MINUTE)
    assert run_next_job(database, HANDLERS, Event())
    assert read(admin)["last_job"]["activated"]
    view(admin, "yet more")
    assert after(DAY - MINUTE) is None
    assert after(MINUTE)


def test_the_command_takes_a_scheduled_jobs_place_and_tells_of_a_pause(
    admin, database, enough, after, capsys
):
    assert after(0)
    training.train(database)
    assert (read(admin)["last_job"]["status"], read(admin)["idle_reason"]) == ("cancelled", "up_to_date")
    assert RESUME not in capsys.readouterr().err
    admin.post("/v1/admin/schedule/pause")
    training.train(database)
    assert RESUME in capsys.readouterr().err


def test_a_rollback_while_it_is_off_says_so_and_holds_once_it_is_on(admin, trained, add_version, after):
    add_version(activate=False)
    assert admin.post("/v1/admin/models/2/activate").json()["warnings"] == []
    [warning] = admin.post("/v1/admin/models/1/activate").json()["warnings"]
    assert RESUME in warning
    view(admin, "new")
    assert (after(DAY), read(admin)["pause_reason"]) == (None, "Version 2 was rolled back to version 1.")


@pytest.mark.parametrize("rolled_back", [True, False])
def test_an_older_version_that_was_kept_before_it_came_on_pauses_it_once(
    admin, database, trained, add_version, after, rolled_back
):
    add_version(activate=rolled_back)
    with database.write() as connection:
        store.make_active(connection, 1)  # as a rollback that left no pause
    view(admin, "new")
    assert (after(DAY), read(admin)["status"]) == (None, "paused")
    assert "Version 1 was kept in place of 2" in admin.get("/v1/admin/overview").text
    admin.post(RESUME)
    assert after(0)


def test_resuming_before_it_comes_on_is_not_asked_for_again(admin, trained, add_version, after):
    add_version(activate=True)
    admin.post("/v1/admin/models/1/activate")
    admin.post(RESUME)
    view(admin, "new")
    assert after(DAY)


def test_a_version_left_inactive_gets_new_data_and_a_whole_interval(admin, trained, add_version, after):
    assert after(DAY) is None
    view(admin, "new")
    add_version(activate=False)
    assert (after(DAY - MINUTE), read(admin)["idle_reason"]) == (None, "declined")
    assert admin.get("/v1/admin/overview").json()["next_steps"][0]["version"] == 2
    view(admin, "newer")
    assert (after(0), read(admin)["status"]) == (None, "waiting")
    assert after(MINUTE)


def test_it_is_off_only_if_no_worker_keeps_it(admin, database):
    def seen():
        return tuple(read(admin)[name] for name in ("status", "workers", "every_seconds"))

    assert seen() == ("off", 0, None)
    announce(database, "off", None)
    assert seen() == ("off", 1, None)
    announce(database, "daily", DAY)
    assert seen() == ("idle", 2, DAY)


@pytest.mark.processes
def test_a_worker_logs_its_daily_schedule_and_a_pause(admin, database_url, trained, add_version, tmp_path):
    add_version(activate=False)
    with started(tmp_path, "worker", DATABASE_URL=database_url, RETRAIN_EVERY="") as (_, printed):
        printed("retrains every 1d")
        printed(f"paused. Version 1 was kept .* {RESUME}")
