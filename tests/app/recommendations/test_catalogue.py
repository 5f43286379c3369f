"""Attributes, filters and rules, through every route that takes them."""

import pytest
from fastapi.testclient import TestClient

from app.main import create_app
from tests.app.support import ITEMS, bearer

FAN = {"ratings": [{"item": "i0", "rating": 5}, {"item": "i1", "rating": 1}]}
LISTS = {
    "recommendations": ("recommendations", FAN),
    "similar-items": ("items", {"items": ["i0", "i1"]}),
    "trending": ("items", {"exclude": ["i0", "i1"]}),
}
ROUTES = LISTS | {"questions": ("questions", FAN)}


@pytest.fixture
def shop(client, trained):
    items = [
        {"item": item, "attributes": {"stock": n % 4, "author": "AB"[n % 2] if n < 12 else item, "margin": n}}
        for n, item in enumerate(ITEMS)
    ]
    client.patch("/v1/items", json={"items": items}).raise_for_status()
    old = {"type": "view", "timestamp": "2020-01-01T00:00:00Z"}
    events = [
        {"user": f"v{user}", "item": item, **old} for n, item in enumerate(ITEMS) for user in range(22 - n)
    ]
    client.post("/v1/events", json={"events": events}).raise_for_status()
    client.app.state.live.refresh_live_data()
    return client


def ask(client, route, **body):
    return client.post(f"/v1/{route}", json=ROUTES[route][1] | {"n": 20} | body).raise_for_status().json()


def ids(client, route, **body):
    return [each["item"] for each in ask(client, route, **body)[ROUTES[route][0]]]


def test_where_holds_on_every_route_and_follows_the_stock(shop):
    where = {"stock": {"gt": 2}}
    for route in ROUTES:
        assert set(ids(shop, route, where=where)) == {"i3", "i7", "i11", "i15", "i19"}
        assert "warnings" not in ask(shop, route, where=where)
        assert ask(shop, route, where={"stok": 1})["warnings"] == ["No item has the attribute 'stok'."]
        assert "kind text" in ask(shop, route, where={"stock": "3"})["warnings"][0]
        refused = shop.post(f"/v1/{route}", json=ROUTES[route][1] | {"where": {"stock": {"over": 1}}})
        assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "where")
    shop.patch("/v1/items/i3", json={"attributes": {"stock": 0}})
    for route in ROUTES:
        assert set(ids(shop, route, where=where)) == {"i7", "i11", "i15", "i19"}


def test_rules_hold_on_every_list_and_never_override_a_filter(shop):
    for route, (field, _) in LISTS.items():
        pins = [
            {"item": "i19", "position": 2},
            {"item": "i4", "position": 1},
            {"item": "gone", "position": 3},
        ]
        pinned = ids(shop, route, pin=pins, where={"stock": {"gt": 0}})
        assert (pinned[1], "i4" in pinned) == ("i19", False)
        assert ids(shop, route, boost=[{"where": {"margin": 17}, "factor": 1e9}])[0] == "i17"
        first = ids(shop, route)[0]
        assert ids(shop, route, boost=[{"where": {"margin": int(first[1:])}, "factor": 1e-9}])[-1] == first
        entries = ask(shop, route, at_most={"author": 1}, attributes=["author"], n=10)[field]
        assert len({each["attributes"]["author"] for each in entries}) == 10
        assert all(list(each["attributes"]) == ["author"] for each in entries)
        assert "attributes" not in ask(shop, route)[field][0]
        assert ids(shop, route, variety=0.5, n=4, offset=3) == ids(shop, route, variety=0.5)[3:7]


def test_a_cart_leads_and_a_profile_refines(shop):
    def similar(**body):
        return [each["item"] for each in shop.post("/v1/similar-items", json=body).json()["items"]]

    assert all(int(item[1:]) % 2 == 0 for item in similar(items=["i0", "i2"], n=8))
    odd_fan = [{"item": item, "rating": 5} for item in ("i1", "i3", "i4")]
    refined = similar(items=["i0", "i2"], ratings=odd_fan, n=20)
    assert int(refined[0][1:]) % 2 == 0
    assert set(refined) == set(ITEMS[5:])
    for body in ({}, {"item": "i0", "items": ["i2"]}, {"items": []}):
        assert shop.post("/v1/similar-items", json=body).status_code == 422


def test_a_questionnaire_keeps_its_filter_and_rules(shop):
    body = {"where": {"stock": 3}, "pin": [{"item": "i19", "position": 1}], "attributes": ["stock"]}
    started = shop.post("/v1/questionnaires", json=body).json()
    path, token = f"/v1/questionnaires/{started['id']}", bearer(started["token"])
    allowed = {"i3", "i7", "i11", "i15", "i19"}
    assert started["questions"][0]["item"] in allowed
    assert {each["item"] for each in shop.get(f"{path}/items", headers=token).json()["items"]} == allowed
    listed = shop.get(f"{path}/recommendations", headers=token)
    assert {each["item"] for each in listed.json()["recommendations"]} == allowed
    first = listed.json()["recommendations"][0]
    assert (first["item"], first["attributes"]) == ("i19", {"stock": 3})
    assert "margin" not in listed.text + shop.get(path, headers=token).text
    assert shop.get(f"{path}/recommendations?attributes=margin", headers=token).status_code == 422
    answer = {"answers": [{"item": "i4", "rating": 5}]}
    assert shop.post(f"{path}/answers", json=answer, headers=token).status_code == 422


def test_a_browser_names_only_the_attributes_that_were_offered(shop, settings):
    public = settings.model_copy(update={"public_questionnaires": True, "public_attributes": ("stock",)})
    with TestClient(create_app(public)) as browser:
        for name, status in (("stock", 201), ("categories", 201), ("margin", 403), ("unheard-of", 403)):
            for body in (
                {"where": {"$any": [{"$not": {name: {"in": []}}}]}},
                {"where": {name: {"all": []}}},
                {"boost": [{"where": {name: 1}, "factor": 2}]},
                {"at_most": {name: 1}},
                {"attributes": [name]},
            ):
                assert browser.post("/v1/questionnaires", json=body).status_code == status, body


@pytest.mark.parametrize("count", [1, 10])
def test_a_boost_moves_an_item_before_anyone_has_rated_it(client, count):
    client.post("/v1/items", json={"items": [{"item": item, "categories": [item]} for item in "abc"]})
    boosts = [{"where": {"categories": item}, "factor": by} for item, by in (("c", 1e9), ("a", 0.5))]
    assert ids(client, "recommendations", ratings=[], boost=(boosts[:1] * count + boosts[1:])[-10:]) == list(
        "cba"
    )
