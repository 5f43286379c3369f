"""Ids that did one thing and left, as a crawler's do, weigh little beside people who stay or buy."""

import pytest

from app.events import recent
from app.events.service import EventRow
from models.data.profile import DAY, HOUR
from tests.app.support import wait_until
from tests.app.trending.support import THEN, crowd


@pytest.fixture(params=[{}, {"hours": 1_000}, "tally", "untrained"], ids=str)
def comes_to(request, client, trending, monkeypatch):
    """Checks the order of one kind of list."""

    def recommended():
        client.app.state.live.refresh()
        return [
            each["item"] for each in client.post("/v1/recommendations", json={}).json()["recommendations"]
        ]

    def comes_to(*items):
        if request.param == "untrained":
            wait_until(lambda: recommended() == list(items), 10)
        else:
            assert trending(**({"hours": 1_000} if request.param == "tally" else request.param)) == list(
                items
            )

    if request.param == "tally":
        monkeypatch.setattr(recent, "MOST_EVENTS", 5)
    return comes_to


def test_a_crawler_does_not_top_a_small_shop_whose_buyers_each_buy_once(store, comes_to):
    store(crowd("tea", 4, THEN - 9 * DAY, "Purchase"), crowd("pot", 2, THEN - 9 * DAY, "order"))
    store(crowd("cup", 1, THEN - 20 * DAY, "buy"))
    comes_to("tea", "pot", "cup")
    store(crowd("crawled", 40))
    comes_to("tea", "pot", "cup", "crawled")
    store([EventRow(f"fresh-{n}", "pot", "view", THEN) for n in range(40)])
    comes_to("tea", "pot", "cup", "crawled")


def test_a_site_of_single_views_is_ranked_by_them(store, comes_to):
    store(crowd("a", 3), crowd("b", 7), crowd("c", 1))
    comes_to("b", "a", "c")


def test_enough_passers_by_outweigh_a_few_people(store, comes_to):
    store(crowd("news", 200), crowd("note", 20), crowd("aside", 9), crowd("tea", 2, kind="purchase"))
    comes_to("news", "tea", "note", "aside")


def test_a_passer_by_who_does_something_else_becomes_a_person(client, admin, store, comes_to):
    admin.put("/v1/admin/event-types/shown", json={"meaning": "ignored"}).raise_for_status()
    store(crowd("a", 3), crowd("b", 1, kind="purchase"))
    store(crowd("a", 3, kind="shown"))
    comes_to("b", "a")
    store(crowd("a", 2, THEN - HOUR, "cart"))
    comes_to("a", "b")


def test_what_a_person_did_outside_the_types_and_the_period_shows_that_they_stay(store, trending):
    store(
        crowd("crawled", 40),
        crowd("a", 2),
        [EventRow(f"a-{n}", "z", "cart", THEN - 99 * DAY) for n in (0, 1)],
    )
    assert trending(types=["view"], hours=1) == trending(types=["view"]) == ["a", "crawled"]


def test_before_the_first_model_a_crawler_does_not_outweigh_ratings(client, admin, store):
    admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1}).raise_for_status()
    rating = {"user": "ann", "item": "rated", "rating": 5}
    client.post("/v1/ratings", json={"ratings": [rating]}).raise_for_status()
    store(crowd("crawled", 40))

    def scores():
        found = client.post("/v1/recommendations", json={}).json()["recommendations"]
        return {each["item"]: round(each["score"], 2) for each in found}

    assert wait_until(lambda: (found := scores())["crawled"] and found, 10) == {"rated": 1, "crawled": 0.8}
