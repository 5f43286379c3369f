"""Attributes and their limits, and changing parts of items."""

import json

ATTRIBUTES = {"price": 9.5, "stock": 1, "signed": True, "code": "007", "moods": ["calm"]}


def test_a_patch_changes_only_what_it_names(client):
    item = {"title": "T", "subtitle": "S", "categories": ["c"], "description": "D", "attributes": ATTRIBUTES}
    before = client.put("/v1/items/a/b", json=item).json()
    assert json.dumps(before["attributes"]) == json.dumps(ATTRIBUTES)
    assert client.patch("/v1/items/a/b", json={"hidden": True}).json() == before | {"hidden": True}
    changes = {"subtitle": None, "hidden": None, "attributes": {"price": None, "moods": None, "stock": 0}}
    left = {"stock": 0, "signed": True, "code": "007"}
    assert client.patch("/v1/items/a/b", json=changes).json() == before | {
        "subtitle": None,
        "attributes": left,
    }
    assert client.patch("/v1/items/a/b", json={"attributes": None}).json()["attributes"] == {}


def test_a_patch_adds_and_revives_nothing(client):
    client.post("/v1/items", json={"items": [{"item": each, "attributes": {"n": 1}} for each in "abc"]})
    client.delete("/v1/items/c")
    values = {"a": 1.0, "b": True, "c": 2, "d": 2}
    items = [{"item": item, "attributes": {"n": value}} for item, value in values.items()]
    counts = client.patch("/v1/items", json={"items": items}).json()
    assert counts == {"updated": 1, "unchanged": 1, "unknown_items": ["c", "d"]}
    assert client.get("/v1/items/b").json()["attributes"]["n"] is True
    assert [client.patch(f"/v1/items/{item}", json={"title": "T"}).status_code for item in "cd"] == [404, 404]


def test_attributes_have_limits(client):
    client.put("/v1/items/a", json={})
    for attributes in [
        *({name: 1} for name in ("", "$any", "n" * 65, "a\n", "categories")),
        *({"a": value} for value in ({}, [1], [["x"]], ["x"] * 201, "x" * 2_001, "\0", 2**53 + 1)),
        {f"n{n}": n for n in range(101)},
        {f"n{n}": "x" * 2_000 for n in range(8)},
    ]:
        for method in ("PUT", "PATCH"):
            assert client.request(method, "/v1/items/a", json={"attributes": attributes}).status_code == 422
    assert client.patch("/v1/items/a", json={"description": "x" * 20_001}).status_code == 422


def test_patches_that_would_pass_a_limit_change_nothing(client):
    full = {f"n{n}": n for n in range(100)}
    client.post("/v1/items", json={"items": [{"item": "a"}, {"item": "full", "attributes": full}]})
    items = [{"item": item, "attributes": {"more": 1}} for item in ("a", "full")]
    assert client.patch("/v1/items", json={"items": items}).status_code == 422
    assert client.get("/v1/items/a").json()["attributes"] == {}
    assert client.patch("/v1/items/full", json={"attributes": {"more": 1, "n0": None}}).status_code == 200
