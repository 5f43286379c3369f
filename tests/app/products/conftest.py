import pytest

from app.core.values import from_microseconds
from app.events import window
from app.training.service import train_and_store
from models.compute.arrays import no_progress
from models.data.options import TrainingOptions
from models.data.profile import DAY

START = 1_700_000_000_000_000


def day(number):
    return from_microseconds(START + round(number * DAY)).isoformat().replace("+00:00", "Z")


def event(user, item, when, kind="purchase", **more):
    return {"user": user, "item": item, "type": kind, "timestamp": day(when), **more}


class Store:
    def __init__(self, client, admin, database):
        self.client, self.admin, self.database, self.live = client, admin, database, client.app.state.live

    def post(self, route, **body):
        return self.client.post(f"/v1/{route}", json=body).raise_for_status().json()

    def entries(self, route="recommendations", **body):
        reply = self.post(route, **body)
        return reply[
            "recommendations"
            if route == "recommendations"
            else "questions"
            if route == "questions"
            else "items"
        ]

    def ids(self, route="recommendations", **body):
        return [each["item"] for each in self.entries(route, **body)]

    def stock(self, items):
        self.post("items", items=[{"item": item, "title": item, **own} for item, own in items.items()])

    def change(self, item, **fields):
        self.client.patch(f"/v1/items/{item}", json=fields).raise_for_status()

    def send(self, events):
        self.post("events", events=list(events))
        self.live.refresh()

    def define(self, kind, **fields):
        return self.admin.put(f"/v1/admin/event-types/{kind}", json=fields).raise_for_status().json()

    def place(self, name, **definition):
        self.admin.put(f"/v1/admin/placements/{name}", json=definition).raise_for_status()

    def train(self):
        train_and_store(self.database, TrainingOptions(restarts=1), no_progress)
        self.live.refresh()
        self.live.refresh_live_data()
        return self.live.snapshot.model


@pytest.fixture
def no_rests(monkeypatch):
    for name, value in (("FRESH_SECONDS", 0), ("_SHORT_WAIT_SECONDS", 60), ("_REST_PER_FILL", 0)):
        monkeypatch.setattr(window, name, value)
    monkeypatch.setattr("app.events.popularity._REST_PER_COUNT", 0)


@pytest.fixture
def store(no_rests, client, admin, database):
    """`no_rests` comes first, since a server counts as it starts."""
    return Store(client, admin, database)
