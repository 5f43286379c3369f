"""Groups, series and purchases in the console and on a page."""

from playwright.sync_api import expect

from tests.browser.lists import define, host, tag_of
from tests.browser.support import assert_accessible, button, sign_in, visit

MARKUP = "<img src=x onerror=alert(1)>&?"


def test_the_console_edits_groups_series_and_roles(page, serve):
    api = serve(scale=None)
    items = [
        {"item": "a", "title": "Hardback"},
        {"item": "b", "title": "Paperback", "group": MARKUP},
        {"item": "c"},
    ]
    api.post("/v1/items", json={"items": items}).raise_for_status()
    api.post("/v1/events", json={"events": [{"user": "ada", "item": "a", "type": "sale"}]}).raise_for_status()
    sign_in(page, api, "items")
    button(page, "Edit Hardback").click()
    for label, text in (("Group", MARKUP), ("Series", "Dune"), ("Volume", "two")):
        page.get_by_label(label, exact=True).fill(text)
    button(page, "Save").click()
    expect(page.get_by_label("Volume", exact=True)).to_be_focused()
    page.get_by_label("Volume", exact=True).fill("2,5")
    button(page, "Save").click()
    expect(page.locator('[data-item="a"]')).to_contain_text(f"Group {MARKUP} · Dune, volume 2.5")
    button(page, "List the group of Hardback").click()
    expect(page.locator("[data-item] strong")).to_have_text(["Hardback", "Paperback"])
    assert_accessible(page, ".line")
    button(page, "Edit Hardback").click()
    page.get_by_label("Volume", exact=True).fill("")
    button(page, "Save").click()
    expect(page.locator('[data-item="a"]')).to_contain_text("Dune, with no volume")
    button(page, "Show all items").click()
    expect(page.locator("[data-item]")).to_have_count(3)

    visit(page, "Events")
    page.get_by_label("Role of sale").select_option("purchase")
    expect(page.get_by_role("status")).to_contain_text("now has the role purchase")
    page.get_by_label("Meaning of sale").select_option("dislike")
    expect(page.get_by_role("status")).to_contain_text("now means dislike")
    assert api.get("/v1/admin/event-types").json()["event_types"][0]["role"] == "purchase"


def test_cards_word_their_reasons(page, serve, site, tmp_path):
    api = serve(cors_origins=site, scale=None)
    items = [{"item": f"v{n}", "title": f"Volume {n}", "series": "Dune", "volume": n} for n in (1, 2, 3)]
    api.post("/v1/items", json={"items": [*items, {"item": "coffee", "title": "Coffee"}]}).raise_for_status()
    bought = [*(("coffee", month) for month in range(1, 6)), ("v1", 6)]
    events = [
        {"user": "ada", "item": item, "type": "purchase", "timestamp": f"2021-0{month}-01T09:00:00Z"}
        for item, month in bought
    ]
    api.post("/v1/events", json={"events": events}).raise_for_status()
    for kind, attributes, reasons in (
        ("recommendations", "", ["Next in the series"]),
        (
            "buy-again",
            """wording='{"whyBoughtBefore": "Schon gekauft"}'""",
            ["Time to restock", "Schon gekauft"],
        ),
    ):
        define(api, kind=kind, public=True)
        host(page, site, tmp_path, api, tag_of(api, attributes))
        expect(page.locator(".reason")).to_have_text(reasons)
