import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from app.catalog.schemas import ItemWrite
from app.catalog.service import write_items
from app.core.access.keys import KeyRequest, add_key
from app.core.database import Database
from app.core.errors import NoModel
from app.core.settings import Settings
from app.main import create_app
from app.serving.live import Live
from app.training import store
from app.training.service import train_model
from app.training.tables import model_chunks
from models.data.options import TrainingOptions
from models.data.profile import Profile
from tests.app.support import ADMIN_KEY, bearer, invented_ratings, running_server, store_ratings, wait_until

BODY = {"ratings": [{"item": "i0", "rating": 5}], "items": ["i2"]}


def activate(database, model):
    with database.write() as connection:
        store.make_active(connection, store.add_version(connection, store.pack(model)))


def test_only_changed_items_are_loaded(database, trained):
    live = Live(database)
    live.refresh()
    before = dict(live.snapshot.catalog.records)
    with database.write() as connection:
        write_items(connection, [ItemWrite(item="i1", title="Changed"), ItemWrite(item="i2")])
    live.refresh()
    assert [item for item, record in live.snapshot.catalog.records.items() if record is not before[item]] == [
        "i1"
    ]


def test_a_replaced_model_is_freed_though_the_collector_never_visits_it(database, trained):
    live = Live(database)
    live.refresh()
    old = live.snapshot.model
    parts = [weakref.ref(part) for part in (old, old.items, old.rating_model, *old.ranker.scorers.values())]
    del old
    activate(database, trained)
    gc.freeze()
    try:
        live.refresh()
        assert [part() for part in parts] == [None] * len(parts)
    finally:
        gc.unfreeze()


def test_a_server_without_a_model_says_why(database, recommender, monkeypatch):
    def reason():
        with pytest.raises(NoModel) as refusal:
            live.snapshot.require_version()
        return refusal.value.detail

    def load(database, version):
        while_loading.append(reason())
        return store.load_version(database, version)

    while_loading = []
    monkeypatch.setattr("app.serving.live.load_version", load)
    live = Live(database)
    live.refresh()
    assert "no model yet" in reason()
    activate(database, recommender)
    with database.write() as connection:
        connection.execute(model_chunks.update().values(data=b"rot"))
    live.refresh()
    assert "version 1 cannot be loaded" in reason()
    activate(database, recommender)
    live.refresh()
    assert while_loading == [f"Model version {n} is loading. Try again in a moment." for n in (1, 2)]
    assert live.snapshot.require_version() == 2


def test_a_damaged_model_leaves_the_old_one_serving(client, database, settings, trained, caplog):
    with database.write() as connection:
        store.make_active(connection, store.add_version(connection, store.pack(trained)))
        connection.execute(model_chunks.update().where(model_chunks.c.version == 2).values(data=b"rot"))
    client.app.state.live.refresh()
    assert client.post("/v1/predictions", json=BODY).json()["model_version"] == 1
    assert "Cannot load model version 2" in caplog.text
    client.put("/v1/items/new", json={})
    assert client.post("/v1/questions", json={"candidates": ["new"]}).json()["questions"]

    with TestClient(create_app(settings)) as newcomer:
        assert newcomer.get("/readyz").json()["code"] == "not_ready"
        assert newcomer.get("/v1/admin/models/1", headers=bearer(ADMIN_KEY)).status_code == 200
        store.activate_version(database, 1)
        wait_until(lambda: newcomer.get("/readyz").status_code == 200)


def test_inference_goes_on_while_the_database_is_away(tmp_path, recommender):
    folder = tmp_path / "here"
    folder.mkdir()
    url = f"sqlite:///{folder / 'test.db'}"
    with closing(Database(url)) as database:
        database.migrate()
        store_ratings(database, invented_ratings())
        activate(database, recommender)
        with database.write() as connection:
            key = add_key(connection, KeyRequest(name="site", role="server")).key

    with TestClient(create_app(Settings(database_url=url)), headers=bearer(key)) as client:
        client.app.state.keyring.stop()
        client.app.state.live.stop()  # so that no connection is in use while the file moves
        client.app.state.database.close()
        folder.rename(tmp_path / "away")
        client.app.state.live.refresh()
        client.app.state.keyring.poll()
        assert client.get("/readyz").status_code == 200
        assert client.post("/v1/predictions", json=BODY).status_code == 200
        assert client.post("/v1/questions", json={}).status_code == 200
        for reply in (
            client.post("/v1/predictions", json=BODY | {"user": "u0"}),
            client.delete("/v1/users/u0"),
        ):
            assert (reply.status_code, reply.json()["code"]) == (503, "database_unavailable")

        (tmp_path / "away").rename(folder)
        assert client.get("/v1/users/u0").json()["ratings"]


@pytest.mark.processes
def test_a_real_server_follows_other_processes_without_a_failed_request(database, database_url, trained):
    other = train_model(database, TrainingOptions(model="dm-paper", seed=1), lambda progress: None).version
    activate(database, other)
    expected = {
        v: model.predict(Profile({"i0": 5}), ["i2"]).mean[0] for v, model in {1: trained, 2: other}.items()
    }
    assert expected[1] != pytest.approx(expected[2])
    done = threading.Event()

    with running_server("--no-worker", database_url=database_url) as server, ThreadPoolExecutor(3) as pool:

        def keep_asking():
            versions = set()
            while not done.wait(0.005):
                reply = server.post("/v1/predictions", json=BODY).raise_for_status().json()
                assert reply["predictions"][0]["rating"] == pytest.approx(expected[reply["model_version"]])
                versions.add(reply["model_version"])
            return versions

        callers = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for version in (1, 2, 1):
                store.activate_version(database, version)
                wait_until(lambda v=version: server.get("/readyz").json()["model_version"] == v)
        finally:
            done.set()
        assert set().union(*(caller.result() for caller in callers)) == {1, 2}

        with database.write() as connection:
            write_items(connection, [ItemWrite(item="new")])
        wait_until(lambda: server.post("/v1/questions", json={"candidates": ["new"]}).json()["questions"])

        # A test client decodes paths and joins chunks by itself, so these need the real server.
        assert server.put("/v1/items/50%2541%2Fb", json={}).json()["item"] == "50%41/b"
        assert server.put("/v1/items/%FF", json={}).status_code == 422
        assert server.post("/v1/predictions", content=iter([b" " * 2**20] * 5)).status_code == 413


def test_a_server_without_a_version_warms_up_before_it_serves(database, monkeypatch):
    warmed = []
    monkeypatch.setattr("app.serving.live.warm_up", lambda model: warmed.append(len(model.items)))
    live = Live(database)
    live.start()
    live.stop()
    assert warmed == [0]
