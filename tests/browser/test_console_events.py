"""The console of a shop that has events and no ratings."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.support import assert_accessible, button, confirm, figure, sign_in, visit, working

MARKUP = "<img src=x onerror=alert(1)>/?"
TEA = ["teapot", "sencha", "oolong", "strainer", "caddy", "matcha"]
COFFEE = ["grinder", "espresso", "filters", "mocha", "tamper", "decaf"]


def purchases(customers=200):
    """Each customer buys four things for tea or for coffee, over a month long ago."""
    rng = np.random.default_rng(0)
    return [
        (f"customer-{n}", item, f"2021-03-{1 + 25 * n // customers:02}T{9 + place:02}:{n % 60:02}:00Z")
        for n in range(customers)
        for place, item in enumerate(rng.choice(TEA if n % 2 else COFFEE, 4, replace=False))
    ]


def panel(page, title):
    return page.locator(f'section:has(> h2:text-is("{title}"))')


def send(api, rows):
    events = [dict(zip(("user", "item", "timestamp", "type"), row, strict=True)) for row in rows]
    api.post("/v1/events", json={"events": events}).raise_for_status()


def test_events_are_counted_given_a_meaning_and_shown_in_a_timeline(page, serve):
    api = serve(scale=None)
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, api, "events")
    expect(panel(page, "No events yet")).to_be_visible()

    send(api, [("ann", f"tea {n}", f"2021-03-{n + 1:02}T12:00:00Z", "constructor") for n in range(12)])
    send(api, [(user, "mug", "2021-03-20T12:00:00Z", MARKUP) for user in ("ann", "bob")])
    api.put("/v1/admin/event-types/constructor", json={"public": True}).raise_for_status()
    visit(page, "Overview")
    expect(figure(page, "Events")).to_have_text("14")
    expect(figure(page, "Ratings")).to_have_count(0)
    expect(button(page, "Train a model")).to_be_visible()

    visit(page, "Events")
    expect(panel(page, "By day")).to_contain_text("14 events in the 30 days to Mar 20, 2021")
    for name, total in [(MARKUP, 2), ("constructor", 12)]:
        page.get_by_label("Type", exact=True).select_option(label=name)
        page.get_by_label("Period").select_option("90")
        expect(panel(page, "By day")).to_contain_text(f"{total} events in the 90 days")
    send(api, [("cy", "mug", "2011-03-20T12:00:00Z", "constructor")])
    page.get_by_label("Period").select_option("30")
    button(page, "Earlier events").click()
    expect(panel(page, "By day")).to_contain_text("1 event in the 30 days to Mar 20, 2011")
    expect(panel(page, "Trending").locator("strong").first).to_have_text("mug")
    page.get_by_label(f"Meaning of {MARKUP}").select_option("dislike")
    expect(page.get_by_role("status")).to_contain_text(f"“{MARKUP}” now means dislike")
    page.get_by_label("Meaning of constructor").select_option("ignored")
    expect(page.get_by_role("status")).to_contain_text("now means ignored")
    stored = api.get("/v1/admin/event-types").json()["event_types"]
    assert [(each["meaning"], each["public"]) for each in stored] == [("dislike", False), ("ignored", True)]
    assert_accessible(page, ".chart")

    page.context.set_offline(True)
    page.get_by_label("Meaning of constructor").select_option("interest")
    expect(page.get_by_role("status")).to_contain_text("did not answer")
    expect(page.get_by_label("Meaning of constructor")).to_have_value("ignored")
    page.context.set_offline(False)

    visit(page, "Users")
    page.get_by_label("User id").fill("ann")
    page.keyboard.press("Enter")
    expect(page.locator(".timeline .badge").first).to_have_text(MARKUP)
    button(page, "Show earlier events").click()
    expect(page.locator(".timeline strong")).to_have_text(["mug", *(f"tea {n}" for n in range(11, -1, -1))])
    expect(panel(page, "Would they like it?")).to_have_count(0)
    assert_accessible(page, ".timeline")
    button(page, "Erase this user").click()
    expect(page.get_by_role("dialog")).to_contain_text("13 events")
    confirm(page, "Erase")
    assert api.get("/v1/users/ann").json()["events"] == []
    assert page.evaluate("violations") == []


def test_a_version_of_events_alone_shows_its_worths_and_both_baselines(page, serve, tmp_path):
    api = serve(scale=None)
    send(api, [(*row, "view" if n % 4 else "purchase") for n, row in enumerate(purchases(600))])
    sign_in(page, api, "models")
    expect(page.get_by_label("Kind of model")).to_have_count(0)
    with working(tmp_path):
        button(page, "Start training").click()
        page.get_by_role("link", name="Version 1").first.click(timeout=180_000)
    [version] = api.get("/v1/admin/models").json()["models"]
    expect(page.get_by_role("heading", level=2)).to_have_text(
        ["What each event is worth", "Is it doing any good?"]
    )
    names = [
        f"{who}_{what}"
        for what in ("ndcg", "hit_rate")
        for who in ("next", "recent_popularity", "own_history")
    ]
    # The whole shop fits on one screen of covers, so nothing is left to list after picks.
    metrics, kinds = version["metrics"], ("one_view", "similar", "several_views")
    lists = [metrics["lists"][kind][name] for kind in kinds for name in ("ndcg", "popular_ndcg")]
    expected = [f"{each:.3f}" for each in (*lists, *(metrics[name] for name in names))]
    expect(panel(page, "Is it doing any good?").locator("strong")).to_have_text(expected)
    assert_accessible(page, ".comparison")

    visit(page, "Events")
    worths = [f"{each['worth']:.2f}" for each in version["event_types"]]
    expect(page.locator('td[data-heading="Worth"]')).to_have_text(worths)
