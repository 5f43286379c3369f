import pytest

from tests.app.support import bearer

SHOP = {
    "sofa-1": ("Oslo Sofa", {"brand": "Nordform", "colour": "grey", "supplier": "Wholesome Imports"}),
    "sofa-2": ("Corner sofa bed", {"brand": "Casa", "colour": "blue", "ean": "0401234567890"}),
    "pan": ("Frying pan, 12 in.", {"brand": "Casa", "sku": 77123}),
    "pan-oz": ("Pan spray 12 oz in a can", {}),
    "milk": ("Whole Milk 1,5 l", {"brand": "Meadow"}),
    "choc": ("Milk Chocolate", {"brand": "Meadow"}),
    "creme": ("Crème brûlée", {}),
    "knife": ("Bread knife", {"brand": "Casa"}),
    "bench": ("Outdoor bench", {}),
}


@pytest.fixture
def shop(client):
    items = [
        {"item": item, "title": title, "attributes": attributes, "categories": ["Home"]}
        for item, (title, attributes) in SHOP.items()
    ]
    items[0]["description"] = "Upholstered in velvet."
    items.append({"item": "secret", "title": "Unreleased hammock", "hidden": True})
    client.post("/v1/items", json={"items": items}).raise_for_status()


@pytest.fixture
def search(client):
    def search(query, **more):
        return client.post("/v1/search", json={"query": query, **more}).raise_for_status().json()

    return search


@pytest.fixture
def box(client, admin):
    """Defines the public placement `box`, and gives a function by which a visitor asks it."""

    def define(user="ada", **definition):
        placement = {"kind": "search", "public": True} | definition
        admin.put("/v1/admin/placements/box", json=placement).raise_for_status()
        token = bearer(client.post("/v1/visitor-tokens", json={"user": user}).json()["token"])
        return lambda query, **more: client.post(
            "/v1/placements/box", json={"query": query, **more}, headers=token
        ).json()

    return define
