"""The widget on a customer's site, which is another origin."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from app.web import routes
from tests.browser.support import address, answer, button, events, question, stored


def start(api):
    started = api.post("/v1/questionnaires", json={"max_questions": 2}).json()
    return started["id"], f'questionnaire="{started["id"]}" token="{started["token"]}"'


@pytest.mark.parametrize("script", ["", 'type="module"'])
def test_a_token_is_enough_and_the_host_hears_of_each_step(page, serve, site, embed, script):
    api = serve(cors_origins=site)
    key, attributes = start(api)
    embed(api, f'server="{address(api)}/" {attributes}', script)
    first = question(page)
    answer(page, "5 of 5 stars")
    answer(page, "Don't know it")
    assert events(page, "done")[0]["questionnaire"] == key
    assert page.evaluate("seen.map(e => e.name)") == ["start", "answer", "answer", "done"]
    assert stored(api, page)[0] == (events(page, "answer")[0]["item"], 5) == (first, 5)
    assert page.evaluate("violations") == []
    expect(button(page, "Start over")).to_be_hidden()


def test_the_host_sets_wording_and_colours(page, serve, site, embed):
    api = serve(cors_origins=site, public_questionnaires=True)
    embed(api, """max-questions="3" wording='{"counter": "Frage {number} von {max}", "dontKnow": "Nein"}'""")
    answer(page, "Nein")
    expect(page.locator(".counter:visible")).to_have_text("Frage 2 von 3")
    page.evaluate("document.body.style.setProperty('--foretaste-background', 'rgb(1, 2, 3)')")
    expect(page.locator(".frame")).to_have_css("background-color", "rgb(1, 2, 3)")


def test_an_unlisted_origin_is_told_why(page, api, embed):
    embed(api)
    assert "FORETASTE_CORS_ORIGINS" in events(page, "error")[0]["detail"]
    expect(button(page, "Try again")).to_be_visible()


def test_a_new_token_rescues_the_answer_that_an_old_one_could_not_send(page, serve, site, embed):
    api = serve(cors_origins=site)
    key, attributes = start(api)
    embed(api, attributes)
    first = question(page)
    token = api.post(f"/v1/questionnaires/{key}/token").json()["token"]
    button(page, "4 of 5 stars").click()
    assert events(page, "error")[0]["status"] == 401
    expect(page.get_by_role("alert")).to_contain_text("expired")
    page.locator("foretaste-questionnaire").evaluate("(e, token) => e.setAttribute('token', token)", token)
    events(page, "answer")
    assert stored(api, page) == [(first, 4)]


def test_the_manual_lists_every_variable():
    tokens = Path(routes.__file__).with_name("static").joinpath("tokens.css").read_text()
    manual = (Path(__file__).parents[2] / "docs/reference/widget.md").read_text()
    variable = re.compile(r"--foretaste-[a-z-]+")
    assert set(variable.findall(tokens)) == set(variable.findall(manual))
