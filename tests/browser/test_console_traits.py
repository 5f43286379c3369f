"""Users' traits in the console: uploading and editing them, and which of them helped."""

from playwright.sync_api import expect

from tests.browser.support import assert_accessible, button, choose_file, confirm, figure, sign_in, working


def traits_of(api, user):
    return api.get(f"/v1/users/{user}").json()["traits"]


def test_a_user_with_only_traits_is_known_and_an_edit_keeps_what_came_meanwhile(page, api):
    api.put("/v1/users/ann/traits", json={"age": 34, "tags": ["<i>a</i>", "b"], "vip": True})
    page.set_viewport_size({"width": 320, "height": 800})
    sign_in(page, api, "users/ann")
    expect(page.get_by_label("Stored traits").locator("td")).to_have_text(["34", "<i>a</i>, b", "Yes"])
    assert_accessible(page, ".traits")
    button(page, "Edit traits").click()
    api.patch("/v1/users/ann/traits", json={"country": "DE"}).raise_for_status()
    page.get_by_role("group", name="age", exact=True).get_by_label("Value").fill("35")
    button(page, "Remove vip").click()
    confirm(page, "Save")
    expect(page.get_by_label("Stored traits")).to_contain_text("DE")
    assert traits_of(api, "ann") == {"age": 35, "tags": ["<i>a</i>", "b"], "country": "DE"}
    button(page, "Erase this user").click()
    expect(page.get_by_role("dialog")).to_contain_text("It removes 3 traits.")
    confirm(page, "Erase")
    expect(page.get_by_role("status")).to_have_text("User ann is erased.")
    assert page.url.endswith("#users")


def test_a_file_of_users_is_mended_and_counted_by_users(page, api, tmp_path):
    sign_in(page, api, "upload")
    with working(tmp_path):
        choose_file(page, "users", b"who,age,floor,note\nann,34,1,x\nbob,51,2,y\nbob,52,,z\n")
        page.get_by_label("Column for user").select_option(label="who")
        page.get_by_label("Attributes", exact=True).fill("age,floor")
        page.get_by_label("Attribute types").fill("floor=text")
        button(page, "Read again").click()
        expect(figure(page, "Users")).to_have_text("2")
        expect(page.get_by_label("The first rows")).to_contain_text('"age": 52')
        expect(page.get_by_label("Traits that were found").locator("td")).to_have_text(["number", "text"])
        button(page, "Import 2 users").click()
        button(page, "Upload another file").click()
    expect(page.locator(".line p")).to_have_text("Done: 2 users given their first traits.")
    assert traits_of(api, "bob") == {"age": 52, "floor": "2"}


def test_a_version_says_which_traits_helped(page, serve):
    api = serve(trained=True)
    sign_in(page, api, "learned")
    expect(page.get_by_role("heading", name="Tastes")).to_be_visible()
    expect(page.get_by_text("Which traits helped")).to_have_count(0)
    found = [("age", 1200, True, True, 0.0528), ("plan", 40, True, False, 0), ("email", 9, False, False, 0)]
    traits = [dict(zip(("name", "people", "learnable", "helped", "gain"), own, strict=True)) for own in found]
    model = api.get("/v1/admin/models/1").json() | {"traits": traits}
    page.route("**/v1/admin/models/1", lambda route: route.fulfill(json=model))
    page.reload()
    expect(page.get_by_label("Traits").locator("td")).to_have_text(
        ["Helped", "1,200", "5.28%", "Tried, not used", "40", "–", "Too little data", "9", "–"]
    )
