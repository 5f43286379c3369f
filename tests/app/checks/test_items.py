"""Ids that miss the catalogue, and items that would make poor cards."""

import pytest

from app.catalog.service import delete_item
from app.checks import item_ids, samples
from tests.app.checks.support import IDS, card
from tests.app.support import store_ratings

NUMBERS = range(1, 31)
GONE = ["kettle", "whisk", "ladle", "sieve"]


@pytest.mark.parametrize(
    ("stocked", "sent", "cause"),
    [
        ("{}", "SKU-{}", 'the prefix "SKU-", which the catalogue lacks'),
        ("gid://shop/Product/{}", "{}", 'the prefix "gid://shop/Product/", which only the catalogue has'),
        ("A-{}", "B-{}", 'the prefix "B-" in place of "A-"'),
        ("Tea-Pot{}", "tea-pot{}", "letter case"),
        ("{:06}", "{}", "leading zeros"),
        ("{}", "{:06}", "leading zeros"),
        ("{}", "{}.0", "decimal point"),
        ("p{}", "p{} ", "spaces"),
        ("{}", "{}-XL", "a suffix that the catalogue lacks"),
        ("{}-XL", "{}", "a suffix that only the catalogue has"),
    ],
)
def test_a_mismatch_is_shown_from_both_sides_with_its_cause(store, stocked, sent, cause):
    store.stock(map(stocked.format, NUMBERS))
    store.send(store.events([sent.format(7), *map(sent.format, NUMBERS)]))
    found = store.check("item_ids")
    assert (found.status, found.examples[0]) == ("problem", sent.format(7))
    assert found.detail.startswith("Of the latest 31 events, all name an item that is not in the catalogue.")
    assert cause in found.detail
    assert f'"{sent.format(7)}" where the catalogue has "{stocked.format(7)}"' in found.detail


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (lambda name: {"attributes": {"sku": name, "stock": 3}}, 'the attribute "sku"'),
        (lambda name: {"group": name}, "`group`"),
        (lambda name: {"url": f"https://shop.example/products/{name}?ref=feed"}, "the end of the link"),
    ],
)
def test_events_may_name_something_else_of_an_item(store, fields, cause):
    store.stock(card(item, **fields(name)) for item, name in zip(IDS, GONE, strict=False))
    store.send(store.events(GONE))
    assert cause in store.check("item_ids").detail


def test_without_a_cause_both_sides_are_still_shown(store):
    store.stock(card(name, attributes={"stock": n % 4}) for n, name in enumerate([*GONE, "pan", "wok"]))
    store.send(store.events(["1", "2", "3"]))
    found = store.check("item_ids")
    assert (found.status, sorted(found.examples)) == ("problem", ["1", "2", "3"])
    assert "cause" not in found.detail
    assert any(name in found.detail for name in GONE)


def test_one_type_or_a_new_tracker_is_not_lost_among_good_events(store):
    store.stock()
    store.load(store.events(IDS * 25, hours_ago=2))
    assert store.check("item_ids").status == "ok"
    store.send(store.events([each.upper() for each in IDS[:10]]))
    assert "the latest 10 events sent through the API, all" in store.check("item_ids").detail
    store.stock(each.upper() for each in IDS[:10])
    store.load(store.events(GONE * 5, "purchase", hours_ago=1))
    assert 'the latest 20 events of the type "purchase", all' in store.check("item_ids").detail


def test_a_file_of_history_is_looked_at_behind_newer_events(store, monkeypatch):
    for module in (samples, item_ids):
        monkeypatch.setattr(module, "EVENTS", len(IDS))
    store.stock()
    store.send(store.events(IDS))
    store.load(store.events([f"old_{each}" for each in IDS], hours_ago=1_000))
    assert "the first 40 events of import 1, all" in store.check("item_ids").detail


def test_ratings_are_compared_too(store, database):
    store_ratings(database, [("ann", each.upper(), 3.0) for each in IDS])
    assert store.check("item_ids").status == "ok"
    store.stock()
    assert store.check("item_ids").detail.startswith("Of the 40 ratings, all name")


def test_discontinued_items_are_no_trouble_until_they_are_many_and_recent(store, database):
    store.stock([*IDS, card("hidden", hidden=True), "deleted"])
    with database.write() as connection:
        delete_item(connection, "deleted")
    store.send(store.events([*IDS, *["hidden", "deleted"] * 10]))
    store.send(store.events(GONE * 8, hours_ago=2_000))
    assert (found := store.check("item_ids")).status == "ok"
    assert "32 (35%)" in found.detail
    store.send(store.events(GONE * 6, hours_ago=1))
    assert store.check("item_ids").status == "warning"


def test_a_tracker_may_send_one_wrong_id_for_everything(store):
    store.stock()
    store.send(store.events(IDS[:10], hours_ago=1) + store.events(["undefined"] * 5))
    assert store.check("item_ids").status == "ok"
    store.send(store.events(["undefined"] * 200))
    found = store.check("item_ids")
    assert (found.status, found.examples) == ("problem", ["undefined"])


def test_people_sent_as_items_are_never_shown(store):
    store.stock()
    store.send(store.events([f"person-{name}" for name in GONE], user="p{}"))
    assert "swapped" in (found := store.check("item_ids")).detail
    assert "person" not in found.model_dump_json()


def test_an_id_that_is_also_a_users_is_left_out(store):
    store.stock()
    store.send(store.events(["session-1", "ann@shop.example", *GONE], user="session-{}"))
    found = store.check("item_ids")
    assert sorted(found.examples) == sorted(GONE)
    assert "session-" not in found.detail


@pytest.mark.parametrize(("field", "word"), [("title", "title"), ("image_url", "image"), ("url", "link")])
def test_items_that_lack_part_of_a_card(store, field, word):
    store.stock([*IDS, *({"item": f"size{n}", "group": "g", "hidden": True} for n in range(20))])
    store.send(store.events(GONE))  # their blank rows are for `item_ids` to judge
    assert store.check("item_details").status == "ok"
    store.stock(card(each, **{field: None}) for each in IDS[:4])
    found = store.check("item_details")
    assert (found.status, sorted(found.examples)) == ("warning", IDS[:4])
    assert found.detail == f"Of the catalogue's 40 visible items, 4 (10%) have no {word}."


def test_a_site_needs_no_images_until_visitors_get_cards(store):
    store.stock({"item": each, "title": each} for each in IDS)
    assert store.check("item_details").status == "ok"
    store.place(public=True)
    assert store.check("item_details").status == "warning"


def test_a_catalogue_that_is_missing_or_all_hidden(store):
    store.send(store.events(GONE))
    found = store.check("item_details")
    assert (found.status, found.examples) == ("warning", [])
    store.stock(card(each, hidden=True) for each in GONE)
    assert store.check("item_details").status == "problem"
