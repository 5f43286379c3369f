"""Ranking authors, brands and categories for a person."""

import numpy as np

from tests.app.visits.conftest import ITEMS, READERS, genres, ids
from tests.models.shops import GENRES

POET = {"events": [{"item": item} for item in ("poetry-03-0", "poetry-05-0", "poetry-03-1")]}


def ranked(shop, by, **body):
    return shop.post("segments", by=by, **body)["segments"]


def test_the_persons_own_come_first_with_their_best_items(shop):
    found = ranked(shop, "categories", **POET)
    assert (found[0]["value"], {each["value"] for each in found}) == ("poetry", {*GENRES, "bestseller"})
    assert ids(found[0]) == shop.ids(categories=["poetry"], n=3, **POET)
    assert all(
        len(each["items"]) == 3 and each["items"][0]["categories"] == [each["value"]] for each in found
    )
    assert [each["score"] for each in found] == sorted((each["score"] for each in found), reverse=True)
    assert ranked(shop, "categories", n=2, offset=1, **POET) == found[1:3]
    assert {each["value"] for each in ranked(shop, "author", n=2, **POET)} == {"poetry-03", "poetry-05"}
    assert ranked(shop, "categories", traits={"shelf": "travel"})[0]["value"] == "travel"


def test_a_large_segment_does_not_win_by_its_size(shop):
    labels = {
        item: [
            "everything",
            *["most"] * (n % 5 > 0),
            *["small"] * item.startswith(("poetry-03", "poetry-05")),
        ]
        for n, item in enumerate(ITEMS)
    }
    items = [{"item": item, "attributes": {"label": own}} for item, own in labels.items()]
    shop.client.patch("/v1/items", json={"items": items}).raise_for_status()
    small, *large = ranked(shop, "label", **POET)
    assert (small["value"], small["score"] > 2, [each["score"] < 1.1 for each in large]) == (
        "small",
        True,
        [True] * 2,
    )


def test_among_random_labels_a_large_one_seldom_comes_first(shop):
    random, names = np.random.default_rng(0), [f"label{n}" for n in range(25)]
    shape = len(ITEMS), len(names)
    labels = np.where(random.random(shape) < 0.5, -1, random.integers(20, size=shape)).tolist()
    items = [
        {"item": item, "attributes": dict(zip(names, own, strict=True))}
        for item, own in zip(ITEMS, labels, strict=True)
    ]
    shop.client.patch("/v1/items", json={"items": items}).raise_for_status()
    firsts = [
        ranked(shop, names[n % 25], n=1, events=[{"item": item} for item in own.liked])[0]["value"]
        for n, own in enumerate(READERS[:200])
    ]
    assert firsts.count(-1) < 20  # though it has half of all items


def test_filters_and_groups_hold_and_an_emptied_segment_is_left_out(shop):
    for item in ("poetry-03-2", "poetry-03-3"):
        shop.change(item, group="one")
    assert (
        len(
            ranked(shop, "author", categories=["poetry"], candidates=["poetry-03-2", "poetry-03-3"], **POET)[
                0
            ]["items"]
        )
        == 1
    )
    found = ranked(
        shop, "categories", where={"volume": 2, "categories": {"ne": "poetry"}}, items_each=50, **POET
    )
    assert {each["value"]: len(each["items"]) for each in found} == dict.fromkeys({*GENRES} - {"poetry"}, 15)
    assert ranked(shop, "categories", candidates=[]) == []


def test_values_keep_their_types_and_follow_the_catalogue(shop):
    assert sorted(each["value"] for each in ranked(shop, "volume")) == [0, 1, 2, 3]
    shop.stock({"new": {"attributes": {"volume": True}}, "newer": {"attributes": {"volume": "2025-01-31"}}})
    assert {repr(each["value"]): ids(each) for each in ranked(shop, "volume")}.items() >= {
        "True": ["new"],
        "'2025-01-31'": ["newer"],
    }.items()
    assert shop.post("segments", by="brand") == {
        "model_version": 1,
        "segments": [],
        "warnings": ["No item has the attribute 'brand'."],
    }


def test_they_follow_merges_and_erasure(shop):
    strangers = ranked(shop, "categories")
    shop.view("guest", "poetry-03-0", "poetry-05-0")
    shop.merge("guest", "ann")
    assert genres(ids(ranked(shop, "categories", user="ann")[0])) == {"poetry"}
    shop.erase("ann")
    assert [each["value"] for each in ranked(shop, "categories", user="ann")] == [
        each["value"] for each in strangers
    ]


def test_before_a_model_they_go_by_counts_and_interests(untrained):
    assert len(ranked(untrained, "author", n=200)) == 6 * 15 + 12
    untrained.send(
        {"user": f"u{n}", "item": f"travel-0{m}-0", "type": "view"} for n in range(3) for m in range(2)
    )
    assert ranked(untrained, "categories")[0]["value"] == "travel"
    assert "crime" in [each["value"] for each in ranked(untrained, "categories", n=2, interests=["crime"])]
