"""Roles, returns and orders."""

import numpy as np

from tests.app.products.conftest import day, event
from tests.app.support import load_dataset


def test_a_role_goes_by_the_name_unless_it_is_given(store):
    store.send(event("ann", "a", 0, kind) for kind in ("Order", "REFUND", "view"))
    types = store.admin.get("/v1/admin/event-types").json()["event_types"]
    assert {each["type"]: each["role"] for each in types} == {
        "Order": "purchase",
        "REFUND": "return",
        "view": None,
    }
    assert store.define("Order", public=True)["role"] == "purchase"
    assert store.define("Order", role=None)["role"] is None
    assert store.define("sale", role="purchase")["role"] == "purchase"
    assert store.admin.put("/v1/admin/event-types/sale", json={"role": "gift"}).status_code == 422


def test_refunded_orders_make_no_bestseller(store):
    store.send(event(f"u{n}", "kept", 0) for n in range(3))
    store.send(
        event(f"v{n}", "dud", when, kind)
        for n in range(8)
        for when, kind in enumerate(("purchase", "refund"))
    )
    store.send([event("w", "dud", 0, value=9), event("w", "dud", 1, value=-9)])
    assert store.ids("trending") == store.ids("trending", types=["purchase"], hours=100) == ["kept"]
    assert [(each["item"], each["score"]) for each in store.entries()] == [("kept", 3), ("dud", 0)]
    model = store.train()
    assert (model.items.ids, model.record["events"], model.worths.type_names.ids) == (
        ("kept",),
        3,
        ("purchase",),
    )
    assert store.entries(user="v0") == store.entries(user="w") == store.entries()


def test_a_return_is_a_dislike_only_if_its_meaning_says_so(store):
    store.send(
        [event("ann", "a", 0), event("ann", "a", 1), event("ann", "a", 2, "return"), event("bob", "b", 0)]
    )
    for meaning in ("interest", "ignored", "dislike"):
        store.define("return", meaning=meaning)
        [entry] = store.entries("buy-again", user="ann")
        assert (entry["times_bought"], entry["last_bought"]) == (1, day(0))
        assert ("a" in store.ids(user="ann", exclude_events=[])) == (meaning != "dislike")
    assert store.ids("buy-again", user="ann", events=[{"item": "a", "type": "return"}]) == []
    assert store.ids("buy-again", user="bob", events=[{"item": "b", "type": "Refund"}]) == []


def test_a_return_is_found_behind_many_views_and_buy_again_reads_every_purchase(store, monkeypatch):
    monkeypatch.setattr("app.events.profiles.MOST_FACTS", 5)
    store.define("refund", meaning="ignored")
    store.send(
        [
            *(event("ann", "tea", n, order=f"o{n}") for n in range(9)),
            event("ann", "mug", 10),
            event("ann", "mug", 11, "refund"),
        ]
    )
    store.send(event("ann", "pot", 20 + n / 2_000, "view") for n in range(1_100))
    assert [(each["item"], each["times_bought"]) for each in store.entries("buy-again", user="ann")] == [
        ("tea", 9)
    ]
    assert store.ids(user="ann") == ["mug"]


def test_an_order_is_a_basket_whatever_its_times(store):
    lines = [("a", 0, "1"), ("x", 0, "2"), ("b", 0.01, "1"), ("y", 0, "2"), ("z", 0, None), ("c", 5, "1")]
    store.send(event(user, item, when, order=order) for user in ("ann", "bob") for item, when, order in lines)
    store.send([event("ann", "late", 9, order="1"), event("ann", "late", 10, "return", order="1")])
    assert [each["order"] for each in store.client.get("/v1/events?user=bob").json()["events"]] == [
        "1",
        "2",
        "2",
        None,
        "1",
        "1",
    ]
    data = load_dataset(store.database)
    baskets = np.split(data.log.sample.items, data.log.sample.basket_bounds()[1:-1])
    assert ["".join(sorted(data.items.at(each))) for each in baskets] == ["z", "abc", "xy"] * 2
    store.train()
    sent = [
        {"item": item, "type": "purchase", "timestamp": day(when), "order": order}
        for item, when, order in lines
    ]
    timed = [
        {"item": item, "type": "purchase", "timestamp": day(n / 1e9)}
        for n, own in enumerate(("z", "abc", "xy"))
        for item in own
    ]
    stored, inline, plain = (
        {each["item"]: round(each["score"], 4) for each in store.entries("buy-again", at=day(30), **body)}
        for body in ({"user": "bob"}, {"events": sent}, {"events": timed})
    )
    assert stored == inline == plain
