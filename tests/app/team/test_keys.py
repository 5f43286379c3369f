import re
import subprocess
import threading
import time
from datetime import datetime, timedelta

import httpx
import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.cli.serving import give_first_keys
from app.core.access import keyring, keys
from app.core.access.keys import api_keys
from app.core.database import metadata
from app.core.settings import Settings
from app.main import create_app
from tests.app.support import ADMIN_KEY, API_KEY, COMMAND, bearer, environment, free_port, wait_until

KEYS = "/v1/admin/keys"


def test_a_key_is_shown_once_and_stored_nowhere(holder, admin, database):
    mia = holder("marketer", "  Mia \n Wong ", days=30)
    assert mia.get("/v1/admin/me").json() == {"name": "Mia Wong", "role": "marketer", "id": mia.key["id"]}
    made, ends = (datetime.fromisoformat(mia.key[name]) for name in ("created_at", "expires_at"))
    assert ends - made == timedelta(days=30)
    listed = admin.get(KEYS).json()
    assert listed["environment"] == ["FORETASTE_ADMIN_KEY", "FORETASTE_API_KEY"]
    assert [each["id"] for each in listed["keys"]] == [mia.key["id"]]
    with database.read() as connection:
        stored = repr([connection.execute(table.select()).all() for table in metadata.tables.values()])
    assert mia.key["id"] in stored
    assert mia.key["key"][4:20] not in stored + str(listed) + admin.get("/v1/admin/changes").text


def test_the_last_use_is_noted_but_not_for_every_request(holder, admin):
    used, _unused = holder("viewer"), holder("viewer")
    used.get("/v1/items")
    first, second = (each["last_used_at"] for each in admin.get(KEYS).json()["keys"])
    assert first >= used.key["created_at"]
    assert second is None
    admin.app.state.keyring.refresh()
    used.get("/v1/items")
    assert admin.get(KEYS).json()["keys"][0]["last_used_at"] == first


def test_a_key_stops_when_it_expires_without_any_reading(holder, admin, monkeypatch):
    brief, lasting = holder("server", days=1), holder("server")
    assert brief.get("/v1/items").status_code == 200
    monkeypatch.setattr(keyring, "time", lambda: time.time() + 86_401)
    refused = brief.get("/v1/items")
    assert (refused.status_code, "expired" in refused.json()["detail"]) == (401, True)
    assert lasting.get("/v1/items").status_code == 200


def test_another_process_takes_a_new_key_at_once_and_drops_a_removed_one(admin, settings):
    assert keyring.POLL_SECONDS <= 1
    with TestClient(create_app(settings)) as other:
        made = admin.post(KEYS, json={"name": "site", "role": "server"}).json()
        assert other.get("/v1/items", headers=bearer(made["key"])).status_code == 200
        assert admin.delete(f"{KEYS}/{made['id']}").status_code == 204
        assert admin.get("/v1/items", headers=bearer(made["key"])).status_code == 401
        wait_until(lambda: other.get("/v1/items", headers=bearer(made["key"])).status_code == 401)
    assert admin.delete(f"{KEYS}/{made['id']}").status_code == 404


def test_checking_a_key_adds_no_query_to_a_list(trained, holder, client):
    site, queries = holder("server"), []
    site.get("/v1/items")

    @sa.event.listens_for(client.app.state.database.engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, *_):
        if not threading.current_thread().name.endswith("keys") and "api_keys" in statement:
            queries.append(statement)

    assert site.post("/v1/recommendations", json={"user": "u1"}).json()["recommendations"]
    assert queries == []
    site.post("/v1/recommendations", json={}, headers=bearer("ftk_unknown"))
    assert queries


@pytest.mark.parametrize(
    "body",
    [
        {"name": " "},
        {"name": "a\x00b"},
        {"name": "x" * 65},
        {"name": "ftk_0123"},
        {"role": "metrics"},
        {"role": "anyone"},
        {"days": 0},
        {"days": "7"},
    ],
)
def test_a_bad_request_makes_no_key(admin, body):
    assert admin.post(KEYS, json={"name": "a", "role": "viewer"} | body).status_code == 422
    assert admin.get(KEYS).json()["keys"] == []


def test_keys_are_limited_in_number(holder, admin, monkeypatch):
    monkeypatch.setattr(keys, "MAX_KEYS", 1)
    holder("viewer")
    assert admin.post(KEYS, json={"name": "a", "role": "viewer"}).status_code == 409


def test_the_commands_add_list_and_remove(command, client, database):
    status, out, _ = command("keys", "add", "site", "--role", "Server", "--days", 1)
    assert status == 0
    assert client.get("/v1/items", headers=bearer(out.strip())).status_code == 200
    command("keys", "add", "site", "--role", "viewer")
    client.app.state.keyring.store_uses()
    with database.write() as connection:
        connection.execute(api_keys.update().filter_by(role="server").values(expires_at=1))
    first, second = command("keys", "list")[1].splitlines()
    assert re.fullmatch(r"\w{12}  site  server    last used .+ UTC, expired 1970-01-01 00:00 UTC", first)
    assert second.endswith("viewer    never used")
    status, _, error = command("keys", "remove", "site")
    assert (status, first[:12] in error) == (1, True)
    assert command("keys", "remove", first[:12])[0] == command("keys", "remove", "site")[0] == 0
    assert command("keys", "remove", "site")[0] == 1
    assert command("keys", "list")[1] == "There are no keys in the database.\n"
    assert "--days" in command("keys", "add", "a", "--role", "owner", "--days", 0)[2]


def test_first_keys_are_made_once_and_never_beside_the_owners_own(database, database_url, command, capsys):
    def start(**own):
        give_first_keys(Settings(database_url=database_url, **own), database)
        out, notes = capsys.readouterr()
        return len(re.findall(r"ftk_\w+", out)), re.findall(r"There is no (\w+) key", notes)

    assert start(admin_key=ADMIN_KEY) == (0, ["server"])
    assert start(api_key=API_KEY) == (0, ["owner"])
    command("keys", "add", "Vi", "--role", "viewer")
    assert start() == (2, [])
    assert start() == (0, [])
    for role in ("owner", "server"):
        command("keys", "remove", f"first {role}")
    assert start() == (0, ["owner", "server"])


def test_first_keys_that_could_not_be_printed_are_not_kept(database, database_url, monkeypatch):
    def say(line):
        if "ftk_" in line:
            raise BrokenPipeError

    monkeypatch.setattr("app.cli.serving.say", say)
    with pytest.raises(BrokenPipeError):
        give_first_keys(Settings(database_url=database_url), database)
    with database.read() as connection:
        assert keys.roles_ever_given(connection) == set()


def test_a_backup_with_its_keys_replaces_those_of_a_first_start(holder, command, tmp_path, monkeypatch):
    site = holder("server")
    assert command("backup", tmp_path / "backup")[0] == 0
    monkeypatch.setenv("FORETASTE_DATABASE_URL", f"sqlite:///{tmp_path / 'new.db'}")
    command("keys", "add", "first", "--role", "owner")
    status, out, _ = command("restore", tmp_path / "backup")
    assert (status, "The keys are now the backup's" in out) == (0, True)
    assert [line[:12] for line in command("keys", "list")[1].splitlines()] == [site.key["id"]]


@pytest.mark.processes
def test_a_first_serve_prints_keys_that_work_in_every_process(database_url, tmp_path):
    port, printed = free_port(), tmp_path / "out"
    words = [COMMAND, "serve", "--port", str(port), "--workers", "2", "--no-worker"]
    with (
        printed.open("w") as out,
        subprocess.Popen(words, env=environment(database_url), stdout=out) as server,
    ):
        try:

            def status(path, key=None):
                try:
                    url, headers = f"http://127.0.0.1:{port}{path}", bearer(key) if key else {}
                    return httpx.get(url, headers=headers, timeout=60, trust_env=False).status_code
                except httpx.TransportError:
                    return None

            wait_until(lambda: status("/readyz") == 200)
            owner, site = re.findall(r"ftk_\w+", printed.read_text())
            assert "foretaste keys add" in printed.read_text()
            assert [status("/v1/items", key) for key in (None, owner, site)] == [401, 200, 200]
            assert [status(KEYS, key) for key in (owner, site)] == [200, 403]
        finally:
            server.terminate()
