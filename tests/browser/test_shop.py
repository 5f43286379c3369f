"""The demo's shop, with its own placements on invented films."""

import re
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from app.cli import demo_shop
from app.core.database import Database
from tests.app.support import ITEMS, wait_until
from tests.browser.lists import define, definition, figures
from tests.browser.support import address, assert_accessible, button, database_url, events


@pytest.fixture
def shop(serve, tmp_path, monkeypatch):
    """As an earlier release left it, with one placement edited, and then opened again."""
    api = serve(demo=True, trained=True)
    films = [{"item": item, "title": f"Film {item}", "categories": ["Drama"]} for item in ITEMS]
    api.post("/v1/items", json={"items": films}).raise_for_status()
    api.put("/v1/admin/event-types/purchase", json={"public": True})
    define(api, public=True)
    for n in (12, 2):
        define(api, "trending", public=True, kind="trending", n=n)
    monkeypatch.setattr(demo_shop, "_SERIES", {"Saga": ("i3", "i2", "i1")})
    for name, fields in demo_shop._PLACEMENTS.items():  # there are few films
        monkeypatch.setitem(demo_shop._PLACEMENTS, name, fields | {"n": 3})
    with closing(Database(database_url(tmp_path))) as database:
        demo_shop.open_shop(database)
    wait_until(lambda: series_of(api, "i3"), 30)
    return api


def series_of(api, item):
    reply = api.post("/v1/placements/series", json={"item": item}).json()
    return [each["item"] for each in reply.get("items", ())]


def test_an_earlier_shop_gains_the_rows_which_follow_a_click(page, shop):
    assert (definition(shop)["rotation"], definition(shop, "trending")["n"]) == (0.7, 2)
    assert (series_of(shop, "i3"), series_of(shop, "i9")) == (["i2", "i1"], [])
    headings = page.get_by_role("heading", level=2)
    page.goto(f"{address(shop)}/shop")
    expect(page.get_by_text("You are new here")).to_be_visible()
    page.goto(f"{address(shop)}/shop?item=i3")
    expect(headings).to_have_text(["In the same series", "Goes well with it", "More like this"])
    page.get_by_role("link", name="Shop").click()
    expect(headings).to_contain_text(["For you", "Because you viewed Film i3", "in Drama", "Recently viewed"])
    assert_accessible(page, "h2")
    button(page, "New visitor").click()
    expect(page.get_by_text("You are new here")).to_be_visible()
    expect(page.get_by_role("list", name="Recently viewed")).to_have_count(0)


def test_the_demo_leads_from_onboarding_to_a_shop(page, shop):
    page.goto(address(shop))
    while not page.get_by_role("link", name="Enter the film shop").is_visible():
        count = page.evaluate("seen.filter(e => e.name === 'answer').length")
        page.get_by_role("button", name=re.compile("Skip the covers|Don't know it")).first.click()
        events(page, "answer", count + 1)
    page.get_by_role("link", name="Enter the film shop").click()
    first = page.get_by_role("list", name="For you").get_by_role("link").first
    name = first.inner_text()
    first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.get_by_role("list", name="More like this")).to_be_visible()
    expect(page.get_by_role("link", name=name, exact=True)).to_have_count(0)
    with page.expect_request("**/v1/pages"):
        button(page, "Pretend to buy it").click()
    expect(page.locator("main > [role=status]")).to_contain_text("recorded")
    assert_accessible(page, "h1")
    counts = [(kind, own["count"]) for each in figures(shop) for kind, own in each["events"].items()]
    assert {kind: count for kind, count in counts if count} == {"click": 1, "view": 1, "purchase": 1}

    page.evaluate("foretaste.signOut()")
    page.goto(f"{address(shop)}/shop")
    expect(page.locator("main > [role=status]")).to_contain_text("Your visit has ended")
    page.reload()
    expect(page.get_by_text("You are new here")).to_be_visible()


def test_the_shops_routes_open_nothing_but_a_new_visit_and_a_films_heading(shop):
    with httpx.Client(base_url=address(shop), trust_env=False) as browser:
        assert set(browser.get("/v1/demo/films/i3").json()) == {
            "item",
            "title",
            "subtitle",
            "categories",
            "series",
        }
        assert browser.get("/v1/items/i3").status_code == 401
        linked = shop.post("/v1/questionnaires", json={"user": "u1"}).json()["id"]
        replies = [browser.post("/v1/demo/visits", params={"questionnaire": each}) for each in (linked, "u1")]
        assert [each.status_code for each in replies] == [409, 404]


def test_only_the_demo_has_a_shop(api):
    assert api.get("/shop").status_code == 404
    assert "shop" not in api.get("/").text
