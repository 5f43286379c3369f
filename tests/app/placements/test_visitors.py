import pytest
from fastapi.testclient import TestClient

from app.events.tables import visitor_tokens
from app.main import create_app
from tests.app.support import bearer


@pytest.fixture
def visitor(shop):
    shop.define(public=True, attributes=["stock"], boost=[{"where": {"margin": 3, "typo": 1}, "factor": 2}])
    token = shop.token("u1")
    return lambda path, **body: shop.client.post(f"/v1/{path}", json=body, headers=bearer(token))


def test_a_token_gets_its_own_users_list_and_only_the_named_attributes(shop, visitor):
    reply = visitor("placements/home")
    assert reply.json()["items"] == shop.ask(user="u1")["items"] != shop.ask(user="u2")["items"]
    assert "stock" in reply.text
    assert "margin" not in reply.text
    assert "typo" in str(shop.ask()["warnings"])
    assert "typo" not in reply.text
    for body, status in (
        ({"user": "u1", "where": {"stock": {"gt": 3}, "categories": "by2"}}, 200),
        ({"user": "u2"}, 403),
        ({"where": {"$not": {"margin": 3}}}, 403),
        ({"n": 101}, 403),
    ):
        assert visitor("placements/home", **body).status_code == status, body
    shop.define(public=False)
    assert [visitor(f"placements/{name}").status_code for name in ("home", "absent")] == [403, 403]


def test_a_token_sends_only_allowed_events_of_its_own_user(shop, visitor):
    shop.admin.put("/v1/admin/event-types/cart", json={"public": True})
    shop.send({"user": "u2", "item": "i1", "type": "purchase"})
    click = {"item": "i1", "type": "click"}
    for event, status in (
        ({"user": "u2"}, 403),
        ({"type": "purchase"}, 403),
        ({"type": "invented"}, 403),
        ({"item": "invented"}, 422),
        ({"timestamp": "2020-01-01T00:00:00Z"}, 422),
    ):
        assert visitor("events", events=[click, click | event]).status_code == status, event
    assert visitor("events", events=[click] * 101).status_code == 422
    assert shop.client.get("/v1/items/invented").status_code == 404
    events = [click | {"id": "order-1"}, {"item": "i2", "type": "cart", "user": "u1", "id": "2"}]
    assert [visitor("events", events=events).json()["added"] for _ in range(2)] == [2, 0]
    shop.send({"user": "u1", "item": "i1", "type": "purchase", "id": "order-1"})
    stored = shop.client.get("/v1/events?user=u1").json()["events"]
    assert [each["type"] for each in stored] == ["click", "cart", "purchase"]
    nameless = shop.client.post("/v1/events", json={"events": [click]})
    assert (nameless.status_code, nameless.json()["errors"][0]["field"]) == (422, "events[0].user")


def test_a_token_expires_and_goes_with_its_user(shop, visitor, database):
    other = bearer(shop.token("u2"))
    shop.client.delete("/v1/users/u1")
    assert visitor("placements/home").status_code == 401
    assert shop.client.post("/v1/placements/home", json={}, headers=other).status_code == 200
    with database.write() as connection:
        assert other["Authorization"][-20:] not in str(connection.execute(visitor_tokens.select()).all())
        connection.execute(visitor_tokens.update().values(expires_at=1))
    assert shop.client.post("/v1/placements/home", json={}, headers=other).status_code == 401


def test_a_token_is_rate_limited(shop, visitor, settings):
    with TestClient(create_app(settings.model_copy(update={"token_rate_limit": 2}))) as browser:
        first, second = (bearer(shop.token(user)) for user in ("u1", "u2"))
        replies = [
            browser.post("/v1/placements/home", json={}, headers=each)
            for each in (first, first, first, second)
        ]
    assert [each.status_code for each in replies] == [200, 200, 429, 200]
