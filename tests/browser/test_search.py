"""<foretaste-search>, and the console's screen for search."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.support import wait_until
from tests.browser.lists import define, definition, figures, host, token_of
from tests.browser.support import address, assert_accessible, button, events, hold, sign_in, until

BOOKS = {
    "salt": "The Salt Road",
    "marsh": "Salt Marsh Birds",
    "lantern": "A Lantern for the Ferryman",
    "markup": "<img src=x onerror=alert(1)> Salt",
}


@pytest.fixture
def shop(serve, site):
    api = serve(cors_origins=site)
    books = [
        {"item": item, "title": title, "url": f"/left.html?book={item}", "attributes": {"price": 9.5}}
        for item, title in BOOKS.items()
    ]
    api.post("/v1/items", json={"items": books}).raise_for_status()
    define(api, "find", kind="search", public=True, attributes=["price"])
    return api


@pytest.fixture
def box(page, site, tmp_path, shop):
    def box(attributes="", token=None):
        token = token_of(shop) if token is None else token
        tag = f'<foretaste-search placement="find" token="{token}" {attributes}></foretaste-search>'
        host(page, site, tmp_path, shop, f'<script src="{address(shop)}/embed/v1.js" async></script>{tag}')
        return page.get_by_role("combobox", name="Search")

    return box


def test_a_misspelt_book_is_found_and_opened_by_keyboard_alone(page, shop, box):
    expect(field := box('currency="EUR"')).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.type("lantren for the feryman")
    expect(page.get_by_role("option")).to_have_text([re.compile("A Lantern for the Ferryman.*€9.50")])
    expect(page.get_by_role("status")).to_have_text(
        "Showing results for “lantern for the ferryman”. Matches: 1"
    )
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option", selected=True)).to_have_id(field.get_attribute("aria-activedescendant"))
    assert_accessible(page)
    page.keyboard.press("Enter")
    page.wait_for_url("**/left.html?book=lantern")
    wait_until(lambda: figures(shop, "find")[0]["events"]["click"]["count"] == 1, 30)
    sign_in(page, shop, "placements/find")
    expect(page.get_by_role("row", name=re.compile(r"^click 1\b")).first).to_be_visible()


def test_a_reply_that_comes_late_is_ignored(page, box):
    field, held = box(), hold(page, "**/placements/find")
    for count, text in enumerate(("salt", "lantern"), 1):
        field.fill(text)
        until(page, lambda count=count: len(held) == count)
    held[1].continue_()
    expect(page.get_by_role("option")).to_have_count(1)
    with page.expect_request_finished():
        held[0].continue_()
    field.fill("marsh")
    until(page, lambda: len(held) == 3)
    expect(page.get_by_role("option")).to_have_text([re.compile("Lantern")])
    page.keyboard.press("Escape")
    with page.expect_request_finished():
        held[2].continue_()
    assert [each["query"] for each in events(page, "list")] == ["lantern"]
    expect(field).to_have_attribute("aria-expanded", "false")


def test_it_says_what_it_did_not_find_and_keeps_text_as_text(page, box):
    field, note = box('n="2" link="left.html?id={item}"'), page.locator(".note")
    field.fill("<b>xylophone</b>")
    expect(note).to_have_text("Nothing matches “<b>xylophone</b>”.")
    assert_accessible(page)
    field.fill("lantern xylophone")
    expect(note).to_have_text("Nothing has all of “lantern xylophone”. These come closest.")
    field.fill("salt")
    expect(page.get_by_role("option").last).to_have_text("Show more")
    for key in ("ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("option", selected=True)).to_have_attribute("href", re.compile(r"\?id="))
    expect(page.get_by_role("option")).to_have_count(3)
    expect(page.get_by_role("option", name="<img src=x onerror=alert(1)> Salt")).to_be_visible()
    page.route("**/placements/find", lambda route: route.abort())
    field.fill("road")
    expect(note).to_have_text("The search did not work. Try again in a moment.")
    assert page.evaluate("violations") == []


def test_with_an_action_enter_leads_to_the_sites_own_page_for_a_holdout_too(page, shop, box):
    box('n="1" action="left.html?q={query}"').fill("salt")
    expect(page.get_by_role("option", name="See all 3 results")).to_have_attribute(
        "href", re.compile(r"\?q=salt$")
    )
    define(shop, "find", kind="none", public=True, goal="purchase")
    box('action="left.html?q={query}"').fill("salt & #1")
    events(page, "list")
    expect(page.locator(".popup")).to_be_hidden()
    page.keyboard.press("Enter")
    page.wait_for_url("**/left.html?q=salt%20%26%20%231")


def test_it_waits_for_its_token_and_forgets_all_at_a_sign_out(page, shop, box):
    (field := box(token="")).fill("salt")
    page.locator("foretaste-search").evaluate(
        "(tag, token) => tag.setAttribute('token', token)", token_of(shop)
    )
    expect(page.get_by_role("option")).to_have_count(3)
    page.evaluate("foretaste.signOut()")
    expect(field).to_have_value("")
    expect(page.get_by_role("option")).to_have_count(0)


def test_an_owner_mends_a_missed_search_with_a_synonym(page, shop):
    shop.post("/v1/search", json={"query": "<q>torch", "user": "ada"})
    sign_in(page, shop, "search")
    button(page, "Try “<q>torch”").click()
    expect(page.get_by_text("Nothing matches “<q>torch”.")).to_be_visible()
    button(page, "Add synonym “<q>torch”").click()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Line 1 has only “<q>torch”.")
    lines = page.get_by_label("One group on each line")
    lines.fill("\n<q>torch;lantern\n1,5 l\t?!")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Line 3: ")
    lines.fill("\n<q>torch;lantern\n1,5 l\tlarge")
    button(page, "Save").click()
    expect(page.get_by_text("1 result for “<q>torch”.")).to_be_visible()
    assert shop.get("/v1/admin/synonyms").json()["synonyms"] == [["<q>torch", "lantern"], ["1,5 l", "large"]]
    assert_accessible(page, ".lines")
    assert len(shop.get("/v1/admin/missed-searches").json()["queries"]) == 1


def test_a_query_is_tried_as_a_made_up_visitor(page, serve):
    api = serve(trained=True)
    items = [{"item": f"i{n}", "title": f"Lamp {n}" if n > 1 else f"Chair {n}"} for n in range(20)]
    api.post("/v1/items", json={"items": items})
    sign_in(page, api, "search")
    page.get_by_label("Query", exact=True).fill("lamp")
    page.get_by_text("As a made-up visitor").click()
    page.get_by_label("Has viewed").fill("chair 1")
    page.get_by_role("option", name="Chair 1").click()
    plain, personal = (
        [
            each["title"]
            for each in api.post("/v1/search", json={"query": "lamp", "events": own}).json()["items"]
        ]
        for own in ([], [{"item": "i1"}])
    )
    assert plain != personal
    expect(page.locator(".lines strong")).to_have_text(personal)


def test_a_placement_of_search_is_made_in_the_form(page, shop):
    sign_in(page, shop, "placements/find")
    expect(page.locator("pre.tag")).to_contain_text('<foretaste-search placement="find"')
    page.get_by_label("Query", exact=True).fill("slat")
    expect(page.get_by_text("3 results for “salt”.")).to_be_visible()
    button(page, "Add a weight").click()
    page.get_by_label("Field or attribute").fill("title")
    page.get_by_label("Weight, 0 to 10").fill("0")
    expect(page.get_by_text("Nothing matches “slat”.")).to_be_visible()
    button(page, "Save").click()
    until(page, lambda: definition(shop, "find").get("weights") == {"title": 0})
