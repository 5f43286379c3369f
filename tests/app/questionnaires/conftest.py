from urllib.parse import quote

import pytest

from tests.app.support import bearer, invented_ratings, store_ratings


class Visitor:
    """One questionnaire, as the browser that holds its token uses it."""

    def __init__(self, client, started):
        self.client, self.id, self.token = client, started["id"], started["token"]
        self.path = f"/v1/questionnaires/{self.id}"

    def send(self, method, tail="", **request):
        return self.client.request(method, self.path + tail, headers=bearer(self.token), **request)

    def get(self, tail="", **params):
        return self.send("GET", tail, params=params).raise_for_status().json()

    def answer(self, **ratings):
        answers = [{"item": item, "rating": rating} for item, rating in ratings.items()]
        return self.send("POST", "/answers", json={"answers": answers}).raise_for_status().json()

    def reply(self, rating):
        return self.answer(**{self.question: rating})

    def undo(self, item):
        return self.send("DELETE", f"/answers/{quote(item)}").raise_for_status().json()

    def link(self, user):
        return self.client.put(f"{self.path}/user", json={"user": user})

    @property
    def question(self):
        return self.get()["questions"][0]["item"]

    @property
    def answers(self):
        return [(each["item"], each["rating"]) for each in self.get()["answers"]]


@pytest.fixture
def counted(database):
    """Stores ratings, but no model."""
    store_ratings(database, invented_ratings())


@pytest.fixture
def start(client):
    def start(**body):
        client.app.state.live.refresh()
        reply = client.post("/v1/questionnaires", json=body)
        assert reply.status_code == 201, reply.text
        return Visitor(client, reply.json())

    return start


@pytest.fixture
def stored(client):
    """What a user has, by item. None is "don't know"."""

    def stored(user):
        found = client.get(f"/v1/users/{user}").json()
        return {each["item"]: each["rating"] for each in found["ratings"] + found["answers"]}

    return stored
