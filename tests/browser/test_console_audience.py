"""Asking who most wants an item, and finding the answer again."""

from playwright.sync_api import expect

from tests.browser.support import assert_accessible, button, sign_in, visit, working

USER = "a/b %41?"


def test_an_audience_is_cancelled_found_and_kept(page, serve, tmp_path):
    api = serve(trained=True)
    api.post("/v1/events", json={"events": [{"user": USER, "item": "i1", "type": "view"}]}).raise_for_status()
    page.set_viewport_size({"width": 320, "height": 800})
    sign_in(page, api, "items")
    page.get_by_role("link", name="Audience of i0", exact=True).click()
    button(page, "Find the audience").click()
    button(page, "Cancel").click()
    expect(page.get_by_text("The latest search was cancelled.")).to_be_visible()
    page.get_by_label("How many users").fill("3")
    button(page, "Find the audience").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    visit(page, "Models")
    with working(tmp_path):
        expect(page.locator(".line").first).to_contain_text("3 users found, among")
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    users = [line.split(",")[0] for line in download.value.path().read_text().splitlines()[1:]]
    page.get_by_role("link", name="i0", exact=True).first.click()
    expect(page.get_by_label("The audience").get_by_role("link")).to_have_text(users)
    assert_accessible(page, "table")

    members = {"users": [{"user": USER, "position": 1, "score": 0.5}], "next_offset": None}
    page.route("**/v1/admin/audiences/*", lambda route: route.fulfill(json=members))
    page.reload()
    page.get_by_role("link", name=USER).click()
    expect(page.get_by_role("heading", name=f"User {USER}")).to_be_visible()


def test_an_audience_needs_a_model(page, api):
    sign_in(page, api, "items/i0")
    button(page, "Find the audience").click()
    expect(page.get_by_role("alert").locator("p")).to_have_text("An audience needs a model. Train one first.")


def test_an_item_of_which_nothing_is_known_has_no_audience(page, serve, tmp_path):
    api = serve(trained=True)
    api.put("/v1/items/a%2Fb", json={}).raise_for_status()
    sign_in(page, api, "items/a%2Fb")
    with working(tmp_path):
        button(page, "Find the audience").click()
        expect(page.get_by_role("alert")).to_contain_text("Nothing says who would want it")
