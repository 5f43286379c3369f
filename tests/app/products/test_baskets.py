"""The three rows of a grocer."""

import csv
import random
from datetime import datetime

import pytest

from app.exports.recommendations import export_recommendations
from tests.app.products.conftest import START, day, event
from tests.app.support import bearer

AISLES = {"Baking": ["cake mix", "frosting"], "Italian": ["pasta", "pesto"], "Drinks": ["coffee", "tea"]}
BRANDS = ("Acme", "Best", "Cheap")
SHELVES = {
    f"{brand} {kind}": {
        "title": f"{brand} {kind} {8 + n} oz",
        "categories": [aisle],
        "attributes": {"brand": brand},
    }
    for aisle, kinds in AISLES.items()
    for kind in kinds
    for n, brand in enumerate(BRANDS)
} | {"bananas": {"categories": ["Fruit"]}}


def kinds(items):
    return [item.partition(" ")[2] or item for item in items]


def trips(*, together=True):
    """Cake mix goes with frosting, and pasta with pesto, in any brands. Half of all baskets have bananas."""
    draw = random.Random(0)
    for number in range(400):
        meal = draw.choice([AISLES["Baking"], AISLES["Italian"], ["coffee"], ["tea"]])
        items = [f"{draw.choice(BRANDS)} {kind}" for kind in meal] + ["bananas"] * (draw.random() < 0.5)
        yield from (
            event(f"u{number}", item, number / 10 + (not together) * n) for n, item in enumerate(items)
        )


def habit(user, item, gap, last, times=6):
    return [event(user, item, last - gap * n) for n in range(times)]


@pytest.mark.parametrize("together", [True, False], ids=["with baskets", "without"])
def test_complements_are_other_kinds_and_alternatives_the_same(store, together):
    store.stock(SHELVES)
    store.send(trips(together=together))
    assert ("baskets" in store.train().ranker.scorers) == together
    store.stock({"new": {"title": "Dandy frosting 9 oz", "categories": ["Baking"]}})

    def related(relation, **body):
        return store.entries("similar-items", relation=relation, **body)

    entries = related("complements", item="Acme cake mix", n=100)
    assert kinds(each["item"] for each in entries[:2]) == ["frosting"] * 2
    assert kinds(each["item"] for each in entries[-2:]) == ["cake mix"] * 2
    assert (entries[0]["why"], entries[-1]["why"] != "complement") == ("complement", True)
    assert kinds([related("complements", item="new")[0]["item"]]) == ["cake mix"]
    cart = ["Acme cake mix", "Best pasta"]
    assert {*kinds(each["item"] for each in related("complements", items=cart, n=2))} == {"frosting", "pesto"}

    entries = related("alternatives", item="Acme frosting", n=4)
    assert {each["item"] for each in entries[:3]} == {"Best frosting", "Cheap frosting", "new"}
    assert kinds([entries[3]["item"]]) == ["cake mix"]
    assert {*kinds(each["item"] for each in related("alternatives", items=cart, n=4))} == {
        "cake mix",
        "pasta",
    }
    assert {each["item"][:4] for each in related("similar", item="Best tea", same=["brand"])} == {"Best"}
    for item, name, warning in [
        ("Best tea", "bland", "No item has the attribute 'bland'."),
        ("bananas", "brand", "lacks the attribute 'brand'"),
    ]:
        [found] = store.post("similar-items", item=item, same=[name])["warnings"]
        assert warning in found


def test_what_is_due_comes_first_even_without_a_model(store):
    store.send(
        [*habit("ann", "coffee", 30, 171), *habit("ann", "tea", 30, 199, times=7), event("ann", "mug", 199)]
    )
    entries = store.entries("buy-again", user="ann", at=day(200))
    assert [(each["item"], each["why"], each["due_at"]) for each in entries[:1]] == [
        ("coffee", "due_again", None)
    ]
    assert {each["why"] for each in entries[1:]} == {"bought_before"}
    assert (
        store.ids(
            "buy-again",
            user="ann",
            at=day(229),
            events=[{"item": "coffee", "type": "buy", "timestamp": day(228)}],
        )[0]
        == "tea"
    )
    assert store.ids("buy-again", user="ann")[0] == "coffee"
    store.post("events", events=[event("bob", "mug", 229)])
    assert store.entries("buy-again", user="ann") == store.entries("buy-again", user="ann", at=day(229))
    assert store.ids("buy-again", user="nobody") == []


@pytest.mark.parametrize("at", ["tomorrow", "2025-01-31", 1_700_000_000, "2025-01-31T09:30:00"])
def test_at_must_be_a_time(store, at):
    reply = store.client.post("/v1/buy-again", json={"user": "ann", "at": at})
    assert (reply.status_code, reply.json()["detail"][:3]) == (422, "at:")


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_any_time_gives_a_list(store, at):
    store.send(habit("ann", "coffee", 30, 171))
    assert store.ids("buy-again", user="ann", at=at) == ["coffee"]


def test_due_dates_reach_placements_lists_and_exports(store, tmp_path):
    draw = random.Random(0)
    for item, gap in (("milk", 10), ("coffee", 30)):
        store.send(
            own for n in range(40) for own in habit(f"u{n}", item, gap, 200 - draw.random() * gap, 180 // gap)
        )
    store.send([*habit("ann", "milk", 10, 199.5), *habit("ann", "coffee", 30, 171)])
    store.train()
    store.place("again", kind="buy-again", public=True)
    headers = bearer(store.post("visitor-tokens", user="ann")["token"])
    first, second = store.client.post("/v1/placements/again", json={}, headers=headers).json()["items"]
    assert (first["item"], first["why"], second["why"]) == ("coffee", "due_again", "bought_before")
    assert (
        abs(datetime.fromisoformat(first["due_at"]) - datetime.fromisoformat(day(201))).total_seconds()
        < 86_400
    )
    for when, item in ((200, "coffee"), (209, "milk")):
        events = [{"item": "coffee", "type": "purchase", "timestamp": day(208)}] * (when > 200)
        [entry] = store.entries(user="ann", exclude_events=[], at=day(when), events=events, n=1)
        assert (entry["item"], entry["why"]) == (item, "due_again")

    for name in ("lists.parquet", "lists.csv"):
        export_recommendations(
            store.database, tmp_path / name, 1, ["ann"], lambda _: None, "again", START + 200 * 86_400_000_000
        )
    [row] = csv.DictReader((tmp_path / "lists.csv").read_text().splitlines())
    assert (row["item"], row["why"], row["due_at"][:19]) == ("coffee", "due_again", first["due_at"][:19])
    store.post("user-merges", **{"from": "ann", "into": "u1"})
    assert store.client.post("/v1/placements/again", json={}, headers=headers).json()["items"] == []


def test_what_was_just_bought_follows_all_that_is_due(store):
    store.send(event("ann", "sweets", when) for when in (100, 101, 102, 130, 131, 170, 171, 197, 198, 199))
    store.send(event("ann", "bleach", when) for when in (10, 30, 140))
    entries = store.entries("buy-again", user="ann", at=day(200))
    assert [(each["item"], each["why"]) for each in entries] == [
        ("bleach", "due_again"),
        ("sweets", "bought_before"),
    ]


def test_a_staple_is_popular_and_no_complement(store):
    store.stock(SHELVES)
    store.send(trips())
    store.train()
    for item in (f"{brand} {kind}" for brand in BRANDS for kind in ("cake mix", "pasta")):
        entries = store.entries("similar-items", item=item, relation="complements", n=100)
        assert {each["why"] for each in entries if each["item"] == "bananas"} == {"popular"}


def test_a_little_known_item_is_not_called_popular(store):
    store.stock({**SHELVES, "rare": {"title": "Rare saffron"}, "rarer": {"title": "Rarer truffle"}})
    store.send([*trips(), *(event(f"cook{n}", item, n) for n in range(3) for item in ("rare", "rarer"))])
    store.train()
    store.stock({"new": {"title": "Rare saffron threads"}})
    entries = store.entries(events=[{"item": "new"}], n=100)
    assert [(each["why"], each["because"]) for each in entries if each["item"] == "rarer"] == [
        ("similar", [])
    ]


def test_trending_names_a_pin(store):
    store.stock({"never": {}})
    store.send([event("ann", "tea", 1)])
    entries = store.entries("trending", pin=[{"item": "never", "position": 1}])
    assert [each["why"] for each in entries] == ["pinned", "trending"]
