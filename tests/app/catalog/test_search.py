import pytest
import sqlalchemy as sa

import migrations
from app.catalog.search import search_columns
from app.catalog.tables import items
from app.core.database import Database
from tests.app.support import bearer

# The i's are rated, so they would come first by fame.
TITLES = {
    "i1": "The Others",
    "i2": "Hercules",
    "i3": "Little Italy",
    "i4": "Room 318",
    "i5": "The Thing from Space",
    "a318": "Hero",
    "318": "Escape",
    "her-film": "Her (2013)",
    "film-1": "It",
    "film-2": "Thing, The (1982)",
    "film-3": "Ocean’s Eleven",
    "film-4": "WALL·E",
    "film-5": "Spider-Man",
    "film-6": "Salt & Pepper",
    "film-7": "Law and Order",
    "film-8": "C++ Primer",
    "plain-318": None,
}
FIRST = {
    "Her": "her-film",
    "it": "film-1",
    "the thing": "film-2",
    "ocean's": "film-3",
    "oceans eleven": "film-3",
    "WALL-E": "film-4",
    "walle": "film-4",
    "spiderman": "film-5",
    "spider man": "film-5",
    "salt and pepper": "film-6",
    "law & order": "film-7",
    "c++": "film-8",
    "plain-318": "plain-318",
}


@pytest.fixture(params=[100_000, 0], ids=["small", "large"])
def search(request, trained, client, monkeypatch):
    monkeypatch.setattr("app.questionnaires.searching._LARGE_CATALOG", request.param)
    monkeypatch.setattr("app.questionnaires.searching._FAMOUS", 20)
    cover = "https://shop.example/cover.png"  # or visitors would not be shown the one without a title
    given = [{"item": key, "title": title, "image_url": cover} for key, title in TITLES.items()]
    client.post("/v1/items", json={"items": given})
    started = client.post("/v1/questionnaires").json()
    own = f"/v1/questionnaires/{started['id']}/items"
    ways = {"console": ("/v1/items", {}), "server": (own, {}), "visitor": (own, bearer(started["token"]))}

    def search(who, q, n=10):
        path, headers = ways[who]
        reply = client.get(path, params={"q": q, "n": n}, headers=headers).raise_for_status()
        return [each["item"] for each in reply.json()["items"]]

    return search


def test_an_exact_title_comes_first_whatever_its_punctuation(search):
    for who in ("console", "visitor"):
        assert {q: search(who, q, n=1) for q in FIRST} == {q: [item] for q, item in FIRST.items()}
    assert search("visitor", "her") == ["her-film", "i2", "a318", "i1"]


def test_ids_match_only_where_they_are_seen(search):
    for who in ("console", "server"):
        assert search(who, "318")[0] == "318"
        assert set(search(who, "318")) == {"318", "a318", "i4", "plain-318"}
    assert search("visitor", "318") == ["i4", "plain-318"]


def test_items_stored_before_are_found_in_the_same_way(database_url):
    rows = [{"id": key, "title": title, "subtitle": "Élan, 1999"} for key, title in TITLES.items()]
    database = Database(database_url)
    with database.write() as connection:
        migrations.upgrade(connection, "0006")
        insert = "INSERT INTO items (id, title, subtitle, revision) VALUES (:id, :title, :subtitle, 1)"
        connection.execute(sa.text(insert), rows)
    database.migrate()
    with database.read() as connection:
        found = {row["id"]: row for row in connection.execute(items.select()).mappings()}
    database.close()
    for row in rows:
        expected = search_columns(*row.values())
        assert {name: found[row["id"]][name] for name in expected} == expected
