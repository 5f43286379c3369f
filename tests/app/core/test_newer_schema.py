"""A process that is still running when a newer release migrates its database."""

import logging
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from threading import Event

import pytest
import sqlalchemy as sa

import migrations
from app.core.database import Database, time_limit
from app.core.errors import DatabaseUnavailable
from app.core.state import read_state, update_state
from app.events.tables import events
from app.jobs.service import get_job
from app.jobs.worker import run_next_job
from app.ratings.tables import ratings
from app.training.schedule import RETRAIN
from app.training.service import request_retrain
from models.data.options import TrainingOptions
from tests.app.pooler import new_database, pooled
from tests.app.support import POSTGRES_URL, wait_until

NEWER = "9999"


def set_revision(connection, revision):
    connection.execute(sa.text("UPDATE alembic_version SET version_num = :to"), {"to": revision})


def migrate_further(database, meanwhile=lambda _connection: None):
    """As a release with one more revision would, through `migrate` itself."""

    def upgrade(connection):
        meanwhile(connection)
        set_revision(connection, NEWER)

    revisions = [*migrations.revisions(), NEWER]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(migrations, "revisions", lambda: revisions)
        patch.setattr(migrations, "upgrade", upgrade)
        with closing(Database(database.portable_url)) as newer:
            newer.migrate()


def write(database, activations):
    with database.write() as connection:
        update_state(connection, activations=activations)


def stored(database):
    with database.read() as connection:
        return read_state(connection).activations


@pytest.fixture(params=["sqlite", "postgresql", "pgbouncer"] if POSTGRES_URL else ["sqlite"])
def old(request, tmp_path):
    with ExitStack() as stack:
        url = f"sqlite:///{tmp_path}/test.db"
        if request.param != "sqlite":
            url = stack.enter_context(new_database())
        if request.param == "pgbouncer":
            url = stack.enter_context(pooled(url))
        database = stack.enter_context(closing(Database(url)))
        database.migrate()
        yield database


def test_a_write_that_arrives_during_a_migration_waits_and_is_refused(old):
    with ThreadPoolExecutor(1) as pool:
        writes = []

        def send_a_write(_connection):
            writes.append(pool.submit(write, old, 7))
            assert not wait(writes, 0.5).done
            assert stored(old) == 0  # reading goes on

        migrate_further(old, send_a_write)
        with pytest.raises(DatabaseUnavailable, match="newer"):
            writes[0].result()
    assert stored(old) == 0


def test_a_write_waits_for_a_migration_no_longer_than_for_any_lock(old):
    def send_a_write(_connection):
        with time_limit(0.2), pytest.raises(DatabaseUnavailable, match="Try again"):
            write(old, 7)

    migrate_further(old, send_a_write)


def test_a_migration_waits_for_the_writes_under_way_and_sees_them(old):
    seen = []

    def look(connection):
        seen.append(read_state(connection).activations)

    with ThreadPoolExecutor(1) as pool:
        with old.write() as connection:
            migration = pool.submit(migrate_further, old, look)
            assert not wait([migration], 0.5).done
            update_state(connection, activations=7)
        migration.result()
    assert seen == [7]


def test_writing_goes_on_once_the_backup_is_back(old):
    migrate_further(old)
    with pytest.raises(DatabaseUnavailable, match="newer"):
        write(old, 7)
    with old.engine.begin() as connection:
        set_revision(connection, migrations.revisions()[-1])
    write(old, 8)
    assert stored(old) == 8


def test_a_server_says_so_unasked_refuses_writes_and_still_gives_lists(client, database, trained, caplog):
    def errors():
        return [each.getMessage() for each in caplog.records if each.levelno >= logging.ERROR]

    migrate_further(database)
    assert f"schema {NEWER}" in wait_until(errors)[0]
    assert (client.get("/readyz").json()["code"], client.get("/healthz").status_code) == (
        "schema_too_new",
        200,
    )
    for path, body in {
        "/v1/ratings": {"ratings": [{"user": "late", "item": "i1", "rating": 3}]},
        "/v1/events": {"events": [{"user": "late", "item": "i1", "type": "view"}]},
        "/v1/questionnaires": {},
    }.items():
        reply = client.post(path, json=body)
        assert (reply.status_code, reply.json()["code"]) == (503, "schema_too_new")
    with database.read() as connection:
        for table in (ratings, events):
            assert not connection.execute(table.select().filter_by(user_id="late")).all()
    assert client.post("/v1/recommendations", json={"user": "u1"}).json()["recommendations"]


def test_a_worker_leaves_its_job_to_a_newer_one(database):
    def outlast_a_migration(database, _lease):
        migrate_further(database)
        write(database, 7)

    job = request_retrain(database, TrainingOptions())
    with pytest.raises(DatabaseUnavailable, match="newer"):
        run_next_job(database, {RETRAIN: outlast_a_migration}, Event())
    assert (get_job(database, job.id).status, stored(database)) == ("running", 0)
