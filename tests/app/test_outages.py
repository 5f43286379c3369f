"""A database that hangs, restarts, is locked or is full."""

import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from itertools import islice
from threading import Event, Thread

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.core.database import REQUEST_CONNECTIONS, Database, time_limit
from app.core.errors import DatabaseUnavailable
from app.core.http import queues
from app.core.state import lock_state, read_state
from app.main import create_app
from tests.app.support import ADMIN_KEY, bearer, wait_until

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n) SELECT count(*) FROM n"


class Proxy:
    """Stands before the test database. While stalled, it keeps its sockets open and passes nothing on."""

    def __init__(self, url):
        self._target = sa.make_url(url)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.flowing = Event()
        self.flowing.set()
        here = self._target.set(host="127.0.0.1", port=self._listener.getsockname()[1])
        self.url = here.update_query_dict({"connect_timeout": "2"}).render_as_string(hide_password=False)
        Thread(target=self._accept, daemon=True).start()

    def cut(self):
        while self._sockets:
            with self._sockets.pop() as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._sockets.append(self._listener)
        self.flowing.set()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection((self._target.host, self._target.port or 5432))
                self._sockets += [near, far]
                for pair in ((near, far), (far, near)):
                    Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                self.flowing.wait()
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


@pytest.fixture
def proxy(database, database_url, monkeypatch):
    if database_url.startswith("sqlite"):
        pytest.skip("SQLite has no connection to stall")
    monkeypatch.setattr("app.core.postgres.ANSWER_SECONDS", 1.0)
    with closing(Proxy(database_url)) as proxy:
        yield proxy


def is_refused(reply, code):
    return (reply.status_code, reply.json().get("code"), reply.headers.get("retry-after")) == (503, code, "2")


def test_a_statement_is_limited_only_within_the_limit(database):
    with pytest.raises(DatabaseUnavailable), time_limit(0.1), database.read() as connection:
        connection.exec_driver_sql(ENDLESS)
    with database.read() as connection:
        assert connection.scalar(sa.text(ENDLESS.replace("FROM n)", "FROM n WHERE i < 500000)"))) == 500_000


def test_a_writer_gives_up_on_a_lock(database):
    with database.write() as holder:
        lock_state(holder)
        with pytest.raises(DatabaseUnavailable), time_limit(0.1), database.write() as connection:
            lock_state(connection)


@pytest.mark.parametrize("fault", ["stall", "cut"])
def test_a_transaction_ends_when_its_server_goes_silent_or_away(proxy, fault):
    def interrupted():
        with time_limit(0.5), database.write() as connection:
            proxy.flowing.clear() if fault == "stall" else proxy.cut()
            lock_state(connection)

    with closing(Database(proxy.url)) as database:
        with pytest.raises(DatabaseUnavailable):
            interrupted()
        proxy.flowing.set()
        with database.read() as connection:
            assert read_state(connection).activations == 0


def test_all_that_needs_no_database_goes_on_while_it_hangs(proxy, trained, settings):
    settings.database_url = proxy.url
    with (
        TestClient(create_app(settings), headers=bearer(ADMIN_KEY)) as client,
        ThreadPoolExecutor(60) as pool,
    ):
        assert "foretaste_job_wait_seconds" in client.get("/metrics").text
        proxy.flowing.clear()
        stuck = [pool.submit(client.get, "/v1/users/u1") for _ in range(25)]
        stuck += [pool.submit(client.post, "/v1/questions", json={"user": "u1"}) for _ in range(25)]
        assert client.post("/v1/predictions", json={"items": ["i1"] * 1000}).status_code == 200
        assert client.get("/readyz").status_code == 200
        assert {each.result().status_code for each in stuck} == {503}
        metrics = wait_until(lambda: "database_up 0" in (text := client.get("/metrics").text) and text)
        assert "foretaste_model_age_seconds" in metrics
        assert "foretaste_job_wait_seconds" not in metrics

        proxy.cut()
        proxy.flowing.set()
        wait_until(lambda: client.get("/v1/users/u1").status_code == 200)


def test_a_full_queue_sheds_load_but_not_inference(client, database, trained, monkeypatch):
    monkeypatch.setattr(queues, "MAX_WAITING", 2)
    monkeypatch.setattr(queues, "WAIT_SECONDS", 90)
    monkeypatch.setattr(queues, "REQUEST_SECONDS", 90)
    with ThreadPoolExecutor(30) as pool, ExitStack() as lock:
        lock_state(lock.enter_context(database.write()))
        writes = [pool.submit(client.put, f"/v1/items/{n}", json={}) for n in range(REQUEST_CONNECTIONS + 5)]
        assert all(is_refused(each.result(), "overloaded") for each in islice(as_completed(writes), 3))
        assert is_refused(client.post("/v1/questions", json={"user": "u1"}), "overloaded")
        assert is_refused(client.get("/v1/questionnaires/a", headers=bearer("ftq_a")), "overloaded")
        for items in (["i1"], ["i1"] * 1000):
            assert client.post("/v1/predictions", json={"items": items}).status_code == 200
        assert client.get("/healthz").status_code == client.get("/readyz").status_code == 200
    assert [each.result().status_code for each in writes].count(200) == REQUEST_CONNECTIONS + 2


@pytest.mark.parametrize("state", ["disk_full", "read_only_sql_transaction"])
def test_a_database_without_room_refuses_writes_and_serves_reads(client, database, trained, state):
    if database.engine.name == "sqlite":
        engine = client.app.state.database.engine
        sa.event.listen(engine, "checkout", lambda driver, *_: driver.execute("PRAGMA max_page_count = 1"))
    else:
        with database.write() as connection:
            connection.exec_driver_sql(
                f"CREATE FUNCTION refuse() RETURNS trigger AS 'BEGIN RAISE {state}; END' LANGUAGE plpgsql; "
                "CREATE TRIGGER no_room BEFORE INSERT ON ratings EXECUTE FUNCTION refuse()"
            )
    ratings = [{"user": "new", "item": f"new{n}", "rating": 3} for n in range(2000)]
    assert is_refused(client.post("/v1/ratings", json={"ratings": ratings}), "database_unavailable")
    assert client.get("/v1/users/new").json()["ratings"] == []
