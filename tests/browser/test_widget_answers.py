"""A visitor changes their mind: undoing, changing a rating and starting over."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.support import (
    address,
    answer,
    assert_accessible,
    button,
    events,
    find,
    open_questions,
    question,
    stored,
)

PHONE = {"width": 390, "height": 660}


def lose(page, lost="request"):
    """Until `page.unroute_all()`, no change gets through, or none is confirmed."""

    def fail(route):
        if lost == "reply":
            route.fetch()
        route.abort()

    page.route("**/answers", fail)
    page.route("**/answers/*", fail)


def fail_to(page, name):
    count = page.evaluate("seen.filter(e => e.name === 'error').length")
    button(page, name).click()
    events(page, "error", count + 1)


@pytest.mark.parametrize(("lost", "reloads"), [("request", False), ("reply", False), ("request", True)])
def test_undo_takes_back_the_unsent_answer_and_no_other(page, api, lost, reloads):
    open_questions(page, address(api))
    first = question(page)
    answer(page, "4 of 5 stars")
    second = question(page)
    lose(page, lost)
    fail_to(page, "2 of 5 stars")
    if reloads:
        page.reload()
        events(page, "error")
    shown = page.locator(".last").inner_text()
    fail_to(page, "Undo")
    could_undo_more = button(page, "Undo").is_visible()
    page.unroute_all()
    answer(page, "Try again")
    expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
    assert stored(api, page) == [(first, 4)]
    assert (question(page), shown, could_undo_more) == (second, f"{second}: 2 of 5 stars", False)


def test_a_first_answer_can_be_undone_while_it_is_unsent(page, api):
    open_questions(page, address(api))
    lose(page)
    fail_to(page, "2 of 5 stars")
    fail_to(page, "Undo")
    expect(page.get_by_role("alert")).to_contain_text("Your undo is kept.")
    page.unroute_all()
    answer(page, "Try again")
    assert stored(api, page) == []


def test_starting_over_stands_apart_from_undo_and_asks_first(page, api):
    open_questions(page, address(api))
    first = question(page)
    answer(page, "4 of 5 stars")
    undo, restart = (button(page, name).bounding_box() for name in ("Undo", "Start over"))
    assert restart["y"] >= undo["y"] + undo["height"]
    for refusal in ("Enter", "Escape"):
        button(page, "Start over").click()
        expect(button(page, "Keep my answers")).to_be_focused()
        assert_accessible(page)
        page.keyboard.press(refusal)
        expect(button(page, "Start over")).to_be_focused()
    button(page, "Start over").dblclick()
    page.reload()
    assert stored(api, page) == [(first, 4)]


def test_a_phone_shows_the_rating_after_a_long_title(page, api):
    items = [{"item": item, "title": "The Long Way Round the Salt Marshes " * 5} for item in ITEMS]
    api.post("/v1/items", json={"items": items}).raise_for_status()
    page.set_viewport_size(PHONE)
    open_questions(page, address(api))
    answer(page, "4 of 5 stars")
    last = page.locator(".last")
    assert last.evaluate("e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight")
    expect(last).to_contain_text(re.compile("….*Marshes: 4 of 5 stars"))


def test_undo_on_the_last_screen_brings_the_question_into_view(page, open_api, embed):
    page.set_viewport_size(PHONE)
    embed(open_api, 'max-questions="2"')
    page.evaluate("document.body.style.paddingBottom = '200vh'")
    answer(page, "2 of 5 stars")  # so that Undo stays on the screen, and could keep the focus
    answer(page, "4 of 5 stars")
    expect(page.locator(".list li")).to_have_count(10)
    answer(page, "Undo")
    expect(page.locator(".list li")).to_have_count(7)
    expect(page.locator(".ask:visible")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#title")).to_be_focused()


@pytest.mark.parametrize(("most", "back"), [(5, "Back to the questions"), (2, "Back to your list")])
def test_a_visitor_finds_a_rating_and_changes_it(page, open_api, embed, most, back):
    embed(open_api, f'max-questions="{most}"')
    first = question(page)
    open_api.put(f"/v1/items/{first}", json={"title": "Green tea"}).raise_for_status()
    answer(page, "2 of 5 stars")
    second = question(page)
    answer(page, "5 of 5 stars")
    expect(find(page, "green")).to_contain_text("Your rating: 2 of 5 stars")
    find(page, "green").click()
    expect(page.locator("#prompt")).to_contain_text("Your rating: 2 of 5 stars")
    expect(page.locator("[aria-current]")).to_have_accessible_name("2 of 5 stars")
    assert_accessible(page, within="foretaste-questionnaire")
    button(page, back).click()
    find(page, "green").click()
    answer(page, "4 of 5 stars")
    assert dict(stored(open_api, page)) == {first: 4, second: 5}
    expect(page.locator("[aria-current]:visible")).to_have_count(0)

    page.reload()
    expect(find(page, "green")).to_contain_text("Your rating: 4 of 5 stars")
    answer(page, "Undo")
    assert dict(stored(open_api, page)) == {first: 2, second: 5}
    expect(page.locator(".results button")).to_contain_text("Your rating: 2 of 5 stars")
    assert {key: events(page, "answer")[0][key] for key in ("rating", "undo")} == {"rating": 2, "undo": False}


@pytest.mark.parametrize(
    ("scale", "name"), [((0, 1, 1), "Like it"), ((0, 10, 1), "7 of 10"), ((0, 100, 1), "Rate")]
)
def test_every_control_shows_the_rating_given(page, serve, scale, name):
    api = serve(scale=scale, public_questionnaires=True)
    open_questions(page, address(api))
    first = question(page)
    if name == "Rate":
        page.get_by_role("slider").fill("83")
    answer(page, name)
    find(page, first).click()
    if name == "Rate":
        expect(page.get_by_role("slider")).to_have_value("83")
    else:
        expect(page.locator("[aria-current]")).to_have_accessible_name(name)
