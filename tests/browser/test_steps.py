"""Interests and screens of covers on the page at `/`, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.support import address, answer, assert_accessible, button, events, find, question, sign_in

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
    assert (covers(page), picked(shop, page)) == (first, [])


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
