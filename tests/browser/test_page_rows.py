"""Several lists on one page: their shared request, their headings and the visit."""

import json

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.lists import define, host, tag_of, token_of
from tests.browser.support import address, events, hold, until

LIST = "foretaste-recommendations"
MARKUP = "<b>$& {about}</b>"
ADD = f"""token => {{
  const tag = document.createElement("{LIST}");
  for (const [name, value] of Object.entries({{ placement: "home", token }})) tag.setAttribute(name, value);
  document.querySelector("main").append(tag);
}}"""


@pytest.fixture
def shop(serve, site):
    api = serve(cors_origins=site, trained=True, public_questionnaires=True)
    stock(api, lambda item: {"title": item})
    define(api, public=True, n=3)
    return api


@pytest.fixture
def asked(page):
    """The path and the body of each request for lists."""
    found = []

    def note(request):
        if (path := request.url.partition("/v1/")[2]).startswith(("pages", "placements")):
            found.append((path, request.post_data_json))

    page.on("request", note)
    return found


@pytest.fixture
def show(page, shop, site, tmp_path):
    def show(*attributes):
        token = token_of(shop)
        tags = "".join(f'<{LIST} {each} placement="home" token="{token}"></{LIST}>' for each in attributes)
        host(page, site, tmp_path, shop, f'<script src="{address(shop)}/embed/v1.js" async></script>{tags}')
        return token

    return show


def stock(api, fields_of):
    items = [{"item": item, **fields_of(item)} for item in ITEMS]
    api.post("/v1/items", json={"items": items}).raise_for_status()


def distinct(page):
    """How many cards there are, if no two have one title."""
    titles = page.locator("strong").all_inner_texts()
    assert len(titles) == len(set(titles))
    return len(titles)


def test_tags_share_a_request_and_a_later_one_repeats_nothing(page, shop, show, asked):
    held = hold(page, "**/v1/pages")
    token = show('n="2"', 'item="i1"', f'token="{token_of(shop, "bob")}" hidden')
    request = until(page, lambda: held)[0]
    events(page, "list")
    page.evaluate(ADD, token)  # while the others are on their way
    page.wait_for_timeout(100)
    request.continue_()
    events(page, "list", 4)
    page.locator(f"{LIST}[hidden]").evaluate("e => e.remove()")
    assert distinct(page) == 8
    page.locator(LIST).first.evaluate("e => e.refresh()")
    assert distinct(page) == 8
    assert [(path, len(body.get("exclude_products", ()))) for path, body in asked] == [
        ("pages", 0),
        *(("placements/home", count) for count in (0, 6, 7)),
    ]
    assert asked[0][1]["placements"] == [{"placement": "home", "n": 2}, {"placement": "home", "item": "i1"}]


def test_a_later_tag_shows_no_other_size_of_a_product(page, shop, show):
    stock(shop, lambda item: dict.fromkeys(("title", "group"), f"g{ITEMS.index(item) // 2}"))
    define(shop, public=True, n=len(ITEMS))
    until(page, lambda: "group" in shop.post("/v1/placements/home", json={}).json()["items"][0])
    token = show('n="2"')
    events(page, "list")
    page.evaluate(ADD, token)
    events(page, "list", 2)
    assert distinct(page) == len(ITEMS) / 2


def test_many_tags_are_split_in_the_documents_order(page, shop, show, asked):
    show(*['n="1"'] * 22)
    events(page, "list", 22)
    assert [len(body["placements"]) for _, body in asked] == [20, 2]
    assert distinct(page) == len(ITEMS)
    page.locator(LIST).evaluate_all("all => [1, 0].forEach(at => all[at].setAttribute('n', at + 2))")
    events(page, "list", 24)
    assert [each["n"] for each in asked[-1][1]["placements"]] == [2, 3]


def test_only_a_faulty_tag_fails(page, shop, show):
    define(shop, "private")
    define(shop, "similar", public=True, kind="similar-items")
    faults = {'placement="hoem"': 403, 'placement="private"': 403, 'n="0"': 422, 'placement="similar"': 422}
    for fault, status in faults.items():
        show("", fault, "")
        assert len(events(page, "list", 2)) == 2
        assert ([each["status"] for each in events(page, "error")], distinct(page)) == ([status], 6), fault


def test_a_row_has_its_own_heading_unless_the_tag_gives_one(page, shop, show):
    stock(shop, lambda item: {"title": MARKUP, "attributes": {"year": 1994}})
    shop.post("/v1/events", json={"events": [{"user": "ada", "item": "i1", "type": "view"}]})
    define(shop, "because", public=True, kind="because", n=2)
    define(shop, "year", public=True, kind="segment", by="year", n=2)
    define(shop, "recent", public=True, kind="recent")
    until(page, lambda: shop.post("/v1/placements/year", json={}).json()["items"])
    worded = json.dumps(
        {"headingVisited.view": "Wie {about}", "headingSegment": "Aus {about}", "headingRecent": "Zuletzt"}
    )
    for attribute, headings in {
        "": [f"Because you viewed {MARKUP}", "Top picks: year 1994", "Recently viewed"],
        'heading="Like {about}"': [f"Like {MARKUP}", "Like 1994", "Recently viewed"],
        f"wording='{worded}'": [f"Wie {MARKUP}", "Aus 1994", "Zuletzt"],
        'heading=""': [],
    }.items():
        show(*(f'placement="{name}" {attribute}' for name in ("because", "year", "recent", "home")))
        events(page, "list", 4)
        expect(page.locator("h2")).to_have_text(headings)


def test_a_page_rotates_only_after_half_an_idle_hour(page, shop, site, tmp_path, asked):
    define(shop, public=True, n=3, rotation=1)
    found = []
    for minutes in (0, 29, 58, 89):
        page.clock.set_fixed_time(1_800_000_000 + 60 * minutes)
        if found:
            page.reload()
        else:
            host(page, site, tmp_path, shop, tag_of(shop))
        found.append([each["item"] for each in events(page, "list")[0]["items"]])
    assert found[0] == found[1] == found[2] != found[3]
    host(page, site, tmp_path, shop, tag_of(shop, token=token_of(shop, "bob")))
    events(page, "list")
    assert (len({body["visit"] for _, body in asked}), page.evaluate("sessionStorage.length")) == (3, 1)


def test_a_questionnaire_starts_with_its_traits_and_outlasts_their_change(page, shop, embed):
    with page.expect_request("**/v1/questionnaires") as started:
        embed(shop, """traits='{"country": "DE"}'""")
    assert started.value.post_data_json == {"traits": {"country": "DE"}}
    first = events(page, "start")[0]["questionnaire"]
    embed(shop, 'traits="DE"')
    assert events(page, "start")[0]["questionnaire"] == first
    assert [each["code"] for each in events(page, "error")] == ["bad_traits"]
