import pytest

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


@pytest.fixture
def search(trained, client):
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
    assert search("visitor", "her") == ["her-film", "i2", "a318"]


def test_ids_match_only_where_they_are_seen(search):
    assert search("console", "318") == ["318", "i4", "plain-318", "a318"]
    assert search("server", "318") == ["318", "i4", "plain-318"]
    assert search("visitor", "318") == ["i4", "plain-318"]


def test_slips_are_forgiven_but_every_word_is_needed(search, client):
    for who in ("console", "server", "visitor"):
        assert (search(who, "hercueles"), search(who, "little china")) == (["i2"], [])
    assert client.get("/v1/items?q=hercueles").json()["corrected"] == "hercules"


def test_the_console_finds_hidden_items_and_no_deleted_ones(client):
    lamps = [
        {"item": f"lamp-{n}", "title": "Lamp", "hidden": n < 2, "group": "g" if n % 2 else None}
        for n in range(5)
    ]
    client.post("/v1/items", json={"items": lamps})
    client.delete("/v1/items/lamp-4")

    def found(**query):
        page = client.get("/v1/items", params={"q": "lamp"} | query).raise_for_status().json()
        return "".join(each["item"][-1] for each in page["items"]), page["next_offset"]

    assert (sorted(found()[0]), found(q="lamp-4"), found(q="lamp-1")) == (
        list("0123"),
        ("", None),
        ("1", None),
    )
    assert (found(hidden=True, group="g"), sorted(found(hidden=False)[0])) == (("1", None), ["2", "3"])
    assert (found(n=3), found(n=3, offset=3)) == ((found()[0][:3], 3), (found()[0][3], None))
