"""Placements whose rows are about something, and rotation, in the form and its preview."""

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.lists import define, definition
from tests.browser.support import assert_accessible, button, sign_in

BRAND = "<b>Uji</b>"


@pytest.fixture
def shop(serve):
    api = serve(trained=True)
    items = [{"item": item, "title": f"Tea {item}", "attributes": {"brand": BRAND}} for item in ITEMS]
    api.post("/v1/items", json={"items": items}).raise_for_status()
    api.post(
        "/v1/events", json={"events": [{"user": "ada", "item": "i0", "type": "view"}]}
    ).raise_for_status()
    return api


def preview(page):
    return page.locator("section:has(> h2:text-is('Preview'))")


def test_each_kind_has_its_own_settings_and_heading(page, shop):
    stored = define(shop)
    sign_in(page, shop, "placements/home")
    shows, customer = page.get_by_label("Shows"), page.get_by_label("Customer number")
    own = page.locator(
        ":is([data-field=by], [data-field=relation], [data-field=hours], [data-field=types]):visible > label"
    )
    for kind, label, why, heading in (
        ("recent", "Events that count", "has viewed nothing.", "Recently viewed"),
        ("because", "Relation", "has liked or viewed nothing.", "Because you viewed Tea i0"),
    ):
        customer.fill("")
        shows.select_option(kind)
        expect(own).to_have_text([label])
        expect(preview(page)).to_contain_text(f"A new visitor {why}")
        customer.fill("ada")
        expect(preview(page).locator("h3")).to_have_text(heading)

    shows.select_option("segment")
    button(page, "Save").click()
    expect(page.get_by_label("Top picks by")).to_be_focused()
    page.get_by_label("Top picks by").fill("brand")
    page.keyboard.press("Enter")
    expect(preview(page).locator("h3")).to_have_text(f"Top picks: {BRAND}")
    assert_accessible(page, ".lines")
    button(page, "Save").click()
    expect(page.get_by_text("This row brings its own heading")).to_be_visible()
    assert definition(shop) == stored | {"kind": "segment", "by": "brand", "revision": stored["revision"] + 1}


def test_a_variant_is_told_what_it_lacks_and_keeps_its_own_settings(page, shop):
    own = {"name": "b", "share": 0.5, "kind": "segment", "by": "brand", "rotation": 0.25}
    stored = define(shop, rotation=0.7, variants=[{"name": "a", "share": 0.5}, own])
    sign_in(page, shop, "placements/home")
    by = page.locator(".variant").get_by_label("Top picks by", exact=True)
    by.fill("")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Variant “b” › Top picks by: Pick")
    by.fill("brand")
    button(page, "Save").click()
    expect(page.get_by_role("status")).to_contain_text("saved")
    assert definition(shop) == stored


def test_the_preview_rotates_by_what_the_placement_has_shown(page, shop):
    define(shop, n=3, rotation=1)

    def titles():
        return [each["title"] for each in shop.post("/v1/placements/home", json=asked).json()["items"]]

    asked = {"user": "ada"}
    first = titles()
    sign_in(page, shop, "placements/home")
    page.get_by_label("Customer number").fill("ada")
    expect(preview(page)).to_contain_text("A preview never counts as shown.")
    assert first != preview(page).locator("li strong").all_inner_texts() == titles()
