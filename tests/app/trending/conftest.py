import pytest

from app.events import window
from app.events.service import write_events


@pytest.fixture(autouse=True)
def _always_caught_up(monkeypatch):
    monkeypatch.setattr(window, "FRESH_SECONDS", 0)
    monkeypatch.setattr(window, "_SHORT_WAIT_SECONDS", 60)
    monkeypatch.setattr(window, "_REST_PER_FILL", 0)


@pytest.fixture
def store(database, client):
    def store(*groups):
        with database.write() as connection:
            write_events(connection, [row for group in groups for row in group])
        client.app.state.live.refresh()

    return store


@pytest.fixture
def trending(client):
    def trending(**body):
        return [
            entry["item"]
            for entry in client.post("/v1/trending", json=body).raise_for_status().json()["items"]
        ]

    return trending
