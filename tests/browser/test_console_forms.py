"""The console's fields, messages and dialogs, in other locales and on a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import button, choose_file, confirm, sign_in, visit, working

# The pickers that reach beyond the screen, or are too narrow for one of their choices.
CUT_OFF = """() => [...document.querySelectorAll("select")].filter((picker) => {
  const whole = picker.parentElement.appendChild(picker.cloneNode(true));
  Object.assign(whole.style, { position: "absolute", width: "max-content", maxWidth: "none" });
  const [needed, { width, right }] = [whole.getBoundingClientRect().width, picker.getBoundingClientRect()];
  whole.remove();
  return width && (needed > width + 1 || right > innerWidth);
}).map((picker) => picker.ariaLabel ?? picker.labels[0].textContent)"""


@pytest.fixture(params=["en-US", "de-DE"])
def local_page(browser, request):
    with browser.new_context(locale=request.param) as context:
        yield context.new_page()


def retype(control, text):
    control.clear()
    control.press_sequentially(text)


def test_a_typed_number_is_saved_as_meant_or_not_at_all(local_page, api):
    page = local_page
    api.put("/v1/items/i0", json={"attributes": {"price": 1, "kilos": 1.125}}).raise_for_status()
    sign_in(page, api, "items")
    price = page.get_by_role("group", name="price").get_by_label("Value")
    is_german = page.evaluate("navigator.language") == "de-DE"
    for typed, meant in [("4,95", 4.95), ("-0.5", -0.5), ("1,2990", 1.299)]:
        button(page, "Edit i0").click()
        retype(price, typed)
        confirm(page, "Save")
        assert api.get("/v1/items/i0").json()["attributes"] == {"price": meant, "kilos": 1.125}
    button(page, "Edit i0").click()
    for typed in ["1,299", "1.299,50", "4 95", "1e999", *["2.500"] * is_german]:
        retype(price, typed)
        button(page, "Save").click()
        expect(price).to_be_focused()
        assert "Write" in price.evaluate("control => control.validationMessage")
    assert api.get("/v1/items/i0").json()["attributes"]["price"] == 1.299


def test_a_placement_reads_decimal_commas(local_page, api):
    page = local_page
    definition = {
        "where": {"price": {"lt": 1}, "size": {"eq": "4,5"}},
        "boost": [{"where": {"a": 1}, "factor": 2}],
    }
    api.put("/v1/admin/placements/home", json=definition).raise_for_status()
    sign_in(page, api, "placements/home")
    price = page.get_by_label("Value").first
    retype(price, "1,299")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("1,299 can be read in two ways")
    retype(price, "4,95")
    retype(page.get_by_label("Factor"), "1,5")
    retype(page.get_by_label("Variety"), "0,3")
    button(page, "Save").click()
    confirm(page, "Save anyway")
    expect(page.get_by_role("status")).to_contain_text("saved")
    saved = api.get("/v1/admin/placements/home").json()
    assert saved["where"] == {"price": {"lt": 4.95}, "size": {"eq": "4,5"}}
    assert (saved["boost"][0]["factor"], saved["variety"]) == (1.5, 0.3)


def test_code_in_a_message_has_no_backticks_and_a_files_own_text_keeps_them(page, api, tmp_path):
    sign_in(page, api, "upload")
    with working(tmp_path):
        choose_file(page, "ratings", b"user,item,type\nann,tea,view\n")
        expect(page.get_by_role("alert").locator("code")).to_have_text("foretaste import events")
        visit(page, "Models")
        expect(page.locator(".line code")).to_have_text("foretaste import events")
        expect(page.locator("main")).not_to_contain_text("`")
        visit(page, "Upload")
        button(page, "Choose another file").click()
        choose_file(page, "ratings", b"user,item,rating\nann,tea,5\nbo,tea,`x`\nbo,jam,1\n")
        expect(page.get_by_role("alert")).to_contain_text("'`x`'")


def test_going_back_leaves_no_dialog_open(page, api):
    sign_in(page, api)
    visit(page, "Items")
    button(page, "Delete i0").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    expect(page.get_by_role("dialog")).to_have_count(0)

    held = []
    page.route("**/v1/items/i0", lambda route: held.append(route))
    visit(page, "Items")
    with page.expect_request("**/v1/items/i0"):
        button(page, "Edit i0").click()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    with page.expect_request_finished(lambda request: request.url.endswith("/items/i0")):
        held[0].continue_()
    visit(page, "Users")  # which a dialog would bar
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_no_picker_is_cut_off_on_a_phone(page, api, tmp_path):
    api.post("/v1/events", json={"events": [{"user": "u", "item": "i0", "type": "added_to_basket"}]})
    for name in "bc":  # so that there are two comparisons to pick from
        variants = [{"name": "a", "share": 0.5}, {"name": name, "share": 0.5}]
        definition = {"where": {"price": {"within_days": 3}}, "variants": variants}
        api.put("/v1/admin/placements/home", json=definition).raise_for_status()
    page.set_viewport_size({"width": 320, "height": 800})
    sign_in(page, api, "upload")
    with working(tmp_path):
        rows = b"customer_id,product_id,event_type,timestamp,Discount applied\nann,tea,view,2025-01-31,no\n"
        choose_file(page, "events", rows)
        expect(button(page, "Import 1 event")).to_be_visible()
    page.get_by_text("Options for reading the file").click()
    cut_off = page.evaluate(CUT_OFF)
    for screen in ("Events", "Models", "Placements"):
        visit(page, screen)
        cut_off += page.evaluate(CUT_OFF)
    page.get_by_role("link", name="home").click()
    expect(button(page, "Save")).to_be_visible()
    assert cut_off + page.evaluate(CUT_OFF) == []


def test_a_preview_shows_the_servers_warnings(page, api):
    api.put("/v1/items/i0", json={"categories": ["Tea"], "attributes": {"price": 3}}).raise_for_status()
    api.post("/v1/events", json={"events": [{"user": "u", "item": "i0", "type": "purchase"}]})
    misspelt = {"categories": ["Tae"], "exclude_events": ["Purchase"], "where": {"prize": 3}}
    api.put("/v1/admin/placements/home", json=misspelt).raise_for_status()
    sign_in(page, api, "placements/home")
    preview = page.locator("section:has(> h2:text-is('Preview'))")
    for word in ("prize", "Tae", "Purchase"):
        expect(preview.locator(".notice", has_text=word)).to_be_visible()
    expect(preview).not_to_contain_text("`")
