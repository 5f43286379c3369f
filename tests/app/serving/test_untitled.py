"""On a site with a catalogue, visitors are never shown an id that only events or ratings have named."""

import pytest

from app.exports.list_source import ListSource, ListSpec
from app.training import store
from tests.app.support import ITEMS, bearer

TITLED, BLANK = set(ITEMS[3:]), {*ITEMS[:3], "SKU-TYPO"}


def ids(entries):
    return {each["item"] for each in entries}


@pytest.fixture(autouse=True)
def _events(trained, client):
    bought = [
        {"user": f"b{n}", "item": item, "type": "purchase"} for n in range(3) for item in TITLED | BLANK
    ]
    client.post("/v1/events", json={"events": bought}).raise_for_status()


@pytest.fixture
def titled(client):
    items = [{"item": item, "title": f"Book {item}", "categories": ["Books"]} for item in TITLED]
    client.post("/v1/items", json={"items": items}).raise_for_status()


@pytest.fixture
def placed(client, admin):
    token = bearer(client.post("/v1/visitor-tokens", json={"user": "new"}).json()["token"])

    def placed(definition, **body):
        """The entries, which are the same by token, by key and in a preview."""
        definition = {"public": True, "n": 99, **definition}
        admin.put("/v1/admin/placements/home", json=definition).raise_for_status()
        replies = [
            client.post("/v1/placements/home", json=body, headers=token),
            client.post("/v1/placements/home", json=body),
            admin.post("/v1/admin/placement-previews", json={"placement": definition, "request": body}),
        ]
        first, *others = (each.raise_for_status().json()["items"] for each in replies)
        assert list(map(ids, others)) == [ids(first)] * 2
        return first

    return placed


def test_a_public_placement_of_any_kind_has_no_blank_card(titled, placed, database):
    assert ids(placed({"kind": "trending"})) == TITLED
    assert ids(placed({"kind": "similar-items"}, item="i0")) == TITLED
    assert ids(placed({}, candidates=["SKU-TYPO", "i5"])) == {"i5"}
    assert ids(placed({"pin": [{"item": "SKU-TYPO", "position": 1}]})) == TITLED
    assert {
        row[2] for row in ListSource(database, ListSpec.of(database, "home", None)).rows_of(["x"])
    } == TITLED


def test_nor_is_a_blank_item_a_reason(titled, placed, client):
    liked = {"ratings": [{"item": item, "rating": 5} for item in ("i0", "i2", "i4")]}
    plain = client.post("/v1/recommendations", json=liked).json()["recommendations"]
    assert ids(reason for each in plain for reason in each["because"]) & BLANK
    assert ids(reason for each in placed({}, **liked) for reason in each["because"]) == {"i4"}


def test_a_questionnaire_never_shows_one_but_takes_its_rating(titled, client):
    started = client.post("/v1/questionnaires", json={"steps": ["grid"]}).json()
    assert started["questions"]
    assert ids(started["questions"]) <= TITLED
    assert client.post("/v1/questionnaires", json={"candidates": list(BLANK)}).json()["questions"] == []
    path, token = f"/v1/questionnaires/{started['id']}", bearer(started["token"])
    assert ids(client.get(f"{path}/items?n=99", headers=token).json()["items"]) == TITLED
    assert client.get(f"{path}/items?q=SKU-TYPO", headers=token).json()["items"] == []
    client.post(f"{path}/answers", json={"answers": [{"item": "i0", "rating": 5}]}).raise_for_status()
    listed = client.get(f"{path}/recommendations?n=99", headers=token).json()["recommendations"]
    assert ids(listed) == TITLED
    assert not any(each["because"] for each in listed)


def test_a_program_that_has_the_key_still_gets_every_id(titled, client, admin):
    admin.put("/v1/admin/placements/own", json={"n": 99}).raise_for_status()
    for path, field in [
        ("recommendations", "recommendations"),
        ("trending", "items"),
        ("placements/own", "items"),
    ]:
        assert ids(client.post(f"/v1/{path}", json={"n": 99}).json()[field]) == TITLED | BLANK


def test_a_few_titles_hide_nothing_and_the_catalogue_is_followed(placed, client, database, trained):
    client.put("/v1/items/i1", json={"title": "Tea"}).raise_for_status()
    assert ids(placed({})) == TITLED | BLANK
    client.put("/v1/items/SKU-TYPO", json={"title": "Pot"}).raise_for_status()
    client.put("/v1/items/i2", json={"image_url": "https://shop.example/cup.png"}).raise_for_status()
    with database.write() as connection:
        store.make_active(connection, store.add_version(connection, store.pack(trained)))
    client.app.state.live.refresh()
    assert ids(placed({})) == {"i1", "i2", "SKU-TYPO"}
    for item in ("i1", "SKU-TYPO"):
        client.delete(f"/v1/items/{item}").raise_for_status()
    assert ids(placed({})) == set(ITEMS) - {"i1"}


def test_a_catalogue_stays_one_among_any_number_of_old_ids(placed, client):
    old = [{"user": "b0", "item": f"old-{n}", "type": "view"} for n in range(2_000)]
    client.post("/v1/events", json={"events": old}).raise_for_status()
    items = [{"item": f"new-{n}", "title": "Tea"} for n in range(10)]
    client.post("/v1/items", json={"items": items}).raise_for_status()
    assert ids(placed({})) == ids(items)
