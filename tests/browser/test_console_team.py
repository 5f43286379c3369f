"""The console for a team: what each role is offered, keys, the log of changes, and the checks."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.lists import define, definition
from tests.browser.support import address, assert_accessible, button, confirm, sign_in, visit

MARKUP = "<img src=x onerror=alert(1)>"
HALVES = [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5, "n": 5}]
BOOST = [{"where": {"brand": "Uji"}, "factor": 2}]
OWNERS_SCREENS = ["upload", "feeds", "users", "keys"]
SCREENS = [
    "Overview",
    "Items",
    "Events",
    "Placements",
    "Search",
    "Models",
    "What it learned",
    "Onboarding",
    "Changes",
]
# The buttons and fields that a role may be shown, but for those of a placement's form.
FOR_VIEWERS = (
    "Check again|Search items|Only hidden items|List the group of .*|Show more|Show all .*|Type|Period|"
    "Queries that found|Version|Changes to|Exact name|Event|Compare by|Comparison"
)
FOR_MARKETERS = (
    f"{FOR_VIEWERS}|Query|Through|Count by|Has viewed|Is interested in|Add a trait|One group on each line|"
    "Save|Put back .*|Roll out .*|Item on the page|A made-up visitor's items|Variant|Copy the tag"
)
CONTROLS = """() => [...document.querySelectorAll("main :is(button, input, select, textarea)")]
  .filter((each) => each.checkVisibility() && !each.closest("form[novalidate]"))
  .map((each) => each.ariaLabel ?? (each.labels[0] ?? each).textContent)"""


def key_of(api, role, name="Mia"):
    return api.post("/v1/admin/keys", json={"name": name, "role": role}).raise_for_status().json()


def stock(api):
    items = [
        {
            "item": item,
            "title": f"Tea {n}",
            "group": f"g{n // 2}",
            "attributes": {"brand": ["Uji", "Roma"][n % 2]},
        }
        for n, item in enumerate([*ITEMS, "extra"])
    ]
    api.post("/v1/items", json={"items": items}).raise_for_status()


@pytest.mark.parametrize("role", ["marketer", "viewer"])
def test_a_role_is_offered_only_what_it_may_do(page, serve, role):
    allowed = FOR_MARKETERS if role == "marketer" else FOR_VIEWERS
    api = serve(trained=True)
    stock(api)
    api.post("/v1/events", json={"events": [{"user": "ann", "item": "i0", "type": "purchase"}]})
    define(api, boost=BOOST)
    define(api, boost=BOOST, pin=[{"item": "i3", "position": 1}], variants=HALVES)
    define(api, "again", kind="buy-again")
    api.put("/v1/admin/synonyms", json={"synonyms": [["tea", MARKUP]]}).raise_for_status()
    api.post("/v1/admin/retrain", json={}).raise_for_status()
    refused, links = [], set()
    page.on("response", lambda reply: reply.status >= 400 and refused.append(reply.url))

    def look():
        expect(page.locator(".loading")).to_have_count(0)
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        assert [name for name in page.evaluate(CONTROLS) if not re.fullmatch(allowed, name)] == []
        links.update(page.locator("a[href^='#']").evaluate_all("all => all.map((each) => each.hash)"))
        expect(page.get_by_role("alert")).to_have_count(0)

    def go(hash):
        heading = page.get_by_role("heading", level=1).element_handle()
        page.goto(f"{address(api)}/admin{hash}")
        heading.wait_for_element_state("hidden")
        look()

    sign_in(page, api, key=key_of(api, role)["key"])
    expect(page.get_by_role("banner")).to_contain_text(f"Mia{role.title()}")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(SCREENS)
    expect(page.get_by_text("checks passed")).to_be_visible()
    for screen in SCREENS:
        visit(page, screen)
        look()
    for hash in ["#items/i0", *sorted((each for each in links if "/" in each), reverse=True)]:
        go(hash)
    assert [each for each in links if each[1:].split("/")[0] in OWNERS_SCREENS] == []
    assert ("#placements/+" in links) == (role == "marketer")

    go("#placements/home")
    if role == "viewer":
        expect(page.locator("form")).to_have_count(0)
        expect(page.get_by_text("“Tea 3” in position 1")).to_be_visible()
    else:
        expect(page.locator(".lines li").first).to_contain_text("Tea 3")
        go("#placements/again")
        page.get_by_label("A made-up visitor's items").fill("Tea 7")
        page.keyboard.press("Enter")
        expect(page.locator(".lines li")).to_contain_text(["Tea 7"])
        go("#search")
        page.get_by_label("Query", exact=True).fill("tea")
        expect(page.get_by_text("results for “tea”")).to_be_visible()
    for screen in OWNERS_SCREENS:
        go(f"#{screen}")
        expect(page.get_by_text("only for owners")).to_be_visible()
    assert refused == []


def test_a_key_is_shown_once_signs_in_and_is_removed(page, api):
    page.set_viewport_size({"width": 320, "height": 800})
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    sign_in(page, api, "keys")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Owner").check()
    page.get_by_label("Days until it expires").fill("30")
    page.keyboard.press("Enter")
    expect(button(page, "Copy the key")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("The key is copied.")
    key = page.evaluate("navigator.clipboard.readText()")
    assert_accessible(page, "tbody")
    [stored] = api.get("/v1/admin/keys").json()["keys"]
    assert (stored["name"], stored["role"], bool(stored["expires_at"])) == (MARKUP, "owner", True)

    button(page, "Sign out").click()
    page.get_by_label("Your key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("banner")).to_contain_text(MARKUP)
    button(page, f"Remove the key {MARKUP}").click()
    assert key not in page.content()
    expect(page.get_by_role("dialog")).to_contain_text("the key that you are signed in with")
    confirm(page, "Remove")
    expect(page.get_by_label("Your key")).to_be_focused()
    assert api.get("/v1/admin/keys").json()["keys"] == []

    other = key_of(api, "viewer")
    page.get_by_label("Your key").fill(other["key"])
    page.keyboard.press("Enter")
    visit(page, "Placements")
    api.delete(f"/v1/admin/keys/{other['id']}").raise_for_status()
    page.get_by_role("link", name="Items").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer accepts")
    expect(page.get_by_role("navigation")).to_be_hidden()


def test_a_marketers_change_is_in_the_log_and_is_put_back(page, api):
    stock(api)
    for number in range(20):
        define(api, "other", n=number + 1)
    define(api, boost=BOOST)
    sign_in(page, api, "placements/home", key_of(api, "marketer", MARKUP)["key"])
    page.get_by_label("Factor").fill("20")
    button(page, "Save").click()
    expect(page.get_by_role("status")).to_contain_text("saved")
    page.get_by_role("link", name="History of changes").click()
    entries = page.locator(".log > li")
    expect(entries).to_have_count(2)
    expect(entries.first).to_contain_text(f"{MARKUP} changed the placement home")
    expect(entries.first.locator("li")).to_have_text([re.compile("Boost.*× 20 for .*Before: × 2 for brand")])
    page.set_viewport_size({"width": 320, "height": 800})
    assert_accessible(page, ".log")

    put_back = entries.first.get_by_role("button", name="Put back")
    put_back.click()
    expect(page.get_by_role("dialog")).to_be_visible()
    define(api, boost=BOOST, variants=HALVES)  # someone else, meanwhile
    button(page, "Put back").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    confirm(page, "Cancel")
    put_back.click()
    expect(page.get_by_role("dialog")).to_contain_text("This ends the running comparison")
    confirm(page, "Put back and end it")
    expect(entries).to_have_count(4)
    assert (definition(api)["boost"], definition(api)["variants"]) == (BOOST, [])

    api.delete("/v1/admin/placements/home").raise_for_status()
    page.get_by_label("Exact name").fill("")
    expect(entries).to_have_count(20)
    define(api, "other", n=99)  # this moves every entry down by one
    button(page, "Show earlier changes").click()
    expect(entries).to_have_count(25)
    put_back.click()
    confirm(page, "Put back")
    assert definition(api)["boost"] == BOOST


def test_the_first_screen_says_what_is_wrong_once_and_the_gravest_first(page, api):
    stock(api)
    define(api, categories=["No such category"])
    asked = []
    page.on("request", lambda request: request.url.endswith("/checks") and asked.append(request))
    page.set_viewport_size({"width": 320, "height": 800})
    sign_in(page, api)
    findings = page.locator(".findings > li")
    trouble = findings.filter(has_text="Rules of placements")
    expect(trouble).to_contain_text(re.compile("Problem.*Such as:home.*What to do:"))
    badges = findings.locator(".badge").all_inner_texts()
    assert badges == sorted(badges)
    expect(findings.filter(has_text="No worker is running")).to_have_count(1)
    expect(findings.filter(has_text="No model is active").get_by_role("button")).to_have_text("Train a model")
    expect(page.get_by_text("There are no feeds.")).to_be_hidden()
    assert_accessible(page, ".findings")

    define(api)
    button(page, "Check again").click()
    expect(trouble).to_have_count(0)
    assert len(asked) == 2


def test_a_users_data_is_downloaded(page, api):
    sign_in(page, api, "users/u5")
    with page.expect_download() as download:
        button(page, "Download their data").click()
    assert download.value.suggested_filename == "user-u5.json"
    saved = json.loads(download.value.path().read_text())
    assert (saved["user"], len(saved["ratings"])) == ("u5", 12)
