"""Interests and screens of covers on the page at `/`, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.lists import host
from tests.browser.support import (
    address,
    answer,
    assert_accessible,
    button,
    events,
    find,
    question,
    sign_in,
    until,
)

MARKUP = "<b>Odd</b>"


@pytest.fixture
def shop(api):
    items = [{"item": item, "categories": [MARKUP if n % 2 else "Even"]} for n, item in enumerate(ITEMS)]
    items += [{"item": f"new{n}", "categories": ["Even"]} for n in range(30)]
    api.post("/v1/items", json={"items": [*items, {"item": "tea", "title": "Green tea"}]}).raise_for_status()
    return api


def state(api, page):
    return api.get(f"/v1/questionnaires/{events(page, 'start')[-1]['questionnaire']}").json()


def picked(api, page):
    return [each["item"] for each in state(api, page)["picks"] if each["picked"]]


def covers(page):
    expect(page.locator(".grid button")).to_have_count(12)
    return page.locator(".grid .name").all_inner_texts()


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (320, "dark")])
def test_interests_covers_and_ratings_lead_to_a_list(page, shop, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto(address(shop))
    button(page, MARKUP).click()
    assert_accessible(page)
    answer(page, "Continue")
    favourite = covers(page)[0]
    page.locator(".grid button").first.click()
    assert_accessible(page)
    answer(page, "Continue")
    assert favourite not in covers(page)
    answer(page, "None of these")
    answer(page, "Skip the covers")
    assert question(page) == favourite
    answer(page, "5 of 5 stars")
    while button(page, "Don't know it").is_visible():
        answer(page, "Don't know it")
    expect(page.get_by_role("heading", name="Your list is ready")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_be_visible()
    assert (state(shop, page)["interests"], picked(shop, page)) == ([MARKUP], [favourite])
    assert page.evaluate("violations") == []


def test_the_keyboard_alone_picks_and_a_screen_outlasts_a_reload_and_can_be_undone(page, shop):
    page.goto(address(shop))
    expect(button(page, "Even")).to_be_visible()
    answer(page, "Skip")
    first = covers(page)
    expect(page.get_by_role("heading", name="Tap the ones that you love")).to_be_focused()
    for key in ("Tab", "Tab", "Space"):
        page.keyboard.press(key)
    find(page, "green").click()
    answer(page, "Continue")
    assert picked(shop, page) == [first[1], "tea"]
    second = covers(page)
    page.reload()
    assert covers(page) == second
    answer(page, "Undo")
    expect(page.locator(".grid .name")).to_have_text([*first, "Green tea"])
    expect(page.locator(".grid [aria-pressed=true]")).to_have_text([first[1], "Green tea"])
    assert picked(shop, page) == []


def test_a_list_is_not_called_personal_when_nothing_was_liked(page, shop):
    page.goto(address(shop))
    answer(page, "Skip")
    answer(page, "Skip the covers")
    while button(page, "1 of 5 stars").is_visible():
        answer(page, "1 of 5 stars")
    expect(page.locator(".list li")).to_have_count(10)
    expect(page.locator(".list .hint")).to_contain_text("others")


def test_the_console_counts_the_steps(page, shop):
    page.goto(address(shop))
    answer(page, "Skip")
    sign_in(page, shop, "onboarding")
    page.get_by_text("Show the figures").first.click()
    expect(page.get_by_role("row", name="Screen 1")).to_have_text("Screen 11001")


def test_a_site_without_ratings_goes_from_covers_to_a_list(page, serve):
    api = serve(scale=None, public_questionnaires=True)
    bought = [{"user": "u", "item": f"tea {n}", "type": "purchase"} for n in range(60)]
    api.post("/v1/events", json={"events": bought}).raise_for_status()
    page.goto(address(api))
    for _ in range(3):
        covers(page)
        page.locator(".grid button").first.click()
        answer(page, "Continue")
    expect(page.locator(".view.done .list li")).to_have_count(10)
    expect(page.get_by_role("searchbox")).to_be_hidden()


def tap(page, *places):
    names = covers(page)
    for place in places:
        page.locator(".grid button").nth(place).click()
    return [names[place] for place in places]


def test_the_ratings_can_be_skipped_and_a_skip_keeps_the_ticks(page, shop):
    page.goto(address(shop))
    button(page, "Even").click()
    page.reload()
    expect(button(page, "Even")).to_have_attribute("aria-pressed", "true")
    answer(page, "Continue")
    chosen = tap(page, 0, 5)
    answer(page, "Skip the covers")
    assert picked(shop, page) == chosen
    first = question(page)
    answer(page, "Finish now")
    expect(page.get_by_role("heading", name="Your list is ready")).to_be_focused()
    answer(page, "Undo")
    assert question(page) == first
    answer(page, "Undo")
    expect(page.locator(".grid [aria-pressed=true]")).to_have_text(chosen)
    answer(page, "Undo")
    expect(button(page, "Even")).to_have_attribute("aria-pressed", "true")


def test_ticks_reach_the_account_though_the_sites_form_leaves_the_page(page, serve, site, tmp_path):
    api = serve(cors_origins=site)
    started = api.post("/v1/questionnaires", json={"steps": ["grid"]}).json()
    tag = '<foretaste-questionnaire questionnaire="{id}" token="{token}"></foretaste-questionnaire>'
    form = f'<form action="left.html">{tag.format(**started)}<button>Sign up</button></form>'
    host(page, site, tmp_path, api, f'<script src="{address(api)}/embed/v1.js" async></script>{form}')
    covers(page)
    # All at once, so that the later ticks still wait for the first one's reply.
    chosen = page.locator(".grid button").evaluate_all(
        """tiles => {
          for (const tile of tiles.slice(0, 3)) tile.click();
          document.forms[0].requestSubmit();
          return tiles.slice(0, 3).map((tile) => tile.textContent);
        }"""
    )
    expect(page).to_have_title("Elsewhere")
    api.put(f"/v1/questionnaires/{started['id']}/user", json={"user": "ada"}).raise_for_status()
    until(page, lambda: {each["item"] for each in api.get("/v1/users/ada").json()["picks"]} == set(chosen))


def test_a_tick_that_is_refused_takes_no_other_with_it(page, shop):
    page.goto(address(shop))
    answer(page, "Skip")
    page.route("**/answers", lambda route: route.abort())
    chosen = tap(page, 0, 1)
    find(page, "green").click()
    shop.put("/v1/items/tea", json={"hidden": True}).raise_for_status()
    button(page, "Continue").click()
    expect(button(page, "Try again")).to_be_focused()
    page.unroute_all()
    answer(page, "Try again")
    expect(page.get_by_role("alert")).to_contain_text("could not be saved")
    assert picked(shop, page) == chosen


def test_a_shop_with_only_purchases_has_an_end_that_outlasts_a_reload(page, serve, site, embed):
    api = serve(scale=None, cors_origins=site, public_questionnaires=True)
    bought = [{"user": "u", "item": f"tea {n}", "type": "purchase"} for n in range(30)]
    api.post("/v1/events", json={"events": bought}).raise_for_status()
    for attributes in ('steps="interests|grid|rating"', ""):
        embed(api, attributes)
        answer(page, "Skip the covers")
        page.reload()
        expect(page.locator(".view.done .list li")).to_have_count(10)
        events(page, "done")


def test_a_phone_shows_long_names_whole(page, api):
    name = "Organic single-origin loose-leaf green tea from Uji's hills, first flush, refill pack of {} g"
    items = [{"item": item, "title": name.format(50 * n)} for n, item in enumerate(ITEMS)]
    api.post("/v1/items", json={"items": items}).raise_for_status()
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(address(api))
    covers(page)
    expect(page.locator(".list h3")).to_have_count(7)
    is_cut = "names => names.filter(e => e.scrollHeight > e.clientHeight + 2 || e.offsetWidth < 140).length"
    assert page.locator(".grid .name, .list h3").evaluate_all(is_cut) == 0
    assert_accessible(page)
