"""The list's tag on a site's page: what it costs the page, and what its cards show."""

import re
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.lists import define, figures, host, tag_of, token_of
from tests.browser.support import address, assert_accessible, events, hold, until

ROOT = Path(__file__).parents[2]
LIST = "foretaste-recommendations"
LONG = "Organic single-origin loose-leaf green tea from the hills of Uji, first flush, refill pack of 250 g"
RECORD_SHIFTS = """
window.shifts = [];
new PerformanceObserver((found) => shifts.push(...found.getEntries().map((each) => each.value)))
  .observe({ type: "layout-shift", buffered: true });
"""


@pytest.fixture
def shop(serve, site):
    api = serve(cors_origins=site)
    stock(api, attributes={"price": 1249.5, "stock": 3})
    define(api, public=True, n=8, attributes=["price", "sale_price", "currency"])
    return api


def stock(api, **fields):
    api.post("/v1/items", json={"items": [{"item": item, **fields} for item in ITEMS]}).raise_for_status()


def publish(folder, markup):
    (folder / "index.html").write_text(
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        f"<h1>Shop</h1>{markup}<footer>Below the row</footer>"
    )


def documented(api):
    [markup] = re.findall(r"```html\n(.*?)```", (ROOT / "docs/guides/experiment.md").read_text(), re.DOTALL)
    return markup.replace("http://127.0.0.1:8000", address(api)).replace("{{ token }}", token_of(api))


def paint(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def gap(page):
    """Between what stands above the row and what stands below."""
    above, below = (page.locator(name).bounding_box() for name in ("h1", "footer"))
    return below["y"] - above["y"] - above["height"]


def test_the_page_does_not_wait_for_a_service_that_hangs(page, shop, site, tmp_path):
    hold(page, "**/embed/v1.js")
    publish(tmp_path, documented(shop))
    page.goto(site, wait_until="domcontentloaded", timeout=10_000)
    assert gap(page) > 400
    page.evaluate("document.getAnimations().forEach(each => each.finish())")
    assert gap(page) < 30

    page.unroute_all()
    held = hold(page, "**/embed/v1.js")
    tag = f'<{LIST} placement="home" token="{token_of(shop)}"></{LIST}>'
    publish(tmp_path, f'<script>import("{address(shop)}/embed/v1.js")</script>{tag}')
    page.goto(site, wait_until="load", timeout=10_000)
    until(page, lambda: held)[0].continue_()
    expect(page.get_by_role("listitem")).to_have_count(8)


def test_every_tag_that_is_handed_out_is_async_and_keeps_the_same_room():
    console = ROOT / "app/web/static/console/placement-tag.js"
    files = [console, *ROOT.glob("docs/**/*.md"), *ROOT.glob("app/web/static/**/*.html")]
    texts = [" ".join(file.read_text().split()) for file in files]
    assert {way for text in texts for way in re.findall(r'<script src="\S*(?: \S*)?" (\w+)></', text)} == {
        "async"
    }
    rules = [rule for text in texts for rule in re.findall(rf"{LIST}:not\(:defined.*?0; }} }}", text)]
    assert (len(rules), len(set(rules))) == (3, 1)


def test_nothing_moves_when_the_script_and_the_row_arrive(page, shop, site, tmp_path):
    shop.post(
        "/v1/ratings", json={"ratings": [{"user": "ada", "item": "i0", "rating": 5}]}
    ).raise_for_status()
    page.add_init_script(RECORD_SHIFTS)
    publish(tmp_path, documented(shop))
    for width, title in ((1280, "Tea"), (1280, LONG), (360, "Tea"), (360, LONG)):
        stock(shop, title=title, subtitle="Uji", url=site, attributes={"price": 4.5, "sale_price": 4})
        page.set_viewport_size({"width": width, "height": 900})
        held = hold(page, re.compile("/embed/|/placements/"))
        page.goto(site, wait_until="domcontentloaded")
        room = gap(page)
        for _ in range(2):
            route = until(page, lambda held=held: held and held.pop())
            paint(page)
            route.continue_()
        events(page, "list")
        paint(page)
        assert (page.evaluate("shifts"), gap(page)) == ([], room), (width, title)
        assert page.locator("strong").first.evaluate("e => e.scrollHeight <= e.clientHeight + 2")
        page.unroute_all()
    page.route("**/placements/*", lambda route: route.abort())
    page.reload()
    events(page, "error")
    assert gap(page) < 30


@pytest.mark.parametrize("way", ["async", "defer", ""])
def test_a_page_asks_once_for_the_script_and_once_for_its_lists(page, shop, site, tmp_path, way):
    token, names, asked = token_of(shop), ("home", "cart", "new"), Counter()
    for name in names:
        define(shop, name, public=True)
    page.on("request", lambda request: asked.update([request.url]))
    tags = "".join(f'<{LIST} placement="{name}" token="{token}"></{LIST}>' for name in names)
    host(page, site, tmp_path, shop, f'<script src="{address(shop)}/embed/v1.js" {way}></script>{tags}')
    events(page, "list", 3)
    paths = ["embed/v1.js", "v1/pages"]
    assert asked == Counter([f"{site}/", *(f"{address(shop)}/{path}" for path in paths)])


def test_an_early_script_waits_for_the_pages_own_and_an_early_call_for_the_script(page, shop, site, tmp_path):
    early = f"customElements.whenDefined('{LIST}').then(() => foretaste.track({{type: 'click', item: 'i1'}}))"
    (tmp_path / "own.js").write_text(f"document.querySelector('{LIST}').setAttribute('n', 2)")
    publish(tmp_path, f'<script>{early}</script><script src="own.js" defer></script>{tag_of(shop)}')
    held = hold(page, "**/own.js")
    page.goto(site, wait_until="commit")
    page.wait_for_function("window.foretaste")
    until(page, lambda: held)[0].continue_()
    assert [len(each["items"]) for each in events(page, "list")] == [2]
    until(page, lambda: shop.get("/v1/events?user=ada").json()["events"])


def test_a_card_with_nowhere_to_go_is_plain_unless_the_page_asks_for_buttons(page, shop, site, tmp_path):
    host(page, site, tmp_path, shop, tag_of(shop))
    card = page.get_by_role("listitem").first
    card.click()
    assert (card.locator("a, button").count(), page.evaluate("seen.map(e => e.name)")) == (0, ["list"])
    expect(card.locator("strong")).to_have_css("text-decoration-line", "none")
    assert_accessible(page)
    page.locator(LIST).evaluate("e => e.toggleAttribute('buttons')")
    card.get_by_role("button").click()
    events(page, "click")
    until(page, lambda: figures(shop)[0]["events"]["click"]["count"] == 1)


def test_prices_have_a_currency_and_a_locale(page, shop, site, tmp_path):
    def lines(attributes):
        host(page, site, tmp_path, shop, '<meta charset="utf-8">' + tag_of(shop, attributes))
        events(page, "list")
        found = page.get_by_role("listitem").first.locator(".attribute").all_inner_texts()
        return [line.replace("\N{NO-BREAK SPACE}", " ") for line in found]

    manual = (ROOT / "docs/reference/widget.md").read_text().split("### Prices")[1].split("\n## ")[0]
    examples = re.findall(r"^\| (?:`(.*)`|Neither) \| (.*) \|$", manual, re.MULTILINE)
    assert len(examples) == 5
    for attributes, shown in examples:
        assert lines(attributes) == [shown]
    assert lines('currency="euro"') == ["price: 1,249.50"]
    assert events(page, "error")[0]["code"] == "bad_currency"
    stock(shop, attributes={"price": 500, "sale_price": 400, "currency": "JPY"})
    assert lines('currency="USD"') == ["¥500", "sale_price: ¥400"]


def test_events_that_are_refused_for_their_number_are_given_up(page, shop, site, tmp_path):
    sent = []

    def refuse(route):
        sent.append([each["item"] for each in route.request.post_data_json["events"]])
        route.fulfill(
            status=429, json={"code": "rate_limited"}, headers={"Access-Control-Allow-Origin": site}
        )

    page.route("**/v1/events", refuse)
    host(page, site, tmp_path, shop, tag_of(shop))
    events(page, "list")
    for item in ("i1", "i2"):
        page.evaluate("item => foretaste.track({type: 'click', item}).catch(() => {})", item)
    for _ in range(4):
        page.locator(LIST).evaluate("e => e.refresh()")
    assert sent == [["i1"], ["i2"], ["i1", "i2"], ["i1", "i2"]]


def test_a_bad_event_among_the_unconfirmed_loses_no_other_and_none_goes_twice(page, shop, site, tmp_path):
    page.route("**/v1/events", lambda route: route.abort())
    host(page, site, tmp_path, shop, tag_of(shop))
    for kind in ("purchase", "click"):
        page.evaluate("type => foretaste.track({type, item: 'i1'}).catch(() => {})", kind)
    page.unroute_all()
    page.reload()
    events(page, "list")
    assert [each["type"] for each in shop.get("/v1/events?user=ada").json()["events"]] == ["click"]
    asked = []
    page.on("request", lambda request: asked.append(request.url.split("/")[-1]))
    both = "e => Promise.all([foretaste.track({type: 'click', item: 'i2'}), e.refresh()])"
    page.locator(LIST).evaluate(both)
    assert asked == ["events", "home"]


def test_a_holdout_takes_no_room_and_none_is_kept_for_it_on_the_next_page(page, shop, site, tmp_path):
    define(shop, public=True, kind="none", goal="purchase")
    publish(tmp_path, "")
    page.goto(site)
    without = gap(page)
    publish(tmp_path, f"<style>{LIST} {{ margin: 5em }}</style>{documented(shop)}")
    page.goto(site)
    events(page, "list")
    assert gap(page) == without

    manual = (ROOT / "docs/reference/widget.md").read_text()
    [early] = re.findall(r"```html\n(.*held-out.*\n.*\n)```", manual)
    publish(tmp_path, early + documented(shop))
    page.route("**/embed/v1.js", lambda route: route.abort())
    page.reload()
    assert gap(page) == without
    page.unroute_all()

    define(shop, public=True)
    held = hold(page, "**/placements/home")
    page.reload()
    request = until(page, lambda: held).pop()
    assert gap(page) == without
    request.continue_()
    events(page, "list")
    page.reload()
    until(page, lambda: held)
    assert gap(page) > 400
