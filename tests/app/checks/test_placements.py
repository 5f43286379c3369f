"""Rules that match nothing, lists that come out empty, and clicks that name no list."""

import pytest

from app.checks import placement_rules, samples
from tests.app.checks.support import IDS, card

HELD_OUT = [{"name": "off", "share": 0.5, "kind": "none"}, {"name": "on", "share": 0.5}]


@pytest.fixture
def shop(store):
    sizes = [{"item": "shirt-m", "group": "shirt", "hidden": True, "attributes": {"size": "M"}}]
    stocked = [
        card(each, categories=["Tea"], attributes={"stock": 1 + n, "brand": "Acme"})
        for n, each in enumerate(IDS)
    ]
    store.stock([*stocked, card("shirt", group="shirt"), *sizes])
    return store


@pytest.mark.parametrize(
    ("definition", "status", "words"),
    [
        ({"where": {"stok": {"gt": 0}}}, "problem", "No item has the attribute 'stok'."),
        ({"where": {"stock": {"gt": 100}}}, "problem", "No item passes its filters."),
        ({"categories": ["tea"]}, "problem", "No listed item has the category 'tea'."),
        ({"kind": "trending"}, "problem", "no event"),
        ({"kind": "segment", "by": "maker"}, "warning", "'maker'"),
        ({"kind": "similar-items", "same": ["maker"]}, "warning", "'maker'"),
        ({"kind": "search", "weights": {"maker": 2}}, "warning", "'maker'"),
        ({"boost": [{"where": {"brand": "acme"}, "factor": 2}]}, "warning", "Boost 1 matches no item"),
        ({"pin": [{"item": "P1", "position": 1}]}, "warning", 'The pinned item "P1"'),
        ({"goal": "purchse"}, "warning", "no type of event 'purchse'"),
        (
            {"variants": [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5, "candidates": ["x"]}]},
            "problem",
            '"home" (variant "b")',
        ),
    ],
)
def test_rules_that_match_nothing(shop, definition, status, words):
    shop.place(**definition)
    found = shop.check("placement_rules")
    assert (found.status, found.examples) == (status, ["home"])
    assert words in found.detail


def test_rules_that_are_rightly_idle(shop):
    shop.send(shop.events(IDS, "purchase"))
    shop.place("sized", where={"size": "M"}, public=True)
    shop.place("buried", boost=[{"where": {"stock": 0}, "factor": 0.1}], pin=[{"item": "p1", "position": 1}])
    shop.place("held", goal="purchase", variants=[HELD_OUT[0] | {"candidates": []}, HELD_OUT[1]])
    for kind in ("similar-items", "search", "recent", "buy-again", "because", "trending"):
        shop.place(kind, kind=kind)
    assert shop.check("placement_rules").status == "ok"


def test_a_large_catalogue_is_sampled_without_missing_what_is_rare(store, monkeypatch):
    monkeypatch.setattr(placement_rules, "_FIRST_ITEMS", 4)
    for module in (placement_rules, samples):
        monkeypatch.setattr(module, "ITEMS", 8)
    rare = [
        card("m-niche", attributes={"brand": "Ünique"}),
        card("m-filed", categories=["Rare"]),
        card("m-dear", attributes={"price": 900}),
        card("m-pinned"),
        card("m-shirt", group="shirt"),
    ]
    usual = {"attributes": {"brand": "Acme", "price": 5}}
    for some in ([card(f"a{n}", **usual) for n in range(10)], rare, [card(each, **usual) for each in IDS]):
        store.stock(some)
    store.stock([{"item": "z-m", "group": "shirt", "hidden": True, "attributes": {"size": "M"}}])
    store.place("niche", where={"brand": {"in": ["Ünique"]}})
    store.place("filed", categories=["Rare"])
    store.place("pinned", pin=[{"item": "m-pinned", "position": 1}])
    store.place("sized", where={"size": "M"})
    store.place("dear", where={"price": {"gt": 100}})
    found = store.check("placement_rules")
    assert (found.status, found.examples) == ("warning", ["dear"])
    assert found.detail.startswith("In a sample of")
    store.serve([["m-dear"]], "dear")
    assert store.check("placement_rules").status == "ok"


def test_empty_lists_count_until_the_placement_is_changed(shop):
    shop.place()
    shop.serve([[]] * 19)
    assert shop.check("empty_lists").status == "ok"
    shop.serve([[]])
    assert shop.check("empty_lists").status == "problem"
    shop.serve([["p1"]] * 20)
    found = shop.check("empty_lists")
    assert (found.status, found.examples) == ("warning", ["home"])
    assert found.detail == 'Of the latest 40 lists of "home", 20 (50%) were empty.'
    shop.place(n=5)
    assert shop.check("empty_lists").status == "ok"


def test_some_lists_are_rightly_empty(shop):
    shop.place(goal="purchase", variants=HELD_OUT)
    shop.serve([[]] * 500, variant="off")
    shop.place("again", kind="buy-again")
    shop.serve([[]] * 499, "again")
    assert shop.check("empty_lists").status == "ok"
    shop.serve([[]], "again")
    assert shop.check("empty_lists").examples == ["again"]


@pytest.mark.parametrize(("named", "words"), [(None, "none names a list"), ("home", "the id of a list")])
def test_clicks_that_name_no_list(shop, named, words):
    shop.place()
    shop.send(shop.events(IDS, "click", hours_ago=1))  # before the launch
    served = shop.serve([["p1"]] * 30)
    assert shop.check("clicks").status == "ok"
    shop.send([(f"u{n}", "p1", "click", None, None, None, named) for n in range(20)])
    found = shop.check("clicks")
    assert (found.status, found.examples) == ("warning", ["home"])
    assert words in found.detail
    shop.send([("u1", "p1", "view", None, None, None, served[0])])
    assert shop.check("clicks").status == "ok"


@pytest.mark.parametrize(("goal", "status"), [("click", "warning"), ("purchase", "ok")])
def test_many_lists_without_a_click(shop, goal, status):
    shop.place(goal=goal)
    shop.serve([["p1"]] * 1_000)
    shop.send([("u1", "p1", "purchase")])
    assert shop.check("clicks").status == status


def test_a_trending_placement_needs_events_within_its_hours(store):
    store.stock()
    store.send(store.events(IDS, "purchase", hours_ago=72) + store.events(IDS))
    store.place(kind="trending", types=["purchase"], hours=96)
    assert store.check("placement_rules").status == "ok"
    store.place(kind="trending", types=["purchase"], hours=24)
    assert "24 hours hold no event" in store.check("placement_rules").detail
