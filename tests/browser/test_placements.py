"""The console's Placements screen, and the tag that it gives."""

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS, wait_until
from tests.browser.lists import define, figures, host, tag_of
from tests.browser.support import address, assert_accessible, button, confirm, events, sign_in

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def shop(serve, site):
    api = serve(cors_origins=site)
    items = [
        {
            "item": item,
            "title": f"{MARKUP} {n}",
            "url": f"{site}/left.html",
            "attributes": {"stock": n, "code": "007"},
        }
        for n, item in enumerate(ITEMS)
    ]
    api.post("/v1/items", json={"items": items}).raise_for_status()
    return api


def test_from_the_consoles_tag_through_a_click_to_the_report(page, shop, site, tmp_path):
    sign_in(page, shop, "placements")
    page.get_by_role("link", name="New placement").click()
    page.get_by_label("Name", exact=True).fill("home")
    button(page, "Add a condition").click()
    page.keyboard.type("stock")
    page.get_by_label("Comparison").select_option("is at least")
    page.get_by_label("Value", exact=True).fill("17")
    expect(page.locator(".lines li")).to_have_count(3)
    button(page, "Add a variant").click()
    page.keyboard.type("same")
    page.get_by_role("group", name="variant", exact=True).last.get_by_label("Shows").select_option("For you")
    button(page, "Save").click()
    confirm(page, "Save anyway")
    button(page, "Fill in a trial token").click()
    expect(page.locator(".tag")).to_contain_text("ftv_")
    console, tag = page.url, page.locator(".tag").inner_text()

    host(page, site, tmp_path, shop, tag)
    expect(page.get_by_role("link")).to_have_count(3)
    assert_accessible(page)
    assert page.evaluate("violations") == []
    page.get_by_role("link", name=f"{MARKUP} 18").click()
    expect(page).to_have_title("Elsewhere")
    wait_until(lambda: sum(each["events"]["click"]["count"] for each in figures(shop)) == 1)

    shop.post("/v1/events", json={"events": [{"user": "trial-visitor", "item": "i18", "type": "purchase"}]})
    page.set_viewport_size({"width": 320, "height": 800})
    page.goto(console)
    expect(page.locator(".attribution").get_by_role("row", name="click 1 Of visitors 100%")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("too early")
    expect(page.get_by_label("Event", exact=True)).to_have_value("click")
    expect(page.get_by_label("Variant", exact=True).and_(page.locator("select"))).to_have_value("current")
    assert_accessible(page, ".verdict")
    button(page, "Roll out “same”").click()
    expect(page.get_by_role("dialog")).to_contain_text("has not shown that this variant is better")
    confirm(page, "Roll out")
    expect(page.get_by_label("Comparison").first.locator("option")).to_have_count(2)
    assert [(each["name"], each["share"]) for each in figures(shop)] == [("default", 1)]


def test_the_element_takes_no_room_without_a_list(page, shop, site, tmp_path):
    define(shop, public=True, candidates=[])
    host(page, site, tmp_path, shop, tag_of(shop, 'heading="For you"'))
    shelf = page.locator("foretaste-recommendations")
    events(page, "list")
    assert shelf.bounding_box() is None
    define(shop, public=True, n=2, attributes=["stock"], pin=[{"item": "i5", "position": 1}])
    shelf.evaluate("""e => e.setAttribute("wording", '{"attribute.stock": "{value} left"}')""")
    expect(shelf.get_by_role("listitem").first).to_contain_text("5 left")
    shelf.evaluate("e => e.setAttribute('token', 'ftv_wrong')")
    assert events(page, "error")[0]["status"] == 401
    assert shelf.bounding_box() is None


def test_a_lost_click_is_sent_from_the_next_page_and_other_events_by_a_function(page, shop, site, tmp_path):
    define(shop, public=True, n=1)
    shop.put("/v1/admin/event-types/cart", json={"public": True})
    host(page, site, tmp_path, shop, tag_of(shop, 'link="javascript:alert({item})" buttons'))
    page.route("**/v1/events", lambda route: route.abort())
    page.get_by_role("button", name=MARKUP).press("Enter")
    item = events(page, "click")[0]["item"]["item"]
    events(page, "error")
    page.unroute("**/v1/events")
    page.reload()
    assert events(page, "list")[0]["items"][0]["item"] != item
    page.evaluate("item => foretaste.track({type: 'cart', item, value: 3})", item)
    refused = page.evaluate("item => foretaste.track({type: 'purchase', item}).catch(e => e.status)", item)
    found = figures(shop)[0]["events"]
    assert (refused, found["click"]["count"], found["cart"]["value"]) == (403, 1, 3)


def test_an_event_arrives_though_the_same_click_leaves_a_page_without_a_list(page, shop, site, tmp_path):
    token = shop.post("/v1/visitor-tokens", json={"user": "ada"}).json()["token"]
    host(page, site, tmp_path, shop, f'<script src="{address(shop)}/embed/v1.js" defer></script>')
    page.wait_for_load_state("networkidle")
    leave = "token => { foretaste.track({type: 'click', item: 'i1'}, {token}); location = 'left.html'; }"
    page.evaluate(leave, token)
    assert len(wait_until(lambda: shop.get("/v1/events?user=ada").json()["events"], 30)) == 1
