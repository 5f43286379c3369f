import pytest
from fastapi.testclient import TestClient

from app.cli.main import run
from tests.app.support import bearer


@pytest.fixture
def holder(admin):
    """Makes a key, and gives a client that sends it. `client.key` is the reply that made it."""

    def holder(role, name=None, **more):
        made = admin.post("/v1/admin/keys", json={"name": name or role, "role": role, **more})
        client = TestClient(admin.app, headers=bearer(made.raise_for_status().json()["key"]))
        client.key = made.json()
        return client

    return holder


@pytest.fixture
def command(database, database_url, monkeypatch, capsys):
    """Runs a command in this process. Gives its status, output and notes."""
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)
    monkeypatch.setenv("LOGNAME", "olga")

    def command(*words):
        capsys.readouterr()
        return run(list(map(str, words))), *capsys.readouterr()

    return command
