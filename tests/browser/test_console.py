"""The console at `/admin`: signing in, outages, items and users."""

import sqlite3
from contextlib import closing
from urllib.parse import quote

from playwright.sync_api import expect

from tests.app.support import ADMIN_KEY, API_KEY
from tests.browser.support import address, assert_accessible, button, confirm, figure, sign_in, visit

MARKUP = '<img src=x onerror="alert(1)">'


def test_only_a_persons_key_signs_in_and_it_stays_out_of_addresses(page, api):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    reply = page.goto(f"{address(api)}/admin")
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    for key, refusal in [
        ("wrong", "does not accept"),
        (API_KEY, "does not open the console"),
        ("ключ", "does not accept"),
    ]:
        page.get_by_label("Your key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    assert_accessible(page, "form")
    page.get_by_label("Your key").fill(f" {ADMIN_KEY} ")
    page.keyboard.press("Enter")
    expect(figure(page, "Ratings")).to_have_text("960")
    page.reload()
    expect(figure(page, "Users who rated")).to_have_text("80")
    button(page, "Sign out").click()
    expect(page.get_by_label("Your key")).to_be_focused()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert all(url.startswith(address(api)) and ADMIN_KEY not in url for url in requested)


def test_the_form_says_how_to_make_a_key(page, serve):
    page.goto(f"{address(serve(admin_key=None))}/admin")
    expect(page.get_by_text("foretaste keys add NAME --role owner")).to_be_visible()


def test_a_key_that_was_replaced_leads_back_to_the_form(page, api):
    page.add_init_script("sessionStorage.setItem('foretaste admin key', 'an-earlier-key')")
    page.goto(f"{address(api)}/admin#items")
    expect(page.get_by_role("alert")).to_contain_text("no longer accepts")
    page.get_by_label("Your key").fill(ADMIN_KEY)
    page.keyboard.press("Enter")
    expect(page.locator(".line")).to_have_count(20)


def test_a_lost_connection_and_a_busy_database_lose_nothing_typed(page, api, tmp_path):
    sign_in(page, api, "users")
    page.context.set_offline(True)
    visit(page, "Overview")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.context.set_offline(False)
    button(page, "Try again").click()
    expect(figure(page, "Items")).to_have_text("20")

    visit(page, "Items")
    button(page, "Edit i0").click()
    page.get_by_label("Title", exact=True).fill("Green tea")
    with closing(sqlite3.connect(tmp_path / "browser.db")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        button(page, "Save").click()
        expect(page.get_by_role("alert")).to_contain_text("database is away or busy")
    confirm(page, "Save")
    assert api.get("/v1/items/i0").json()["title"] == "Green tea"


def test_items_are_found_edited_hidden_and_deleted(page, api):
    item = "a/b ?#%é"
    path = f"/v1/items/{quote(item, safe='')}"
    api.put(path, json={"title": MARKUP, "categories": ["Tea, green"]}).raise_for_status()
    sign_in(page, api, "items")
    button(page, "Show more").click()
    expect(page.locator(".line")).to_have_count(21)
    page.get_by_role("searchbox").fill("onerror")
    expect(page.locator(".line strong")).to_have_text([MARKUP])

    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("Subtitle").fill("2019")
    assert_accessible(page, "dialog")
    api.put(path, json={"title": "Sencha", "categories": ["Tea, green"]})  # someone else, meanwhile
    page.keyboard.press("Enter")
    expect(button(page, "Edit Sencha")).to_be_focused()
    button(page, "Hide Sencha").click()
    expect(button(page, "Show Sencha")).to_be_focused()
    expected = {"title": "Sencha", "subtitle": "2019", "categories": ["Tea, green"], "hidden": True}
    assert api.get(path).json().items() >= expected.items()

    page.get_by_role("searchbox").fill("")
    expect(page.locator(".line")).to_have_count(20)
    page.get_by_label("Only hidden items").check()
    expect(page.locator(".line strong")).to_have_text(["Sencha"])
    button(page, "Delete Sencha").click()
    confirm(page, "Delete")
    assert api.get(path).status_code == 404
    assert page.evaluate("violations") == []


def test_a_description_and_typed_attributes_are_edited_on_a_phone(page, api):
    attributes = {"price": 9.5, "stock": 3, "signed": True, "moods": ["calm"], "old": MARKUP}
    api.put("/v1/items/0", json={"title": "Sencha", "attributes": attributes}).raise_for_status()
    page.set_viewport_size({"width": 320, "height": 800})
    sign_in(page, api, "items")
    button(page, "Edit Sencha").click()

    def control(attribute, label):
        return page.get_by_role("group", name=attribute, exact=True).get_by_label(label, exact=True)

    page.get_by_label("Description").fill("Green tea")
    control("price", "Value").fill("8.25")
    control("signed", "Value").select_option("No")
    control("moods", "Value").fill("calm\nfresh")
    button(page, "Remove old").click()
    button(page, "Add an attribute").click()
    page.keyboard.type("grams")
    control("grams", "Type").select_option("Number")
    control("grams", "Value").fill("100")
    assert_accessible(page, "dialog")
    api.patch("/v1/items/0", json={"attributes": {"stock": 2}})  # a feed, meanwhile
    button(page, "Save").click()
    expect(button(page, "Edit Sencha")).to_be_focused()
    item = api.get("/v1/items/0").json()
    assert item["description"] == "Green tea"
    expected = {"price": 8.25, "stock": 2, "signed": False, "moods": ["calm", "fresh"], "grams": 100}
    assert item["attributes"] == expected


def test_a_user_is_erased_only_after_asking(page, api):
    user = f"a/b {MARKUP}"
    path = f"/v1/users/{quote(user, safe='')}"
    ratings = [{"user": user, "item": "i1", "rating": 2}, {"user": user, "item": "i2", "rating": 5}]
    api.post("/v1/ratings", json={"ratings": ratings}).raise_for_status()
    api.delete("/v1/items/i1").raise_for_status()
    sign_in(page, api, "users")
    page.get_by_label("User id").fill(user)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=f"User {user}")).to_be_focused()
    expect(figure(page, "Average rating")).to_have_text("3.5")
    expect(page.locator("section:has-text('Their ratings') .grow")).to_have_text(["i2", "i1 (deleted)"])

    button(page, "Erase this user").click()
    expect(button(page, "Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    expect(button(page, "Erase this user")).to_be_focused()
    assert len(api.get(path).json()["ratings"]) == 2
    button(page, "Erase this user").click()
    confirm(page, "Erase")
    expect(page.get_by_role("status")).to_have_text(f"User {user} is erased.")
    assert api.get(path).json()["ratings"] == []


def test_erasing_an_id_with_a_stray_space_does_not_pass_for_erasing_the_user(page, api):
    sign_in(page, api, "users")

    def look_up():
        page.get_by_label("User id").fill("u5 ")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=2).first).to_have_text("User u5␣")

    look_up()
    button(page, "Erase this id anyway").click()
    confirm(page, "Erase")
    expect(page.get_by_role("status")).to_have_text(
        "No events, ratings, answers, picks, interests or traits were found to erase under the id u5␣."
    )
    look_up()
    button(page, "Look up user u5").click()
    expect(figure(page, "Ratings")).to_have_text("12")


def test_show_more_skips_nothing_and_keeps_the_servers_order(page, api):
    items = [{"item": f"t{n}", "title": f"Tea {'x' * (30 - n)}"} for n in range(30)]
    api.post("/v1/items", json={"items": items}).raise_for_status()

    def found():
        return api.get("/v1/items", params={"q": "tea"}).json()["items"]

    sign_in(page, api, "items")
    page.get_by_role("searchbox").fill("tea")
    titles = page.locator(".line strong")
    expect(titles).to_have_text([each["title"] for each in found()[:20]])
    button(page, f"Delete {found()[0]['title']}").click()
    confirm(page, "Delete")
    api.delete(f"/v1/items/{found()[0]['item']}")  # someone else, meanwhile
    button(page, "Show more").click()
    expect(titles).to_have_text([each["title"] for each in found()])
    expect(button(page, f"Edit {found()[18]['title']}")).to_be_focused()


def test_an_address_that_will_not_be_shown_is_pointed_out(page, api):
    sign_in(page, api, "items")
    for value, news in [
        ("shop.example/tea.png", "will not show this image"),
        (f"{address(api)}/healthz", "No image could be loaded"),
    ]:
        button(page, "Edit i0").click()
        page.get_by_label("Image address").fill(value)
        expect(page.get_by_role("dialog").get_by_text("will not show")).to_have_count(int("will not" in news))
        confirm(page, "Save")
        expect(page.locator("#toast")).to_contain_text(news)
        assert api.get("/v1/items/i0").json()["image_url"] == value
