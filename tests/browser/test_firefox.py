"""The widget's main flow in a stock Firefox."""

import json
import os
import shutil

import pytest

from tests.app.support import wait_until
from tests.browser import firefox
from tests.browser.support import RECORD_EVENTS, events, stored

ROOT = "document.querySelector('foretaste-questionnaire').shadowRoot"


@pytest.fixture
def page(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("This test needs `firefox-esr` or `firefox` on the PATH.")
    with firefox.running(program, tmp_path_factory.mktemp("firefox")) as tab:
        tab.add_init_script(RECORD_EVENTS)
        yield tab
    assert tab.thrown == []


def part(selector):
    return f"{ROOT}?.querySelector({json.dumps(selector)})"


def button(name):
    is_it = f"b => b.offsetParent && (b.ariaLabel ?? b.textContent) === {json.dumps(name)}"
    return f"[...{ROOT}.querySelectorAll('button')].find({is_it})"


def until(page, expression):
    return wait_until(lambda: page.evaluate(expression), seconds=30)


def question(page):
    return until(page, f"{part('#title')}?.textContent")


def answer(page, name):
    count = page.evaluate("seen.filter(e => e.name === 'answer').length")
    page.click(button(name))
    events(page, "answer", count + 1)


def pick(page, text):
    """Chooses the search's first result, and gives what it said."""
    page.click(part("input[type=search]"))
    page.type(text)
    shown = until(page, f"{part('.results button')}?.textContent")
    page.click(part(".results button"))
    return shown


def test_a_visitor_rates_undoes_changes_and_finishes(page, open_api, embed, site):
    open_api.put("/v1/items/tea", json={"title": "Thé vert"}).raise_for_status()
    embed(open_api, 'max-questions="3"')
    first = question(page)
    page.evaluate(f"{button('1 of 5 stars')}.focus()")
    page.type([firefox.END, firefox.LEFT, firefox.ENTER])
    events(page, "answer")
    second = question(page)
    answer(page, "Don't know it")
    answer(page, "Undo")
    page.goto(site)
    assert question(page) == second

    page.evaluate("document.body.style.cssText = 'display: flex; --foretaste-background: #111'")
    until(page, f"getComputedStyle({part('#title')}).color === 'rgb(244, 239, 233)'")
    assert page.evaluate(f"{part('.frame')}.offsetWidth") > 900

    assert "Your rating" not in pick(page, "vert")
    answer(page, "2 of 5 stars")
    answer(page, "Don't know it")
    events(page, "done")
    assert page.evaluate(f"{ROOT}.activeElement.textContent") == "Your list is ready"
    until(page, f"{ROOT}.querySelectorAll('.list li').length === 10")

    assert "Your rating: 2 of 5 stars" in pick(page, "vert")
    answer(page, "5 of 5 stars")
    assert dict(stored(open_api, page)) == {first: 4, second: None, "tea": 5}
    assert page.evaluate("violations") == []
