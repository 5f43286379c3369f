import pytest

from tests.app.support import ITEMS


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
