"""Totals and facets against a scan of the items, in catalogues with groups and hidden members that change."""

import random
from collections import Counter, defaultdict

import pytest

from tests.app.search.support import counts, ids

WORDS = ["amber", "birch", "cobalt", "dune", "ember"]
FACETS = ["size", "tags", "price", "categories"]


def invented(chance, number):
    attributes = {
        "size": chance.choice(["S", "M", 42, True]),
        "tags": chance.choices(["p", "q", "r"], k=chance.randint(0, 3)),
        "price": chance.choice([1, 2.5, -3]),
        "stock": chance.randint(0, 2),
        "finish": chance.choice(WORDS),
    }
    return {
        "item": f"n{number}",
        "title": " ".join([*chance.sample(WORDS, 2), "thing"]),
        "categories": chance.sample(["X", "Y"], chance.randint(0, 2)),
        "attributes": {name: value for name, value in attributes.items() if chance.random() < 0.8},
        "group": chance.choice([None, f"g{chance.randrange(25)}"]),
        "hidden": chance.random() < 0.25,
    }


def values(item, name):
    own = item["categories"] if name == "categories" else item["attributes"].get(name, [])
    return {repr(each) for each in (own if isinstance(own, list) else [own])}


def scanned(items, word, in_stock, grouped):
    products, total, facets = defaultdict(list), 0, {name: Counter() for name in FACETS}
    for item in items:
        products[item["group"] or item["item"]].append(item)

    def passes(item):
        return not in_stock or item["attributes"].get("stock", 0) > 0

    for members in products.values():
        shown, hidden = ([each for each in members if each["hidden"] == own] for own in (False, True))
        by_hidden = any(word == each["attributes"].get("finish") for each in hidden)
        passing = list(filter(passes, shown)) or (shown if any(map(passes, hidden)) else [])
        listed = [
            each
            for each in passing
            if word in (*each["title"].split(), each["attributes"].get("finish"), "") or by_hidden
        ]
        total += min(len(listed), 1) if grouped else len(listed)
        for name in FACETS if listed else ():
            taken = {
                value for each in shown if passes(each) or each in listed for value in values(each, name)
            }
            further = {value for each in filter(passes, hidden) for value in values(each, name)} - taken
            further = set() if name == "categories" else further
            own = [values(each, name) | further for each in listed]
            for each in [set().union(*own)] if grouped else own:
                facets[name].update(each)
    return total, facets


@pytest.mark.parametrize("most_changes", [5, 20_000], ids=["settled", "overlaid"])
def test_totals_and_facets_agree_with_a_scan(client, search, monkeypatch, most_changes):
    monkeypatch.setattr("app.serving.column._MOST_CHANGES", most_changes)
    chance, items, seen = random.Random(most_changes), {}, set()
    for size in (100, 3, 20):
        changed = {number: invented(chance, number) for number in chance.sample(range(130), size)}
        client.post("/v1/items", json={"items": list(changed.values())}).raise_for_status()
        items |= changed
        for word in (*WORDS[:3], ""):
            for in_stock, grouped in ((False, True), (True, True), (True, False)):
                asked = {"where": {"stock": {"gt": 0}} if in_stock else None, "grouped": grouped}
                reply = search(word, facets=FACETS, n=1000, **asked)
                total, facets = scanned(items.values(), word, in_stock, grouped)
                assert reply["total"] == total == len(set(ids(reply)))
                for name in FACETS:
                    assert {repr(each["value"]): each["count"] for each in reply["facets"][name]} == facets[
                        name
                    ]
                    assert (
                        sorted(own := [each["count"] for each in reply["facets"][name]], reverse=True) == own
                    )
                seen.add(total)
            pages = [
                item
                for offset in range(0, total, 25)
                for item in ids(search(word, n=25, offset=offset, **asked))
            ]
            assert pages == ids(reply)
    assert len(seen) > 10


def test_a_facets_count_is_the_total_of_choosing_it(client, search):
    chance = random.Random(3)
    client.post("/v1/items", json={"items": [invented(chance, number) for number in range(150)]})
    for query in ("thing", "cobalt", "ambre thing"):
        found = counts(search(query, facets=["tags"]), "tags")
        assert found == {value: search(query, where={"tags": value})["total"] for value in "pqr"}
    assert counts(search("thing", facets=["tags"], values_each=1), "tags").popitem()[1] == max(
        counts(search("thing", facets=["tags"]), "tags").values()
    )
