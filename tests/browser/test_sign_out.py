"""At a shared computer, nothing of one visitor is shown to the next, or sent as theirs."""

import pytest
from playwright.sync_api import expect

from tests.app.support import bearer, wait_until
from tests.browser.lists import define, host, tag_of, token_of
from tests.browser.support import answer, button, events, hold, question, stored, until

LIST, QUESTIONNAIRE = "foretaste-recommendations", "foretaste-questionnaire"
CHANGE_TOKEN = "(e, token) => { e.setAttribute('token', token); return e.shadowRoot.textContent; }"


@pytest.fixture
def shop(open_api):
    define(open_api, public=True, n=3)
    return open_api


def opens(api, token):
    return api.post("/v1/placements/home", json={}, headers=bearer(token)).is_success


def clicks(api, user):
    return len(api.get(f"/v1/events?user={user}").json()["events"])


def fail_a_click(page):
    page.route("**/v1/events", lambda route: route.abort(), times=1)
    page.get_by_role("listitem").first.get_by_role("button").click()
    events(page, "error")


def test_cards_go_with_their_token_and_so_do_late_lists_and_unsent_clicks(page, shop, site, tmp_path):
    host(page, site, tmp_path, shop, tag_of(shop, "buttons"))
    fail_a_click(page)
    held, tag = hold(page, "**/placements/*"), page.locator(LIST)
    assert tag.evaluate(CHANGE_TOKEN, token_of(shop, "bob")) == ""
    until(page, lambda: held)
    tag.evaluate(CHANGE_TOKEN, last := token_of(shop, "cy"))
    until(page, lambda: len(held) == 2)
    with page.expect_request_finished(lambda request: request == held[0].request):
        held[0].continue_()
    expect(page.get_by_role("listitem")).to_have_count(0)
    held[1].continue_()
    expect(page.get_by_role("listitem")).to_have_count(3)
    until(page, lambda: clicks(shop, "ada"))
    [kept] = page.evaluate("Object.keys(sessionStorage)")
    assert (len(events(page, "list")), kept.split()[1], kept[-8:]) == (2, "visit", last[-8:])
    assert (clicks(shop, "bob"), clicks(shop, "cy")) == (0, 0)


def test_a_questionnaire_goes_with_its_token_and_ignores_a_late_reply(page, shop, embed):
    started = shop.post("/v1/questionnaires").json()
    embed(shop, 'questionnaire="{id}" token="{token}"'.format(**started))
    answer(page, "5 of 5 stars")
    held = hold(page, "**/answers")
    button(page, "4 of 5 stars").click()
    assert page.locator(QUESTIONNAIRE).evaluate(CHANGE_TOKEN, "") == ""
    page.evaluate("foretaste.signOut()")
    with page.expect_request_finished(lambda request: request.url.endswith("/answers")):
        until(page, lambda: held)[0].continue_()
    expect(page.locator(".frame")).to_have_text("Loading…")
    assert page.evaluate("sessionStorage.length") == 0


def test_signing_out_ends_the_tokens_and_clears_every_tab(page, shop, site, tmp_path):
    tokens, other = [token_of(shop), token_of(shop)], page.context.new_page()
    host(other, site, tmp_path, shop, tag_of(shop, token=tokens[0]))
    events(other, "list")
    host(page, site, tmp_path, shop, tag_of(shop, "buttons", tokens[1]) + f"<{QUESTIONNAIRE}>")
    fail_a_click(page)
    question(page)
    answer(page, "5 of 5 stars")
    page.evaluate("foretaste.signOut()")
    assert (opens(shop, tokens[1]), page.locator(LIST).bounding_box()) == (False, None)
    expect(other.get_by_role("listitem")).to_have_count(0)
    until(page, lambda: not opens(shop, tokens[0]))
    first, _ = events(page, "start", 2)
    assert stored(shop, page) == []
    kept = page.evaluate("JSON.stringify(sessionStorage)")
    assert (first["questionnaire"] in kept, "click" in kept, "visit" in kept) == (False, False, False)


def test_a_failed_sign_out_still_clears_and_can_be_repeated(page, shop, site, tmp_path):
    host(page, site, tmp_path, shop, tag_of(shop, token=(token := token_of(shop))))
    events(page, "list")
    page.route("**/visitor-tokens", lambda route: route.abort(), times=1)
    assert page.evaluate("foretaste.signOut().catch(e => e.code)") == "network"
    assert (page.get_by_role("listitem").count(), opens(shop, token)) == (0, True)
    page.evaluate("foretaste.signOut()")
    assert not opens(shop, token)
    page.evaluate("token => foretaste.signOut({token})", token)


def test_a_named_token_is_ended_alone_though_the_page_is_left(page, shop, site, tmp_path):
    old, new = token_of(shop), token_of(shop, "bob")
    host(page, site, tmp_path, shop, tag_of(shop, token=new))
    events(page, "list")
    page.evaluate("token => { foretaste.signOut({token}); location = 'left.html'; }", old)
    wait_until(lambda: not opens(shop, old), 30)
    assert opens(shop, new)


def test_a_page_that_back_restores_does_not_show_an_ended_tokens_cards(page, shop, site, tmp_path):
    host(page, site, tmp_path, shop, tag_of(shop))
    events(page, "list")
    shop.delete("/v1/users/ada").raise_for_status()
    # Playwright turns the browser's own cache of pages off.
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    assert page.get_by_role("listitem").count() == 0
    assert events(page, "error")[0]["status"] == 401


def test_a_page_that_back_restores_does_not_show_an_ended_questionnaire(page, shop, embed):
    started = shop.post("/v1/questionnaires", json={"user": "ada"}).json()
    embed(shop, 'questionnaire="{id}" token="{token}"'.format(**started))
    answer(page, "5 of 5 stars")
    shop.delete("/v1/visitor-tokens?user=ada").raise_for_status()
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    assert (page.get_by_role("listitem").count(), button(page, "Undo").count()) == (0, 0)
    expect(page.get_by_role("alert")).to_have_text("This questionnaire has expired.")


def test_signing_out_ends_a_questionnaires_token_and_keeps_its_answers(page, shop, embed):
    started, other = (shop.post("/v1/questionnaires", json={"user": "ada"}).json() for _ in range(2))
    embed(shop, 'questionnaire="{id}" token="{token}"'.format(**started))
    answer(page, "5 of 5 stars")
    page.evaluate("foretaste.signOut()")
    replies = (
        shop.get(f"/v1/questionnaires/{own['id']}", headers=bearer(own["token"])) for own in (started, other)
    )
    assert [each.status_code for each in replies] == [401, 200]
    assert len(shop.get("/v1/users/ada").json()["ratings"]) == 1
