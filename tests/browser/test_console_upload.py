"""Uploading files in the console, into an empty database."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import assert_accessible, button, choose_file, figure, sign_in, visit, working


@pytest.fixture
def api(serve, tmp_path):
    api = serve(scale=None)
    with working(tmp_path):
        yield api


def test_options_are_settled_before_anything_is_imported(page, api):
    sign_in(page, api)
    page.get_by_role("link", name="Upload ratings").click()
    rows = "user;item;rating\nzoé;tea;5\nzoé;<b>;1\nu2;tea;N/A\nu3;tea;oops\n"
    choose_file(page, "ratings", rows.encode("cp1252"))
    expect(page.get_by_role("alert")).to_contain_text("“Encoding”")
    assert_accessible(page, ".named")
    page.get_by_label("Encoding").fill("no-such")
    button(page, "Read again").click()
    expect(page.get_by_role("alert")).to_contain_text("give a text encoding")
    page.get_by_label("Encoding").fill("cp1252")
    page.get_by_label("Not rated").fill("N/A")
    page.get_by_label("Scale").fill("1:5:1")
    page.get_by_label("Skip bad rows").check()
    button(page, "Read again").click()
    expect(page.locator("tbody tr")).to_have_text(["zoétea5", "zoé<b>1"])
    page.set_viewport_size({"width": 320, "height": 800})
    assert_accessible(page, "table")

    visit(page, "Overview")
    expect(figure(page, "Ratings")).to_have_text("0")
    visit(page, "Upload")
    button(page, "Import 2 ratings").click()
    with page.expect_download() as download:
        button(page, "Download 1 skipped row").click()
    assert "oops" in download.value.path().read_text(encoding="utf-8")
    stored = api.get("/v1/users/zoé").json()["ratings"]
    assert {each["item"]: each["rating"] for each in stored} == {"tea": 5, "<b>": 1}
    assert api.get("/v1/admin/scale").json()["values"] == [1, 2, 3, 4, 5]


def test_changed_columns_must_be_seen_before_they_are_imported(page, api):
    sign_in(page, api, "upload")
    choose_file(page, "ratings", b"tea,ann,5\njam,ann,2\n")
    expect(button(page, "Import 2 ratings")).to_be_visible()
    page.get_by_label("Column for user").select_option("column 2")
    expect(button(page, "Import 2 ratings")).to_have_count(0)
    button(page, "Read again").click()
    expect(figure(page, "Users")).to_have_text("1")
    button(page, "Import 2 ratings").click()
    button(page, "Upload another file").click()
    assert len(api.get("/v1/users/ann").json()["ratings"]) == 2

    choose_file(page, "items", b"")
    expect(page.get_by_role("alert")).to_have_text("file.csv is empty.")
    choose_file(page, "items", b"item,title,grower\ntea,Green tea,Uji\n")
    page.get_by_label("Column for subtitle").select_option("grower")
    button(page, "Read again").click()
    button(page, "Import 1 item").click()
    page.get_by_role("link", name="See the items").click()
    expect(page.locator(".line").last).to_contain_text("Green teaId tea · Uji")
