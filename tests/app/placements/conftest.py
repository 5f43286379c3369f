import csv
import secrets

import pytest

from app.core.values import from_microseconds, now
from app.exports.experiment import export_experiment
from app.placements.batches import first_id_at
from app.placements.recording import Recorder
from models.data.profile import DAY
from tests.app.support import ITEMS, wait_until

HELD_OUT = [{"name": "off", "share": 0.5, "kind": "none"}, {"name": "on", "share": 0.5}]


class Shop:
    def __init__(self, client, admin):
        self.client, self.admin = client, admin

    def define(self, name="home", **definition):
        return self.admin.put(f"/v1/admin/placements/{name}", json=definition).raise_for_status().json()

    def ask(self, name="home", **body):
        return self.client.post(f"/v1/placements/{name}", json=body).raise_for_status().json()

    def ids(self, name="home", **body):
        return [each["item"] for each in self.ask(name, **body)["items"]]

    def send(self, *events):
        self.client.post("/v1/events", json={"events": events}).raise_for_status()

    def click(self, user, served, **fields):
        named = {"item": served["items"][0]["item"], "recommendation": served["recommendation"]}
        self.send({"user": user, "type": "click"} | named | fields)

    def report(self, name="home", **query):
        return self.admin.get(f"/v1/admin/placements/{name}/report", params=query).raise_for_status().json()

    def counts(self, name="home"):
        return {kind: own["count"] for kind, own in self.report(name)["variants"][0]["events"].items()}

    def token(self, user):
        return self.client.post("/v1/visitor-tokens", json={"user": user}).raise_for_status().json()["token"]


@pytest.fixture
def shop(client, admin, trained):
    items = [
        {
            "item": item,
            "categories": [f"by{by}" for by in (2, 3) if n % by == 0],
            "attributes": {"stock": n, "margin": n},
        }
        for n, item in enumerate(ITEMS)
    ]
    client.patch("/v1/items", json={"items": items}).raise_for_status()
    return Shop(client, admin)


class Experiment:
    """A placement whose lists and events can be of any time, counted in days from `start`."""

    def __init__(self, shop, database, folder):
        self.shop, self.database, self.folder = shop, database, folder
        self.start = now() // 1_000 * 1_000 - 100 * DAY

    def define(self, **fields):
        self.shop.define(**{"goal": "purchase", "measure": "value", "variants": HELD_OUT} | fields)
        self.comparison = self.shop.report()["comparison"]

    def time(self, day):
        return self.start + round(day * DAY / 1_000) * 1_000

    def serve(self, *lists):
        """Each is a user, a variant and a day. They come from another server."""
        recorder = Recorder(self.database)
        for user, variant, day in lists:
            list_id = first_id_at(self.time(day)) + secrets.token_hex(10)
            recorder.add((list_id, self.comparison, variant, user, [] if variant == "off" else ["i1"]))
        recorder.flush()

    def send(self, *events, **fields):
        """Each is a user, a day, a value, and perhaps a type and an item."""
        rows = [(*each, *("purchase", "i1")[len(each) - 3 :]) for each in events]
        self.shop.send(
            *(
                {"user": user, "timestamp": from_microseconds(self.time(day)).isoformat()}
                | {"value": value, "type": kind, "item": item, **fields}
                for user, day, value, kind, item in rows
            )
        )

    def merge(self, source, target):
        self.shop.client.post("/v1/user-merges", json={"from": source, "into": target}).raise_for_status()

    def report(self, **query):
        return wait_until(lambda: (found := self.shop.report(**query))["up_to_date"] and found)

    def variants(self, **query):
        return {each["name"]: each for each in self.report(**query)["variants"]}

    def revenue(self, **query):
        return {name: own["outcomes"]["purchase"]["value"] for name, own in self.variants(**query).items()}

    def rows(self, goal=None, comparison=None):
        export_experiment(self.database, path := self.folder / "rows.csv", "home", comparison, goal, print)
        return {row["user"]: row for row in csv.DictReader(path.read_text().splitlines())}


@pytest.fixture
def experiment(shop, database, tmp_path, monkeypatch):
    monkeypatch.setattr("app.placements.recording.LONGEST_WAIT", 999 * DAY)
    monkeypatch.setattr("app.placements.summing.PAUSE_SECONDS", 0)
    (experiment := Experiment(shop, database, tmp_path)).define()
    return experiment
