"""The pages under a path prefix, behind nginx as the docs set it up."""

import pytest
from playwright.sync_api import expect

from tests.app.nginx import documented_location, nginx
from tests.app.support import ADMIN_KEY
from tests.browser.support import address, answer, button, open_questions, stored, visit


@pytest.fixture
def base(api, page):
    """Fails its test if a page asks for anything outside the prefix."""
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with nginx(documented_location(address(api))) as origin:
        yield f"{origin}/foretaste/"
    assert [url for url in asked if not url.startswith((f"{origin}/foretaste/", "data:"))] == []


def test_the_reference_tries_its_requests_under_the_prefix(page, base):
    page.goto(f"{base}docs/")
    page.get_by_text("Is the process alive?").click()
    button(page, "Try it out").click()
    with page.expect_response("**/healthz") as reply:
        button(page, "Execute").click()
    assert (reply.value.url, reply.value.status) == (f"{base}healthz", 200)


def test_the_page_stores_an_answer(page, base, api):
    open_questions(page, base)
    answer(page, "4 of 5 stars")
    assert [rating for _, rating in stored(api, page)] == [4]


def test_the_console_opens_with_a_trailing_slash(page, base):
    page.goto(f"{base}admin/#items")
    page.get_by_label("Your key").fill(ADMIN_KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Items")
    visit(page, "Models")
