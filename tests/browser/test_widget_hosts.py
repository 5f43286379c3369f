"""The widget among a site's own layout, colours and slips, and when its files do not load."""

import pytest
from playwright.sync_api import expect

from app.questionnaires.schemas import MAX_ANSWERS
from tests.app.support import ITEMS
from tests.browser.support import address, answer, assert_accessible, button, events, find, question

WIDGET = "foretaste-questionnaire"
PARENTS = [
    "display: block",
    "display: flex",
    "display: flex; flex-direction: column; align-items: center",
    "display: grid; place-items: center",
    "display: grid; place-content: center",
    "display: inline-block",
    "display: table",
    "float: left",
    "position: absolute",
    "width: fit-content",
]


def style_body(page, css):
    page.evaluate("css => document.body.style.cssText = css", css)


def test_it_fills_any_kind_of_parent_and_overflows_none(page, open_api, embed):
    embed(open_api)
    expect(page.locator(".list li")).to_have_count(7)
    for width in (390, 900):
        page.set_viewport_size({"width": width, "height": 800})
        for parent in PARENTS:
            style_body(page, f"margin: 0; {parent}")
            assert page.locator(".frame").bounding_box()["width"] == width, parent
    page.locator(WIDGET).evaluate("e => e.style.width = '300px'")
    assert page.locator(".frame").bounding_box()["width"] == 300


@pytest.mark.parametrize(
    ("css", "text"),
    [
        ("--foretaste-background: #111", "rgb(244, 239, 233)"),
        ("--foretaste-background: oklch(0.45 0.15 260)", "rgb(255, 255, 255)"),
        ("--foretaste-background: #999", "rgb(0, 0, 0)"),
        ("--foretaste-background: white; color-scheme: dark", "rgb(35, 29, 25)"),
        ("--foretaste-background: transparent; background: #111", "rgb(244, 239, 233)"),
        ("--foretaste-background: transparent; --foretaste-accent: gold", "rgb(35, 29, 25)"),
        ("--foretaste-text: white", "rgb(255, 255, 255)"),
    ],
)
def test_one_colour_set_alone_leaves_all_text_readable(page, open_api, embed, css, text):
    embed(open_api)
    first = question(page)
    answer(page, "5 of 5 stars")
    style_body(page, css)
    expect(page.locator("#title")).to_have_css("color", text)
    expect(find(page, first)).to_be_visible()
    button(page, "Start over").click()
    assert_accessible(page, within=WIDGET)


def test_colours_set_while_it_is_hidden_count(page, open_api, embed):
    embed(open_api, "hidden")
    events(page, "start")
    style_body(page, "--foretaste-background: #111")
    page.locator(WIDGET).evaluate("e => e.hidden = false")
    expect(page.locator("#title")).to_have_css("color", "rgb(244, 239, 233)")


@pytest.mark.parametrize(
    ("file", "status"),
    [("widget/*.js", None), ("widget/*.js", 503), ("widget/layout.css", None), ("tokens.css", 503)],
)
def test_a_file_that_fails_to_load_is_reported_and_tried_again(page, open_api, embed, file, status):
    def fail(route):
        return (
            route.fulfill(status=status, headers={"Access-Control-Allow-Origin": "*"})
            if status
            else route.abort()
        )

    page.route(f"**/static/web/{file}", fail)
    embed(open_api, """wording='{"retry": "Nochmal"}'""")
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
    assert events(page, "error")[0]["code"] == "not_loaded"
    page.unroute_all()
    button(page, "Nochmal").click()
    expect(page.locator("#title")).to_be_focused()
    expect(page.locator(".frame")).to_have_css("border-top-width", "1px")
    assert page.evaluate("violations") == []


def test_a_file_that_hangs_is_reported_and_still_used_if_it_comes(page, open_api, embed):
    held = []
    page.clock.install()
    page.route("**/layout.css", lambda route: held.append(route))
    with page.expect_request("**/layout.css"):
        embed(open_api)
    expect(page.get_by_text("Loading…")).to_be_visible()
    page.clock.fast_forward(15_000)
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
    held[0].continue_()
    answer(page, "5 of 5 stars")


def test_the_page_says_what_to_do_if_the_script_itself_fails(page, api):
    page.route("**/embed/v1.js", lambda route: route.abort())
    page.goto(address(api))
    expect(page.get_by_text("reload the page")).to_be_visible()


@pytest.fixture
def shop(open_api):
    items = [
        {"item": item, "categories": [name]} for item, name in zip(ITEMS, ["Tea", "Dark roast"], strict=False)
    ]
    open_api.post("/v1/items", json={"items": items}).raise_for_status()
    return open_api


def test_spaces_around_categories_do_not_count(page, shop, embed):
    embed(shop, 'categories=" Tea |\n Dark roast | " max-questions=" 9 "')
    events(page, "start")
    while button(page, "Don't know it").is_visible():
        answer(page, "Don't know it")
    assert {each["item"] for each in events(page, "done")[0]["state"]["answers"]} == set(ITEMS[:2])


def test_one_unknown_category_among_known_ones_is_told_to_the_owner_alone(page, shop, embed):
    with page.expect_console_message(lambda message: "“Cofee”" in message.text):
        embed(shop, 'categories="Tea|Cofee"')
    assert question(page) == ITEMS[0]
    assert events(page, "error")[0]["code"] == "unknown_categories"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("categories", "tea|Tea, Coffee", "no item under “Tea, Coffee” and “tea”"),
        ("categories", "x" * 300, "at most 256 characters"),
        ("max-questions", "2000", f"from 1 to {MAX_ANSWERS:,}, but is 2000"),
        ("max-questions", "0", "but is 0"),
        ("max-questions", "ten", "but is ten"),
        ("server", "{server}/v1", "without /v1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_gets_its_own_message_until_it_is_mended(page, shop, embed, name, value, message):
    embed(shop, f'{name}="{value.format(server=address(shop))}"')
    expect(page.locator(".notice")).to_contain_text(message)
    assert len(events(page, "error")) == 1
    assert_accessible(page, within=WIDGET)
    page.locator(WIDGET).evaluate("(e, name) => e.removeAttribute(name)", name)
    assert question(page) in ITEMS


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"categories": ["Cofee"]}, "no item under “Cofee”"),
        ({"exclude": ITEMS}, "outside this questionnaire's"),
    ],
)
def test_filters_from_the_owners_server_that_leave_nothing_are_named(page, shop, embed, filters, message):
    started = shop.post("/v1/questionnaires", json=filters).json()
    embed(shop, f'questionnaire="{started["id"]}" token="{started["token"]}"')
    expect(page.locator(".notice")).to_contain_text(message)


def test_a_stray_path_is_not_blamed_on_the_token(page, open_api, embed):
    started = open_api.post("/v1/questionnaires", json={}).json()
    embed(
        open_api, 'server="{}/api" questionnaire="{id}" token="{token}"'.format(address(open_api), **started)
    )
    expect(page.locator(".notice")).to_contain_text("no questionnaire at this address")


def test_a_server_without_an_api_key_starts_no_questionnaire_for_its_own_machine(page, serve):
    page.goto(address(serve(api_key=None)))
    expect(page.locator(".notice")).to_contain_text("FORETASTE_PUBLIC_QUESTIONNAIRES=true")
