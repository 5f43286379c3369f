from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from app.main import create_app
from app.training import store
from tests.app.search.support import counts, ids
from tests.app.support import API_KEY, ITEMS, bearer, wait_until


def test_it_works_before_any_model_and_reads_every_field(shop, search):
    assert search("sofa bed", facets=["brand"]) | {"items": None} == {
        "model_version": None,
        "items": None,
        "total": 1,
        "facets": {"brand": [{"value": "Casa", "count": 1}]},
        "corrected": None,
    }
    found = [ids(search(each)) for each in ("nordform", "velvet", "blue casa", "home bench", "hammock")]
    assert found == [["sofa-1"], ["sofa-1"], ["sofa-2"], ["bench"], []]
    reply = search("Osol sofa")
    assert (reply["corrected"], ids(reply)) == ("oslo sofa", ["sofa-1"])
    assert search("xylophone") == {
        "model_version": None,
        "items": [],
        "total": 0,
        "facets": {},
        "corrected": None,
    }


def test_fields_count_by_their_weights(client, search):
    items = [
        {"item": "a", "title": "Plain", "description": "A raven lives here"},
        {"item": "b", "title": "Plain", "attributes": {"motif": "Black raven print"}},
        {"item": "c", "title": "Plain", "subtitle": "By Raven Smith"},
        {"item": "d", "title": "The raven king"},
    ]
    client.post("/v1/items", json={"items": items})
    assert ids(search("raven")) == ["d", "c", "b", "a"]
    assert ids(search("raven", weights={"motif": 2, "subtitle": 0})) == ["b", "d", "a"]
    assert search("raven", weights={"motiv": 2}, facets=["size"])["warnings"] == [
        "No item has the attribute 'size'.",
        "No item has the attribute 'motiv'.",
    ]


def test_an_exact_title_id_or_barcode_comes_first(shop, search, client):
    more = [{"item": "book", "title": "All about 77123 and sofa-1 and milk chocolate, 401234567890"}]
    client.post("/v1/items", json={"items": more})
    views = [{"user": f"u{n}", "item": "book", "type": "view"} for n in range(50)]
    client.post("/v1/events", json={"events": views})
    wanted = {"milk chocolate": "choc", "SOFA-1": "sofa-1", "77123": "pan", "401234567890": "sofa-2"}
    for query, item in wanted.items():
        entries = search(query)["items"]
        assert [(each["item"], each["why"]) for each in entries] == [(item, "exact_match"), ("book", "match")]
    assert ids(search("0-40123-45678-90")) == ["sofa-2"]


def test_taste_and_popularity_order_equal_matches_and_bring_in_nothing(trained, client, search):
    titles = [{"item": item, "title": "Blue lamp" if n < 12 else "Red chair"} for n, item in enumerate(ITEMS)]
    client.post("/v1/items", json={"items": [*titles, {"item": "new", "title": "Blue lamp"}]})
    matching, orders = {*ITEMS[:12], "new"}, []
    for liked in ([], ITEMS[12::2], ITEMS[13::2]):
        profile = {"ratings": [{"item": item, "rating": 5} for item in liked], "n": 50}
        orders.append(ids(search("lamp", **profile)))
        own = client.post("/v1/recommendations", json=profile | {"candidates": ITEMS[:12]}).json()
        assert set(orders[-1]) == matching
        assert [each for each in orders[-1] if each != "new"] == [
            each["item"] for each in own["recommendations"]
        ]
    assert orders[1][:3] != orders[2][:3]
    client.patch(
        f"/v1/items/{orders[2][0]}", json={"title": "Blue thing", "description": "It is no lamp at all"}
    )
    assert ids(search("lamp", **profile))[-1] == orders[2][0]


def test_before_a_model_the_most_visited_of_equal_matches_leads(shop, client, search):
    client.post(
        "/v1/events", json={"events": [{"user": f"u{n}", "item": "knife", "type": "view"} for n in range(3)]}
    )
    wait_until(lambda: ids(search("casa")) == ["knife", "pan", "sofa-2"], 10)


def test_history_and_series_leave_nothing_out(trained, client, search):
    books = [
        {"item": item, "title": "Saga", "series": "Saga", "volume": n} for n, item in enumerate(ITEMS[:4], 1)
    ]
    client.post("/v1/items", json={"items": books})
    client.post("/v1/events", json={"events": [{"user": "u0", "item": "i0", "type": "purchase"}]})
    assert sorted(ids(search("saga", user="u0"))) == ITEMS[:4]
    ordinary = client.post("/v1/recommendations", json={"user": "u0", "n": 50, "in_order": False}).json()
    listed, empty = [each["item"] for each in ordinary["recommendations"]], search(" ", user="u0", n=50)
    assert (ids(empty)[: len(listed)], sorted(ids(empty)), empty["total"]) == (
        listed,
        sorted(ITEMS),
        len(ITEMS),
    )
    assert [item for at in range(0, 21, 3) for item in ids(search("", user="u0", n=3, offset=at))] == ids(
        empty
    )


def test_filters_and_rules_apply_and_add_no_match(shop, search):
    plain = ids(search("casa"))
    assert ids(search("casa", where={"colour": "blue"})) == ["sofa-2"]
    assert ids(search("casa", exclude=[plain[0]])) == plain[1:]
    assert ids(search("casa", candidates=["pan", "milk"])) == ["pan"]
    assert ids(search("casa", boost=[{"where": {"colour": {"exists": True}}, "factor": 2}]))[0] == "sofa-2"
    pins = [{"item": plain[-1], "position": 1}, {"item": "milk", "position": 2}]
    pinned = search("casa", pin=pins, attributes=["brand"])
    assert ids(pinned) == [plain[-1], *plain[:-1]]
    assert (pinned["items"][0]["why"], pinned["items"][0]["attributes"]) == ("pinned", {"brand": "Casa"})
    spread = search("home", at_most={"brand": 1}, attributes=["brand"], n=5)["items"]
    brands = [each["attributes"]["brand"] for each in spread if each["attributes"]]
    assert len(brands) == len(set(brands))


def test_a_filter_never_changes_how_the_query_is_understood(client, search):
    items = [
        {"item": "a", "title": "Horse", "categories": ["Toys"]},
        {"item": "b", "title": "House", "categories": ["Art"]},
    ]
    client.post("/v1/items", json={"items": items})
    reply = search("horse", categories=["Art"])
    assert (reply["total"], reply["corrected"]) == (0, None)


def test_a_hidden_size_finds_its_product_and_counts_for_it(client, search, box):
    sizes = [
        {"item": f"tee-{size}", "title": "Draft", "group": "tee", "hidden": True, "attributes": own}
        for size, own in (
            ("s", {"size": "S", "colour": "teal", "ean": "4000000000011"}),
            ("m", {"size": "M", "stock": 2}),
        )
    ]
    client.post("/v1/items", json={"items": [{"item": "tee", "title": "Cotton tee", "group": "tee"}, *sizes]})
    assert [ids(search(each)) for each in ("4000000000011", "teal cotton", "tee-m", "draft")] == [
        ["tee"]
    ] * 3 + [[]]
    assert counts(search("cotton", facets=["size"]), "size") == {"S": 1, "M": 1}
    assert counts(search("cotton", facets=["size"], where={"stock": {"gt": 0}}), "size") == {"M": 1}
    ask = box(attributes=["colour"])
    assert [ids(ask(each)) for each in ("teal", "4000000000011")] == [["tee"], []]


def test_any_visible_member_stands_for_a_hidden_one_unless_a_placement_rules_that_out(client, search, box):
    members = {
        "blue": (False, {"colour": "blue", "stock": 0}),
        "red": (False, {"colour": "red", "stock": 4}),
        "red-m": (True, {"colour": "red", "size": "Medium", "stock": 4, "ean": "4001234567890"}),
        "draft": (True, {"colour": "neon", "stock": 0}),
    }
    items = [
        {"item": item, "title": f"Tee {own['colour']}", "group": "tee", "hidden": hidden, "attributes": own}
        for item, (hidden, own) in members.items()
    ]
    client.post("/v1/items", json={"items": items})
    in_stock = {"stock": {"gt": 0}}
    assert ids(search("tee red medium")) == ids(search("4001234567890", where=in_stock)) == ["red"]
    for rule in ({"where": in_stock}, {"exclude": ["draft", "blue"]}):
        ask = box(attributes=["colour", "size"], **rule)
        assert [ids(ask(each)) for each in ("medium", "neon", "noen", "red-m ")] == [["red"], [], [], ["red"]]
        assert ask("red-m ")["items"][0]["why"] == "partial_match"
        assert counts(ask("tee", facets=["colour"]), "colour") == {"red": 1}


def test_what_is_no_code_is_not_exact(client, search):
    attributes = {
        "ean": "",
        "sku": 0,
        "sold_jan": 12,
        "pack": "3-pack",
        "volume": "1000ml",
        "sizes": "38 39 40 41",
    }
    client.put("/v1/items/shoe", json={"title": "Shoe", "attributes": attributes | {"model": "DCD771-C2"}})
    whys = [
        [own["why"] for own in search(each)["items"]]
        for each in ("0", "-", "12", "3 pack", "1000ml", "shoe 40", "dcd771c2")
    ]
    assert whys == [[], [], [], ["match"], ["match"], ["match"], ["exact_match"]]


def test_changes_are_found_at_once_here_and_soon_in_another_process(trained, client, settings, search):
    with (
        closing(
            TestClient(create_app(settings), base_url="http://127.0.0.1", headers=bearer(API_KEY))
        ) as other,
        other,
    ):

        def shows(query, expected):
            assert ids(search(query)) == expected
            wait_until(lambda: ids(other.post("/v1/search", json={"query": query}).json()) == expected, 10)

        client.put("/v1/items/new", json={"title": "Walnut desk"})
        shows("walnut", ["new"])
        client.patch("/v1/items/new", json={"title": "Oak desk", "description": "With a drawer"})
        client.patch("/v1/items/new", json={"attributes": {"sku": 4711, "stock": 1}})
        shows("walnut", [])
        shows("oak drawer", ["new"])
        shows("4711", ["new"])
        client.delete("/v1/items/new")
        shows("oak", [])


def test_a_change_of_stock_indexes_nothing_and_a_new_version_keeps_the_words(
    shop, client, admin, search, packed, database
):
    before = client.app.state.live.snapshot.catalog.text
    client.patch("/v1/items/sofa-1", json={"attributes": {"stock": 3}})
    assert client.app.state.live.snapshot.catalog.text is before
    admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1})
    with database.write() as connection:
        store.make_active(connection, store.add_version(connection, packed))
    wait_until(lambda: search("velvet")["model_version"] == 1, 30)
    assert (ids(search("velvet")), counts(search("sofa", facets=["colour"]), "colour")) == (
        ["sofa-1"],
        {"grey": 1, "blue": 1},
    )


@pytest.mark.parametrize("query", ["x" * 257, "a\0b", 5, None])
def test_a_bad_query_is_refused_by_name(client, query):
    reply = client.post("/v1/search", json={"query": query})
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, "query")


def test_the_longest_queries_are_answered(shop, search):
    for query in (
        "a " * 128,
        "東" * 256,
        "ﷺ" * 256,
        "1." * 128,
        "'; DROP TABLE items; --",
        "<b>sofa</b>",
        "\u0301",
        "sofz" * 64,
    ):
        assert search(query, facets=["brand"])["total"] <= 9


def test_the_language_is_a_setting(database, settings):
    app = create_app(settings.model_copy(update={"search_language": "spanish"}))
    with TestClient(app, base_url="http://127.0.0.1", headers=bearer(API_KEY)) as client:
        client.put("/v1/items/a", json={"title": "Canciones rojas"})
        reply = client.post("/v1/search", json={"query": "la canción roja "}).json()
    assert (ids(reply), reply["corrected"]) == (["a"], None)
