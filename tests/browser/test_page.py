"""The page at `/`, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.support import (
    address,
    answer,
    assert_accessible,
    button,
    events,
    open_questions,
    question,
    stored,
)


def test_answers_outlast_a_reload_and_can_be_undone(page, api):
    open_questions(page, address(api))
    first = question(page)
    answer(page, "4 of 5 stars")
    second = question(page)
    answer(page, "Don't know it")
    third = question(page)
    page.reload()
    assert question(page) == third
    assert stored(api, page) == [(first, 4), (second, None)]
    answer(page, "Undo")
    assert question(page) == second
    assert stored(api, page) == [(first, 4)]
    button(page, "Start over").click()
    button(page, "Yes, start over").click()
    events(page, "start", 2)
    assert stored(api, page) == []


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (320, "dark")])
def test_every_screen_is_accessible(page, api, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    api.put("/v1/items/tea", json={"title": "Green tea", "categories": ["Drinks"]}).raise_for_status()
    open_questions(page, address(api))
    answer(page, "5 of 5 stars")
    page.get_by_role("searchbox").fill("green")
    expect(page.locator(".results button").first).to_be_visible()
    assert_accessible(page)
    while button(page, "Don't know it").is_visible():
        answer(page, "Don't know it")
    expect(page.get_by_role("heading", name="Your list is ready")).to_be_focused()
    expect(page.locator(".list li")).to_have_count(10)
    assert_accessible(page)
    assert page.evaluate("violations") == []


def test_the_keyboard_alone_rates_and_searches(page, api):
    api.put("/v1/items/tea", json={"title": "Thé vert"}).raise_for_status()
    open_questions(page, address(api))
    first = question(page)
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    events(page, "answer")
    expect(page.get_by_role("status")).to_have_text(f"{first}: 3 of 5 stars. Next: {question(page)}")
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("the v")
    expect(page.locator(".results button")).to_have_count(1)
    for key in ("ArrowDown", "Enter", "Tab", "End", "Space"):
        page.keyboard.press(key)
    events(page, "answer", 2)
    assert stored(api, page) == [(first, 3), ("tea", 5)]
    expect(page.locator(".counter:visible")).to_have_text("Question 3 of at most 15")


@pytest.mark.parametrize("recovery", ["retry", "reload"])
@pytest.mark.parametrize("lost", ["request", "reply"])
def test_a_network_failure_loses_no_answer(page, api, lost, recovery):
    def fail(route):
        if lost == "reply":
            route.fetch()
        route.abort()

    open_questions(page, address(api))
    first = question(page)
    page.route("**/answers", fail, times=1)
    button(page, "2 of 5 stars").click()
    expect(page.get_by_role("alert")).to_contain_text("Your answer is kept.")
    expect(button(page, "Try again")).to_be_focused()
    if recovery == "retry":
        page.keyboard.press("Enter")
    else:
        page.reload()
    events(page, "answer")
    expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
    assert stored(api, page) == [(first, 2)]


def test_a_slow_reply_dims_the_question_and_takes_no_second_answer(page, api):
    open_questions(page, address(api))
    first = question(page)
    held = []
    page.route("**/answers", lambda route: held.append(route))
    button(page, "2 of 5 stars").click()
    expect(page.locator(".ask:visible")).to_have_css("opacity", "0.5")
    button(page, "Don't know it").click()
    [route] = held
    route.continue_()
    expect(page.locator(".ask:visible")).to_have_css("opacity", "1")
    assert stored(api, page) == [(first, 2)]


def test_a_double_click_answers_one_question(page, api):
    open_questions(page, address(api))
    first = question(page)
    answer(page, "5 of 5 stars")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    second = question(page)
    answer(page, "1 of 5 stars")
    assert stored(api, page) == [(first, 5), (second, 1)]


def test_titles_stay_text_and_only_web_links_are_followed(page, api, site):
    title = '<img src=x onerror="window.ran = true"><b>' + "W" * 150
    link = f"{site}/item"
    items = [{"item": item, "title": title, "url": link, "image_url": f"{site}/none.png"} for item in ITEMS]
    api.post("/v1/items", json={"items": items}).raise_for_status()
    page.set_viewport_size({"width": 320, "height": 800})
    open_questions(page, address(api))
    assert question(page) == title
    expect(page.locator("#title a")).to_have_attribute("href", link)
    expect(page.locator(".list li a").first).to_have_text(title)
    expect(page.locator(".frame :is(img, b)")).to_have_count(0)  # a missing image leaves the drawn cover
    assert page.evaluate("[window.ran ?? null, document.documentElement.scrollWidth]") == [None, 320]

    # The widget does not rely on the server to have refused such an address.
    def with_script_links(route):
        reply = route.fetch()
        route.fulfill(response=reply, body=reply.text().replace(link, "javascript:window.ran=true"))

    page.route("**/v1/questionnaires/**", with_script_links)
    page.reload()
    expect(page.locator(".list li").first).to_be_visible()
    expect(page.locator(".frame a")).to_have_count(0)


def test_the_page_stays_on_its_server_and_refuses_inline_code(page, api):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    open_questions(page, address(api))
    answer(page, "5 of 5 stars")
    assert [url for url in requested if not url.startswith(f"{address(api)}/")] == []
    assert page.evaluate("violations") == []
    page.evaluate("document.body.setAttribute('style', 'display: none')")
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    expect(page.locator("body")).to_be_visible()


@pytest.mark.parametrize(
    ("scale", "name", "rating"),
    [
        ((0.5, 5, 0.5), "3.5 of 5 stars", 3.5),
        ((1, 5, 0.5), "1 of 5 stars", 1),
        ((0, 1, 1), "Not for me", 0),
        ((-1, 1, 2), "Like it", 1),
        ((0, 10, 1), "0 of 10", 0),
        ((0, 100, None), "Rate", 51),
        ((-10, 10, 0.5), "Rate", 0.5),
    ],
)
def test_the_control_fits_the_scale(page, serve, scale, name, rating):
    api = serve(scale=scale, public_questionnaires=True)
    page.set_viewport_size({"width": 360, "height": 800})
    open_questions(page, address(api))
    first = question(page)
    if name == "Rate":
        page.get_by_role("slider").press("ArrowRight")
    answer(page, name)
    assert stored(api, page) == [(first, rating)]
    assert_accessible(page)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({}, "FORETASTE_PUBLIC_QUESTIONNAIRES=true"),
        ({"scale": None, "public_questionnaires": True}, "foretaste import ratings"),
    ],
)
def test_a_server_that_cannot_ask_says_how_to_get_going(page, serve, options, advice):
    page.goto(address(serve(**options)))
    expect(page.locator(".notice")).to_contain_text(advice)
    assert_accessible(page)
