from urllib.parse import quote

from app.catalog.schemas import ItemWrite
from app.catalog.service import write_items
from app.core.values import WriteCounts


def found(client, **params):
    return [item["item"] for item in client.get("/v1/items", params=params).json()["items"]]


def test_ids_are_opaque_text(client):
    ids = ["007", "7", "A", "a", "a/b", "a/", "/a", "a b", " a", "100%", "a?b#c", "映画", "x" * 256]
    for item in ids:
        assert client.put(f"/v1/items/{quote(item, safe='')}", json={"title": item}).json()["item"] == item
    for item in ids:
        assert client.get(f"/v1/items/{quote(item, safe='')}").json()["title"] == item
    assert client.get("/v1/items/a/b").json()["title"] == "a/b"
    assert found(client) == sorted(ids)


def test_put_replaces_the_whole_item(client):
    fields = {
        "title": "T",
        "subtitle": "S",
        "url": "/u",
        "image_url": "/i",
        "categories": ["c"],
        "hidden": True,
        "description": "D",
        "attributes": {"price": 5},
        "group": "g",
        "series": "s",
        "volume": 2.5,
    }
    assert client.put("/v1/items/a", json=fields).json() == {"item": "a", **fields}
    cleared = dict.fromkeys(fields) | {"item": "a", "categories": [], "hidden": False, "attributes": {}}
    assert client.put("/v1/items/a", json={}).json() == cleared


def test_many_items_are_counted(client):
    client.post("/v1/items", json={"items": [{"item": 1, "categories": ["c"]}, {"item": 2}]})
    again = [{"item": "1", "categories": ["c"]}, {"item": "2", "title": "Two"}, {"item": "3"}]
    counts = client.post("/v1/items", json={"items": again}).json()
    assert counts == {"added": 1, "updated": 1, "unchanged": 1, "deleted": 0, "stale": 0}


def test_a_deleted_item_stays_away_until_it_is_put(client, trained):
    assert [client.delete(f"/v1/items/{item}").status_code for item in ("i1", "i1", "no")] == [204, 204, 404]
    client.post("/v1/ratings", json={"ratings": [{"user": "new", "item": "i1", "rating": 5}]})
    assert client.get("/v1/items/i1").status_code == 404
    assert "i1" not in found(client)
    client.put("/v1/items/i1", json={})
    assert "i1" in found(client)


def test_merging_keeps_what_was_done_by_hand(client, database):
    client.post("/v1/items", json={"items": [{"item": "a", "hidden": True}, {"item": "b"}]})
    client.delete("/v1/items/b")
    with database.write() as connection:
        counts = write_items(connection, [ItemWrite(item=item, title="New") for item in "abc"], merge=True)
    assert counts == WriteCounts(added=1, updated=1, stale=1)
    items = client.get("/v1/items").json()["items"]
    assert [(i["item"], i["title"], i["hidden"]) for i in items] == [("a", "New", True), ("c", "New", False)]


def test_search_by_whether_items_are_hidden(client):
    client.post("/v1/items", json={"items": [{"item": "a"}, {"item": "b", "hidden": True}]})
    assert found(client) == ["a", "b"]
    assert found(client, hidden=True) == ["b"]
    assert found(client, hidden=False) == ["a"]
    assert found(client, hidden=True, q="a") == []


def test_search_and_paging(client):
    titles = {"1": "The Élan of Salt Roads", "2": "Salt Road", "3": "100% Pepper", "4": "Пётр"}
    client.post("/v1/items", json={"items": [{"item": key, "title": value} for key, value in titles.items()]})
    assert found(client, q="road SALT") == ["2", "1"]
    assert found(client, q="elan") == ["1"]
    assert found(client, q="ПЁТР") == ["4"]
    assert found(client, q="%") == ["3"]
    assert found(client, q="_") == []
    assert found(client, n=2, offset=1) == ["2", "3"]
    assert [client.get(f"/v1/items?n=2&offset={start}").json()["next_offset"] for start in (0, 2)] == [
        2,
        None,
    ]
