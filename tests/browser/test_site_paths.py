"""Links and images that are paths on the shop's site."""

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.lists import define, tag_of
from tests.browser.support import address, open_questions

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'


@pytest.fixture
def shop(open_api, tmp_path):
    (tmp_path / "tea.svg").write_text(PICTURE)
    items = [
        {"item": item, "title": "Tea", "url": "/products/tea", "image_url": "/tea.svg"} for item in ITEMS
    ]
    open_api.post("/v1/items", json={"items": items}).raise_for_status()
    define(open_api, public=True, n=8)
    return open_api


def test_paths_are_used_on_the_shops_page_and_not_on_foretastes_own(page, shop, site, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/index.html").write_text(f"{tag_of(shop)}<foretaste-questionnaire>")
    page.goto(f"{site}/deep/")
    for element in (page.locator("foretaste-recommendations"), page.locator("foretaste-questionnaire")):
        expect(element.locator("a").first).to_have_attribute("href", f"{site}/products/tea")
        expect(element.locator("img").first).to_have_attribute("src", f"{site}/tea.svg")

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    open_questions(page, address(shop))
    expect(page.locator("#title")).to_have_text("Tea")
    expect(page.locator("foretaste-questionnaire").locator("a, img")).to_have_count(0)
    assert f"{address(shop)}/tea.svg" not in asked


def test_what_a_browser_takes_for_another_host_is_no_path(page, shop, site, tmp_path):
    rest = f"{site.removeprefix('http://')}/tea.svg"
    texts = ["/tea.svg", *(start + rest for start in ("//", "/\\", "/\t/", "/\n/", "/\r\\", " //", "\\/"))]

    def rewrite(route):
        body = (reply := route.fetch()).json()
        for entry, text in zip(body["items"], texts, strict=True):
            entry["url"] = entry["image_url"] = text
        route.fulfill(response=reply, json=body)

    page.route("**/v1/placements/**", rewrite)
    (tmp_path / "index.html").write_text(tag_of(shop))
    page.goto(site)
    expect(page.locator("li")).to_have_count(len(texts))
    expect(page.locator("li a")).to_have_count(1)
    expect(page.locator("li img")).to_have_count(1)
