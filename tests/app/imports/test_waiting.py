"""What commands and jobs do while an import is half stored."""

from threading import Event

import pytest

from app.cli import working
from app.cli.main import run
from app.cli.training import train
from app.core.database import clock
from app.imports import staging
from app.imports.options import ImportOptions
from app.imports.tables import import_chunks, imports
from app.jobs.worker import run_next_job
from app.ratings.tables import ratings
from app.training import service as training
from models.training.trainer import Trained
from tests.app.imports.support import import_ratings, interrupt_at, quiet
from tests.app.imports.test_uploads import count
from tests.app.support import running_server, wait_until, write_csv

ROWS = [(user, item, 1 + n) for n, user in enumerate("uvw") for item in "ab"]


@pytest.fixture
def half_stored(database, database_url, tmp_path, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 2)
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)
    with pytest.raises(KeyboardInterrupt):
        import_ratings(
            database, write_csv(tmp_path / "r.csv", ROWS), ImportOptions(), interrupt_at("Storing")
        )


def touch(database, seconds_from_now):
    with database.write() as connection:
        connection.execute(imports.update().values(touched_at=clock(connection) + seconds_from_now * 10**6))


@pytest.mark.processes
def test_serve_its_worker_and_migrate_leave_an_import_that_someone_is_at(database, database_url, half_stored):
    touch(database, 3_600)
    assert run(["migrate"]) == 0
    with running_server(database_url=database_url) as admin:
        wait_until(lambda: admin.get("/v1/admin/overview").json()["workers"])
        assert count(database, ratings) == 2


@pytest.mark.parametrize("owner", ["alive", "gone"])
def test_an_export_waits_for_the_whole_file(database, half_stored, tmp_path, monkeypatch, capsys, owner):
    left_while_waiting = []

    def finish_meanwhile(seconds):
        left_while_waiting.append(count(database, import_chunks))
        touch(database, -60)
        staging.finish_imports(database, quiet)

    monkeypatch.setattr("app.imports.staging.sleep", finish_meanwhile)
    touch(database, 3_600 if owner == "alive" else -60)
    assert run(["export", "ratings", str(tmp_path / "out.csv")]) == 0
    said = capsys.readouterr()
    assert ("Wrote 6 ratings" in said.out, "Waiting for an earlier import" in said.err) == (True, True)
    assert left_while_waiting == ([2] if owner == "alive" else [])


def test_a_retrain_waits_for_the_whole_file(admin, database, half_stored):
    touch(database, -60)
    admin.post("/v1/admin/retrain", json={"restarts": 1})
    assert run_next_job(database, working.HANDLERS, Event())
    assert admin.get("/v1/admin/models").json()["models"][0]["ratings"] == len(ROWS)


def test_a_training_says_if_an_import_began_meanwhile(database, trained, tmp_path, monkeypatch, capsys):
    def import_meanwhile(*_):
        import_ratings(database, write_csv(tmp_path / "r.csv", ROWS), ImportOptions(), quiet)
        return Trained(trained, None)

    monkeypatch.setattr(training, "train_model", import_meanwhile)
    train(database)
    assert "An import began during the training" in capsys.readouterr().err
