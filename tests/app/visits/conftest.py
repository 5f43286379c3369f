"""The invented bookshop of the models' tests, as a service. An author writes one series of one genre."""

import pytest

from app.training import store as versions
from tests.app.products.conftest import Store, no_rests  # noqa: F401
from tests.models import shops
from tests.models.support import trained

READERS = shops.people(420, 1)
ITEMS = [*shops.BOOKS, *shops.BESTSELLERS]


class Bookshop(Store):
    def send(self, events):
        """They are counted at once, or the poller would change a list between two requests."""
        super().send(events)
        self.live.refresh_live_data()

    def view(self, user, *items, kind="view"):
        for item in items:
            self.send([{"user": user, "item": item, "type": kind}])

    def row(self, name, **body):
        return self.post(f"placements/{name}", **body)

    def page(self, *placements, **body):
        return self.post("pages", placements=placements, **body)["rows"]

    def visitor(self, user, **fields):
        return {"Authorization": f"Bearer {self.post('visitor-tokens', user=user, **fields)['token']}"}

    def merge(self, source, target):
        return self.post("user-merges", **{"from": source, "into": target})

    def traits(self, user):
        return self.client.get(f"/v1/users/{user}").json()["traits"]

    def erase(self, user):
        self.client.delete(f"/v1/users/{user}").raise_for_status()

    def flush(self):
        self.client.app.state.recorder.flush()


def ids(reply):
    return [each["item"] for each in reply["items"]]


def genres(items):
    return {shops.genre_of(item) for item in items} - {"bestseller"}


@pytest.fixture(scope="session")
def packed_shop():
    data = (shops.as_events(READERS) + shops.with_shelves(READERS)).dataset()
    return versions.pack(trained(data, shops.OPTIONS))


@pytest.fixture
def untrained(no_rests, client, admin, database, monkeypatch):  # noqa: F811
    monkeypatch.setattr("app.serving.following._REST", 0)
    shop = Bookshop(client, admin, database)
    described = {
        item: {
            "title": shops.text_of(item).title,
            "categories": [shops.genre_of(item)],
            "attributes": {"author": shops.series_of(item), "volume": int(item[-1])},
        }
        for item in ITEMS
    }
    shop.stock(described)
    return shop


@pytest.fixture
def shop(untrained, database, packed_shop):
    with database.write() as connection:
        versions.make_active(connection, versions.add_version(connection, packed_shop))
    untrained.live.refresh()
    return untrained
