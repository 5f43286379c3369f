"""A shop's own exports in the console: the preview, mirrors, undoing, and feeds."""

import re

import pytest
from playwright.sync_api import expect

from app.imports.recipes import NAMES
from tests.browser.lists import define, host, tag_of, token_of
from tests.browser.shop_files import ORDERS, PRODUCTS, TEAS, catalogue
from tests.browser.support import (
    assert_accessible,
    button,
    choose_file,
    confirm,
    figure,
    sign_in,
    until,
    visit,
    working,
)

FORCE = "Import and hide missing items"
NARROW = {"width": 320, "height": 800}


@pytest.fixture
def api(serve, site, tmp_path):
    api = serve(scale=None, cors_origins=site)
    with working(tmp_path):
        yield api


def upload(page, api, kind, content, **options):
    """As another client would. Gives the ended job."""
    reply = api.post("/v1/admin/imports", params={"kind": kind, **options}, content=content)
    path = f"/v1/admin/jobs/{reply.raise_for_status().json()['id']}"
    return until(page, lambda: (job := api.get(path).json())["finished_at"] and job)


def shown(api):
    return [tea for tea in TEAS if not api.get(f"/v1/items/{tea}").json()["hidden"]]


def events_of(api, user):
    return api.get("/v1/events", params={"user": user}).json()["events"]


def open_options(page):
    page.get_by_text("Options for reading the file").click()


def test_shopifys_exports_lead_to_a_list_on_a_page(page, api, site, tmp_path):
    pictures = []
    page.on("request", lambda request: "/media/" in request.url and pictures.append(request.url))
    sign_in(page, api, "upload")
    choose_file(page, "events", ORDERS, "orders.csv")
    expect(page.get_by_text("0 of 6 (0%). Import your products first")).to_be_visible()
    button(page, "Choose another file").click()

    choose_file(page, "items", PRODUCTS, "products.csv")
    expect(page.get_by_text("Read as Shopify's products")).to_be_visible()
    expect(page.locator(".products strong")).to_have_text(["Sencha", "<b>Oolong", "Teapot"])
    expect(figure(page, "For visitors to see")).to_have_text("3")
    page.set_viewport_size(NARROW)
    assert_accessible(page, ".products")
    button(page, "Import 9 items").click()
    expect(page.get_by_role("heading", name="Imported products.csv")).to_be_visible()
    expect(button(page, "Undo")).to_have_count(0)
    button(page, "Upload another file").click()

    choose_file(page, "events", ORDERS, "orders.csv")
    expect(page.get_by_text("in the catalogue: 6 of 6 (100%).")).to_be_visible()
    expect(page.get_by_text("1 row left out for having no user.")).to_be_visible()
    expect(page.get_by_text("1 row left out as their order was cancelled")).to_be_visible()
    button(page, "Import 6 events").click()
    expect(page.get_by_text("Done: 6 added.")).to_be_visible()
    visit(page, "Items")
    expect(page.locator(".line .cover").first).to_be_visible()
    assert pictures == []

    define(api, public=True)
    host(page, site, tmp_path, api, tag_of(api, token=token_of(api, "new@example.com")))
    expect(page.get_by_role("link", name="Sencha")).to_have_attribute("href", f"{site}/products/sencha")
    expect(page.get_by_role("link")).to_have_count(3)


def test_a_picker_changes_one_field_of_a_recipe(page, api):
    sign_in(page, api, "upload")
    choose_file(page, "events", ORDERS)
    expect(page.get_by_label("Column for type").locator(":checked")).to_have_text("Automatic: the recipe")
    page.get_by_label("Column for item").select_option("Lineitem name")
    expect(page.get_by_label("Columns")).to_have_value("item=#7")
    expect(page.get_by_label("Format")).to_have_value("shopify")
    offered = page.get_by_label("Format").locator("option").evaluate_all("all => all.map(o => o.value)")
    button(page, "Read again").click()
    expect(page.locator("tbody tr").first).to_contain_text("ann@example.comSencha - 50 gpurchase")
    page.get_by_label("Column for value").select_option("None")
    expect(page.get_by_label("Columns")).to_have_value("item=#7,value=-")
    page.get_by_label("Fixed values").fill("user=bo")
    button(page, "Read again").click()
    expect(page.locator("tbody tr").first).to_have_text(re.compile("^boSencha - 50 gpurchase.*Z#1001$"))
    expect(page.get_by_label("Column for user")).to_have_count(0)
    button(page, "Choose another file").click()

    choose_file(page, "items", b'code,label,cost\nt1,Tea,"1,200"\n')
    expect(page.get_by_role("alert")).to_be_visible()
    offered += page.get_by_label("Format").locator("option").evaluate_all("all => all.map(o => o.value)")
    assert {*offered} == {"", "none", *NAMES}
    recipe = b'[items.fields]\nitem = "{code}"\ntitle = "Fine {label}"\n'
    page.get_by_label("Choose a recipe's file").set_input_files(
        {"name": "own.toml", "mimeType": "text/plain", "buffer": recipe}
    )
    expect(page.get_by_label("Own recipe")).to_have_value(recipe.decode())
    page.get_by_label("Attribute types").fill("cost=number")
    page.get_by_label("Decimal mark").select_option("comma")
    button(page, "Read again").click()
    expect(page.get_by_text("by your own recipe")).to_be_visible()
    button(page, "Import 1 item").click()
    expect(page.get_by_text("Done: 1 added.")).to_be_visible()
    item = api.get("/v1/items/t1").json()
    assert (item["title"], item["attributes"]) == ("Fine Tea", {"cost": 1.2})


def test_a_wrong_import_is_undone(page, api):
    upload(page, api, "events", "user,item\nbo,tea\nbo,jam\n", name="<b>earlier.csv")
    for n in range(4):
        upload(page, api, "items", f"item,title\ntea,Tea {n}\n")
    sign_in(page, api, "upload")
    choose_file(page, "events", b"user,item\nann,tea\n", "wrong.csv")
    button(page, "Import 1 event").click()
    button(page, "Undo").click()
    confirm(page, "Cancel")
    assert len(events_of(api, "ann")) == 1
    button(page, "Undo").click()
    confirm(page, "Undo the import")
    expect(page.get_by_text("Took back 1 event.")).to_be_visible()
    assert (len(events_of(api, "ann")), len(events_of(api, "bo"))) == (0, 2)

    button(page, "Upload another file").click()
    expect(page.locator(".line").first).to_contain_text("Undone")
    button(page, "Show more").click()
    page.route("**/undo", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Undo import 1, <b>earlier.csv").click()
    button(page, "Undo the import").click()
    expect(page.get_by_role("alert")).to_contain_text("it is not known how far this has got")
    confirm(page, "Undo the import")
    expect(page.locator("#toast")).to_have_text("The import is undone.")
    expect(page.get_by_text("Undone", exact=True)).to_have_count(2)
    assert events_of(api, "bo") == []
    page.set_viewport_size(NARROW)
    assert_accessible(page, ".line")


def test_a_mirror_that_is_held_back_says_what_confirming_does(page, api):
    def preview(count):
        choose_file(page, "items", catalogue(count).encode())
        open_options(page)
        page.get_by_label("Mirror").check()
        button(page, "Read again").click()

    upload(page, api, "items", catalogue(6))
    sign_in(page, api, "upload")
    preview(2)
    expect(page.get_by_role("alert")).to_contain_text("would hide 4 of the 6 items")
    assert_accessible(page, ".products")
    button(page, "Import 2 items and hide 4 anyway").click()
    expect(page.get_by_text("4 items that the file lacks were hidden.")).to_be_visible()
    button(page, "Upload another file").click()

    preview(1)
    expect(button(page, "Import 1 item and hide 1")).to_be_visible()
    upload(page, api, "items", catalogue(6), mirror=True)
    button(page, "Import 1 item and hide 1").click()
    expect(page.get_by_role("alert")).to_contain_text("would hide 5 of the 6 items")
    assert shown(api) == TEAS
    button(page, FORCE).click()
    expect(page.get_by_text("5 items that the file lacks were hidden.")).to_be_visible()

    upload(page, api, "items", catalogue(6), mirror=True)
    upload(page, api, "items", catalogue(2), mirror=True, name="short.csv")
    button(page, "Upload another file").click()
    expect(page.locator(".line").nth(1)).to_contain_text(
        "5 items that mirroring had hidden were shown again."
    )
    button(page, f"{FORCE}: short.csv").click()
    confirm(page, FORCE)
    expect(page.locator(".line").first).to_contain_text("4 items that the file lacks were hidden.")
    expect(button(page, f"{FORCE}: short.csv")).to_have_count(0)
    assert shown(api) == TEAS[:2]


def test_a_feed_fails_works_is_held_back_and_is_deleted(page, api, site, tmp_path, caplog):
    def add(name):
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Address").fill(f"{site}/feed.csv?key=secret")
        button(page, "Save").click()

    status = page.locator("main .badge")
    sign_in(page, api, "feeds")
    page.set_viewport_size(NARROW)
    button(page, "Add a feed").click()
    open_options(page)
    page.get_by_label("Separator").select_option("Comma")
    add("my shop")
    expect(page.get_by_role("alert")).to_contain_text("A name has up to 64")
    assert_accessible(page, "dialog")
    add("shop")
    expect(status).to_have_text("Failed")
    expect(page.get_by_text("the server answered with status 404")).to_be_visible()
    visit(page, "Overview")
    expect(page.get_by_text(re.compile("feed “shop” failed.*status 404"))).to_be_visible()
    page.get_by_role("link", name="See the feeds").click()
    button(page, "Add a feed").click()
    add("shop")
    expect(page.get_by_role("alert")).to_have_text("There is already a feed called “shop”.")
    confirm(page, "Cancel")

    (tmp_path / "feed.csv").write_text(catalogue(6))
    caplog.clear()
    button(page, "Edit: shop").click()
    expect(page.get_by_label("Address")).to_have_value(f"{site}/feed.csv?key=***")
    expect(page.get_by_label("Separator")).to_have_value("comma")
    page.get_by_label("Fetch every").fill("6h")
    confirm(page, "Save")
    expect(page.get_by_text("Done: 6 added.")).to_be_visible()
    feed = api.get("/v1/admin/feeds/shop").json()
    assert (feed["every"], feed["options"]) == ("6h", {"separator": ","})
    assert "GET /feed.csv?key=secret" in caplog.text

    (tmp_path / "feed.csv").write_text(catalogue(2))
    button(page, "Run now: shop").click()
    expect(status).to_have_text("Held back")
    assert_accessible(page, ".notice")
    visit(page, "Overview")
    expect(page.get_by_text("feed “shop” was held back")).to_be_visible()
    assert shown(api) == TEAS
    visit(page, "Feeds")
    button(page, f"{FORCE}: shop").click()
    confirm(page, FORCE)
    expect(status).to_have_text("Working")
    assert shown(api) == TEAS[:2]

    button(page, "Delete: shop").click()
    confirm(page, "Delete")
    expect(page.get_by_text("There are no feeds yet.")).to_be_visible()
    visit(page, "Upload")
    expect(page.locator(".line").last).to_contain_text("Done: 6 added.")
