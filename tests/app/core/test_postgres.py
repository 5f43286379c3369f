"""PostgreSQL as it is found: behind a pooler, with other defaults and encodings, and at libpq's URLs."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

import migrations
from app.cli.main import run
from app.core.database import Database
from app.core.errors import DatabaseUnavailable
from app.core.settings import Settings
from app.core.state import lock_state, read_state, update_state
from app.main import create_app
from tests.app.pooler import new_database, pooled
from tests.app.support import (
    ADMIN_KEY,
    POSTGRES_URL,
    bearer,
    free_port,
    invented_ratings,
    run_foretaste,
    running_server,
    wait_until,
    write_csv,
)

pytestmark = pytest.mark.skipif(not POSTGRES_URL, reason="FORETASTE_TEST_POSTGRES_URL is not set")


def migrate(url):
    with closing(Database(url)) as database:
        database.migrate()


def started(url):
    settings = Settings(database_url=url, admin_key=ADMIN_KEY)
    return TestClient(create_app(settings), base_url="http://127.0.0.1", headers=bearer(ADMIN_KEY))


def rate(client, user, item="i1"):
    return client.post("/v1/ratings", json={"ratings": [{"user": user, "item": item, "rating": 3}]})


def succeeds(*arguments, url):
    result = run_foretaste(*arguments, database_url=url)
    assert result.returncode == 0, result.stderr
    return result


def test_processes_migrate_together_through_a_pooler_and_leave_nothing_in_its_sessions():
    with new_database() as direct, pooled(direct) as url:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(migrate, [url] * 4))
        with closing(Database(url)) as database:
            for count in range(20):
                with database.write() as connection:
                    assert lock_state(connection).activations == count
                    update_state(connection, activations=count + 1)
            for _ in range(4):
                with database.engine.connect() as connection:
                    assert connection.scalar(sa.text("SHOW statement_timeout")) == "0"
                    assert connection.scalar(sa.text("SELECT count(*) FROM pg_prepared_statements")) == 0


def test_importing_training_serving_and_exporting_work_through_a_pooler(tmp_path):
    rows = invented_ratings()
    changed = [(user, item, 6 - rating) for user, item, rating in rows]
    with new_database() as direct, pooled(direct) as url:
        # The first goes in by COPY, and the second through a temporary table.
        succeeds("import", "ratings", write_csv(tmp_path / "first.csv", rows), url=url)
        succeeds("import", "ratings", write_csv(tmp_path / "second.csv", changed), url=url)
        succeeds("export", "ratings", tmp_path / "out.csv", url=url)  # a server-side cursor
        exported = [line.split(",") for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
        assert sorted((user, item, float(rating)) for user, item, rating, *_ in exported) == sorted(changed)

        with running_server(database_url=url) as client, ThreadPoolExecutor(8) as pool:
            replies = pool.map(lambda number: rate(client, f"new{number}"), range(60))
            assert {reply.status_code for reply in replies} == {200}
            client.post("/v1/admin/retrain", json={}).raise_for_status()
            wait_until(lambda: client.get("/readyz").json()["model_version"] == 1)
            replies = pool.map(
                lambda number: client.post("/v1/recommendations", json={"user": f"new{number}"}), range(60)
            )
            assert {reply.status_code for reply in replies} == {200}


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_concurrent_writes_succeed_whatever_the_default_isolation(level):
    with new_database(default_transaction_isolation=level) as url, closing(Database(url)) as database:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(migrate, [url] * 4))

        def count(_):
            with database.read() as connection:  # its own level must not outlast it
                read_state(connection)
            with database.write() as connection:
                update_state(connection, activations=lock_state(connection).activations + 1)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(count, range(60)))
        with database.read() as connection:
            assert read_state(connection).activations == 60


def test_a_new_database_that_cannot_hold_all_text_is_refused_with_the_remedy():
    with new_database("LATIN1") as url, closing(Database(url)) as database:
        result = run_foretaste("migrate", database_url=url)
        assert result.returncode == 1
        (line,) = result.stderr.splitlines()
        assert "LATIN1" in line
        assert "ENCODING 'UTF8'" in line
        assert sa.inspect(database.engine).get_table_names() == []


def test_an_installation_in_latin1_goes_on_and_refuses_only_what_it_cannot_hold(caplog):
    with new_database("LATIN1") as url, closing(Database(url)) as database:
        with database.write() as connection:
            migrations.upgrade(connection)
            update_state(connection, scale_min=1, scale_max=5, scale_step=1)
        database.migrate()
        assert "LATIN1" in caplog.text
        with started(url) as client:
            assert rate(client, "Zoë").status_code == 200
            for reply in (rate(client, "太郎"), rate(client, "Zoë", "千尋"), client.get("/v1/users/太郎")):
                assert reply.status_code == 422
                assert "UTF8" in reply.json()["detail"]
            assert len(client.get("/v1/users/Zoë").json()["ratings"]) == 1


def test_a_file_that_latin1_cannot_hold_stores_nothing_and_holds_up_no_other(tmp_path, monkeypatch, capsys):
    def imported(kind, rows, header):
        return run(["import", kind, str(write_csv(tmp_path / "file.csv", rows, header))]) == 0

    with new_database("LATIN1") as url, closing(Database(url)) as database:
        with database.write() as connection:
            migrations.upgrade(connection)
            update_state(connection, scale_min=1, scale_max=5, scale_step=1)
        monkeypatch.setenv("FORETASTE_DATABASE_URL", url)
        for kind, header, bad, good in [
            ("ratings", ("user", "item", "rating"), ("太郎", "a", 5), ("Zoë", "a", 1)),
            ("items", ("item", "title"), ("b", "千尋"), ("c", "Amélie")),
        ]:
            assert not imported(kind, [good, bad], header)
            assert "UTF8" in capsys.readouterr().err
            with database.read() as connection:
                assert connection.scalar(sa.text("SELECT count(*) FROM import_chunks")) == 0
            assert imported(kind, [good], header)
        with database.read() as connection:
            assert connection.scalars(sa.text("SELECT user_id FROM ratings")).all() == ["Zoë"]
            assert connection.scalars(sa.text("SELECT id FROM items ORDER BY id")).all() == ["a", "c"]


def test_sql_ascii_holds_any_text(tmp_path):
    with new_database("SQL_ASCII") as url:
        rows = [("太郎", "千尋", 5), ("太郎", "é", 1), ("Zoë", "é", 2)]
        result = succeeds("import", "ratings", write_csv(tmp_path / "ratings.csv", rows), url=url)
        assert "SQL_ASCII" not in result.stderr
        with started(url) as client:
            client.put(
                "/v1/items/千尋", json={"title": "神隠し", "categories": ["アニメ"]}
            ).raise_for_status()
            (found,) = client.get("/v1/items", params={"q": "神隠"}).json()["items"]
            assert (found["title"], found["categories"]) == ("神隠し", ["アニメ"])
            assert {each["item"] for each in client.get("/v1/users/太郎").json()["ratings"]} == {"千尋", "é"}


def with_hosts(url, hosts):
    marked = sa.make_url(url).set(host="HOSTS", port=1).render_as_string(hide_password=False)
    return marked.replace("HOSTS:1", hosts)


def assert_reaches(url, name):
    with closing(Database(url)) as database, closing(Database(database.portable_url)) as elsewhere:
        for each in (database, elsewhere):
            with each.read() as connection:
                assert connection.scalar(sa.text("SELECT current_database()")) == name


def test_of_several_hosts_the_one_that_answers_is_used():
    server = sa.make_url(POSTGRES_URL)
    hosts = f"127.0.0.1:{free_port()},{server.host}:{server.port or 5432}"
    assert_reaches(with_hosts(POSTGRES_URL, hosts), server.database)


def test_of_several_hosts_a_read_only_one_is_passed_over():
    server = sa.make_url(POSTGRES_URL)
    with new_database(default_transaction_read_only="on") as url:
        url = with_hosts(url, f"127.0.0.1:{free_port()},{server.host}:{server.port or 5432}")
        with pytest.raises(DatabaseUnavailable, match="session is read-only"):
            migrate(url)


def test_a_socket_folder_may_stand_for_the_host(postgres):
    with postgres.read() as connection:
        folder = connection.scalar(sa.text("SHOW unix_socket_directories")).split(",")[0]
        port = connection.scalar(sa.text("SHOW port"))
    if not Path(folder, f".s.PGSQL.{port}").exists():
        pytest.skip("the server has no socket on this machine")
    url = with_hosts(POSTGRES_URL, f"{quote(folder, safe='')}:{port}")
    assert_reaches(url, sa.make_url(POSTGRES_URL).database)


@pytest.fixture
def own():
    with new_database() as url, closing(Database(url)) as database:
        database.migrate()
        yield database


def test_writers_get_the_state_in_the_order_in_which_they_asked(own):
    order = []

    def write(number):
        with own.write() as connection:
            if number % 2:
                lock_state(connection)
            update_state(connection, activations=number)
            order.append(number)

    def waiters():
        query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type"
        with own.read() as connection:
            return connection.scalar(sa.text(f"{query} = 'Lock'"))

    for _ in range(3):
        with ThreadPoolExecutor(10) as pool, own.write() as connection:
            update_state(connection, activations=0)
            for number in range(10):
                pool.submit(write, number)
                wait_until(lambda number=number: waiters() > number)
    assert order == [*range(10)] * 3
