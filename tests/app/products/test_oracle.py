"""Groups, series and returns together, beside a plain reading of the manual."""

import random
from collections import Counter

import pytest

from app.events import recent
from tests.app.products.conftest import day, event

USERS = [f"u{n}" for n in range(40)]


class Oracle:
    def __init__(self, draw):
        self.draw, self.items, self.events = draw, {}, []

    def some_item(self):
        draw = self.draw
        in_series = {"series": draw.choice("xyz"), "volume": draw.choice([0, 1, 2, 2.5, 4, 7])}
        fields = {"group": draw.choice([None, f"g{draw.randrange(12)}"]), "hidden": draw.random() < 0.2}
        fields |= in_series if fields["group"] is None and draw.random() < 0.6 else {}
        return fields | {"attributes": {"size": draw.choice("SML")}}

    def some_events(self, count):
        draw, found = self.draw, {}
        for _ in range(count):
            kind, value = draw.choice(
                [("view", None), ("purchase", 5), ("purchase", None), ("refund", None), ("purchase", -5)]
            )
            user, item, when = draw.choice(USERS), draw.choice(list(self.items)), draw.randrange(30)
            if self.events and (kind == "refund" or value == -5):
                user, item = map(draw.choice(self.events + list(found.values())).get, ("user", "item"))
            found[item, when, kind] = event(user, item, when, kind, value=value)
        taken = {(own["item"], own["timestamp"], own["type"]) for own in self.events}
        new = [own for own in found.values() if (own["item"], own["timestamp"], own["type"]) not in taken]
        self.events += new
        return new

    def product(self, item):
        return self.items[item]["group"] or item

    def standing(self, user):
        def is_return(own):
            return own["type"] == "refund" or (own["value"] or 0) < 0

        kept = []
        for own in sorted(
            (e for e in self.events if e["user"] == user), key=lambda e: (e["timestamp"], is_return(e))
        ):
            if not is_return(own):
                kept.append(own)
            elif bought := [e for e in kept if (e["type"], e["item"]) == ("purchase", own["item"])]:
                kept.remove(bought[-1])
        return kept

    def bought(self, user):
        return [own for own in self.standing(user) if own["type"] == "purchase"]

    def eligible(self, body):
        sizes = body["where"]["size"]["in"] if "where" in body else "SML"
        passing = {item for item, own in self.items.items() if own["attributes"]["size"] in sizes}
        visible = {item for item, own in self.items.items() if not own["hidden"]}
        unserved = {*map(self.product, passing)} - {*map(self.product, passing & visible)}
        found = {item for item in visible if item in passing or self.product(item) in unserved}
        return found.intersection(body.get("candidates", found)) - {*body.get("exclude", ())}

    def is_offered(self, item, user):
        if (name := self.items[item].get("series")) is None:
            return True
        volumes = {
            own["volume"] for own in self.items.values() if own.get("series") == name and not own["hidden"]
        }
        had = [
            own["volume"] for e in self.bought(user) if (own := self.items[e["item"]]).get("series") == name
        ]
        wanted = [each for each in volumes if (each > max(had) if had else each >= 1)] or (
            [] if had else volumes
        )
        return self.items[item]["volume"] == min(wanted, default=None)

    def listed(self, route, body):
        found, user = self.eligible(body), body.get("user")
        if route == "buy-again":
            key = self.product if body["grouped"] else str
            return {item for item in found if key(item) in {key(own["item"]) for own in self.bought(user)}}
        types = body.get("exclude_events", ["view", "purchase"])
        had = [own["item"] for own in self.standing(user) if own["type"] in types] + body.get("items", [])
        found = {item for item in found if self.product(item) not in {*map(self.product, had)}}
        is_ordered = route == "recommendations" and body["in_order"] and "candidates" not in body
        return {item for item in found if not is_ordered or self.is_offered(item, user)}

    def some_request(self, route):
        draw, ids = self.draw, list(self.items)
        optional = {
            "where": {"size": {"in": draw.sample("SML", draw.randint(1, 2))}},
            "candidates": draw.sample(ids, 30),
            "exclude": draw.sample(ids, 8),
            "boost": [{"where": {"size": "M"}, "factor": draw.choice([0.01, 50])}],
            "pin": [{"item": item, "position": 2 * n + 1} for n, item in enumerate(draw.sample(ids, 4))],
            "at_most": {"size": 4},
            "variety": 0.5,
        } | ({} if route == "buy-again" else {"exclude_events": draw.choice([[], ["purchase"]])})
        body = {name: own for name, own in optional.items() if draw.random() < 0.3}
        if route == "similar-items":
            body |= {
                "items": draw.sample(ids, 2),
                "relation": draw.choice(["similar", "complements", "alternatives"]),
            }
        return body | {
            "user": draw.choice(USERS),
            "grouped": draw.random() < 0.8,
            "in_order": draw.random() < 0.8,
        }


def check_list(store, oracle, route):
    body = oracle.some_request(route)
    entries, expected = store.entries(route, n=1_000, **body), oracle.listed(route, body)
    found, key = [each["item"] for each in entries], oracle.product if body["grouped"] else str
    assert {*found} <= expected, body
    assert sorted(map(key, found)) == sorted({*map(key, expected)}), body
    assert [each["group"] for each in entries] == [oracle.items[item]["group"] for item in found]
    size = oracle.draw.choice([3, 7])
    assert [item for n in range(4) for item in store.ids(route, n=size, offset=n * size, **body)] == found[
        : 4 * size
    ]
    if body["grouped"] and route != "buy-again" and not body.keys() & {"pin", "at_most", "variety"}:
        firsts = {}
        for item in store.ids(route, n=1_000, **body | {"grouped": False}):
            firsts.setdefault(key(item), item)
        assert sorted(found) == sorted(firsts.values()), body
    for entry in entries if route == "buy-again" else ():
        own = [
            each["timestamp"]
            for each in oracle.bought(body["user"])
            if key(each["item"]) == key(entry["item"])
        ]
        assert (entry["times_bought"], entry["last_bought"]) == (len(own), max(own))


def check_trends(store, oracle):
    for types in (["purchase"], ["purchase", "view"]):
        reply = store.post("trending", n=1_000, hours=24 * 20.5, types=types)
        first = day(max(n for n in range(30) if day(n) <= reply["until"]) - 20)
        people = Counter(
            product
            for user in USERS
            for product in {
                oracle.product(e["item"])
                for e in oracle.standing(user)
                if e["type"] in types and e["timestamp"] >= first
            }
        )
        shown = {*map(oracle.product, oracle.eligible({}))}
        found = [(oracle.product(each["item"]), each["score"]) for each in reply["items"]]
        assert sorted(found) == sorted(
            (product, count) for product, count in people.items() if product in shown
        )


@pytest.mark.parametrize(("seed", "window"), [(0, 250_000), (1, 60)], ids=["from a window", "from a tally"])
def test_lists_hold_what_a_plain_reading_says(store, monkeypatch, seed, window):
    monkeypatch.setattr(recent, "MOST_EVENTS", window)
    oracle, routes = Oracle(draw := random.Random(seed)), ["recommendations", "buy-again"]
    for stage in range(4):
        changed = {f"i{n}": oracle.some_item() for n in draw.sample(range(70), 50 if stage == 0 else 15)}
        oracle.items |= changed
        store.stock(changed)
        store.send(oracle.some_events(700 if stage == 0 else 60))
        if stage == 1:
            store.train()
            routes.append("similar-items")
        if stage == 2:
            store.post("user-merges", **{"from": "u1", "into": "u2"})
            store.client.delete("/v1/users/u3").raise_for_status()
            oracle.events = [
                e | {"user": "u2"} if e["user"] == "u1" else e for e in oracle.events if e["user"] != "u3"
            ]
            monkeypatch.setattr(f"{__name__}.USERS", [user for user in USERS if user != "u1"])
        store.live.refresh()
        store.live.refresh_live_data()
        check_trends(store, oracle)
        store.send(oracle.some_events(20))
        check_trends(store, oracle)
        for route in routes * 6:
            check_list(store, oracle, route)
        for form in ("rating", "grid"):
            asked = store.ids(
                "questions", n=50, format=form, answers=[{"item": next(iter(changed)), "rating": None}]
            )
            expected = {*map(oracle.product, oracle.eligible({}))} - {oracle.product(next(iter(changed)))}
            assert len(asked) == len(expected.intersection(map(oracle.product, asked)))
            # Items that the version learned as one are asked about one at a time.
            assert len(asked) == len(expected) or stage > 1
