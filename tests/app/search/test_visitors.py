from tests.app.search.support import counts, ids


def test_a_token_matches_and_counts_only_what_it_may_see(shop, box, client):
    ask = box(attributes=["colour"])
    assert [ids(ask(each)) for each in ("grey", "oslo", "sofa-2")] == [["sofa-1"], ["sofa-1"], ["sofa-2"]]
    for query in (
        "wholesome",
        "wholesme",
        "nordf",
        "velvet",
        "velvte",
        "0401234567890",
        "hammock",
        "hamock",
        "secret",
    ):
        assert {name: ask(query)[name] for name in ("items", "total", "corrected")} == {
            "items": [],
            "total": 0,
            "corrected": None,
        }
    assert counts(reply := ask("sofa", facets=["colour", "categories"]), "colour") == {"grey": 1, "blue": 1}
    assert counts(reply, "categories") == {"Home": 2}
    assert ask("sofa", facets=["supplier"])["status"] == 403
    assert ask("sofa", weights={"supplier": 1})["status"] == 422
    assert ids(box(weights={"description": 0.5, "ean": 1})("velvet")) == ["sofa-1"]
    assert ids(ask("0401234567890")) == ["sofa-2"]
    assert ask("sofa", facets=["ean"])["status"] == 403


def test_what_a_token_cannot_see_changes_nothing_in_its_replies(shop, box, client):
    ask, queries = (
        box(where={"draft": {"exists": False}}),
        ["sofa pan", "corner sofa", "milk choclate", "benc", "sofq"],
    )

    def replies():
        return [ask(each, facets=["categories"]) | {"recommendation": None} for each in queries]

    def rounded(found):
        return [
            each | {"items": [own | {"score": round(own["score"], 3)} for own in each["items"]]}
            for each in found
        ]

    before, text = replies(), "sofa pan corner choclate benc sofq"
    unseen = [
        {"item": "h", "title": text, "hidden": True},
        {"item": "d", "title": text, "attributes": {"draft": True}},
    ]
    client.post("/v1/items", json={"items": unseen})
    client.patch("/v1/items/knife", json={"description": text, "attributes": {"note": text}})
    assert rounded(replies()) == rounded(before)
    assert all(each["items"] for each in before)


def test_a_visitors_number_is_a_word_before_it_is_an_id(client, box, search):
    client.post(
        "/v1/items", json={"items": [{"item": "300", "title": "Heat"}, {"item": "7", "title": "Room 300"}]}
    )
    ask = box()
    assert (ids(ask("300")), ids(ask("7")), ids(search("300"))) == (["7"], ["7"], ["300", "7"])


def test_on_a_page_a_search_keeps_all_its_matches(shop, box, client, admin):
    box()
    admin.put("/v1/admin/placements/home", json={"pin": [{"item": "pan", "position": 1}]})
    page = {"placements": ["home", "box"], "query": "pan", "n": 1}
    pages = [client.post("/v1/pages", json=page | {"offset": at}).json()["rows"] for at in range(9)]
    home, found = ([item for rows in pages for item in ids(rows[place])] for place in (0, 1))
    assert (sorted(found), {rows[1]["total"] for rows in pages}) == (["pan", "pan-oz"], {2})
    assert len(home) == len(set(home) - set(found)) == 7


def test_a_search_is_an_experiment_and_a_row_like_any_other(shop, box, client, admin):
    variants = [{"name": "plain", "share": 0}, {"name": "no-brands", "share": 1, "weights": {"brand": 0}}]
    reply = box(attributes=["brand"], variants=variants)("meadow")
    assert (reply["variant"], reply["total"]) == ("no-brands", 0)
    admin.put("/v1/admin/placements/home", json={})
    page = {"placements": ["home", "box"], "query": "sofa", "facets": ["brand"], "user": "ada"}
    home, found = client.post("/v1/pages", json=page).raise_for_status().json()["rows"]
    assert (sorted(ids(found)), found["total"], len(ids(home))) == (["sofa-1", "sofa-2"], 2, 7)
    assert "total" not in home
    click = {"user": "ada", "item": "sofa-1", "type": "click", "recommendation": found["recommendation"]}
    client.post("/v1/events", json={"events": [click]})
    report = admin.get("/v1/admin/placements/box/report").json()["variants"][1]
    assert (report["lists"], report["empty_lists"], report["events"]["click"]["count"]) == (2, 1, 1)
    assert "sofa-1" in ids(box()("sofa"))
