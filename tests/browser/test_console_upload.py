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
    expect(page.get_by_role("heading", name="Imported file.csv")).to_be_visible()
    visit(page, "Overview")
    visit(page, "Upload")
    expect(page.get_by_role("listitem")).to_contain_text("Done: 2 added.")
    page.reload()
    assert_accessible(page, ".line")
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


def test_pickers_take_a_split_time_and_headings_with_commas(page, api):
    sign_in(page, api, "upload")
    rows = 'user,item,rating,date,time,"Stars, later"\n'
    rows += "ann,tea,1,2025-03-04,09:30,5\nann,jam,5,2025-03-05,10:00,1\n"
    choose_file(page, "ratings", rows.encode())
    page.get_by_label("Column for rating").select_option("Stars, later")
    button(page, "Read again").click()
    expect(page.locator("tbody tr")).to_have_text(
        ["anntea52025-03-04T09:30:00Z", "annjam12025-03-05T10:00:00Z"]
    )


def test_a_refused_file_is_settled_by_pickers_and_the_marked_options(page, api):
    sign_in(page, api, "upload")
    rows = "Vare,Pris,Dom,Kjøper,Antall\n4.00638E+12,310,ja,k1,2\nv2,450,nei,k1,1\nv2,450,ja,k2,3\n"
    choose_file(page, "ratings", rows.encode())
    expect(page.get_by_role("alert")).to_be_visible()
    for field, heading in {"user": "Kjøper", "item": "Vare", "rating": "Dom"}.items():
        page.get_by_label(f"Column for {field}").select_option(heading)
    assert_accessible(page, ".picker")
    button(page, "Read again").click()
    expect(page.locator(".named").filter(has_text="Keep rounded ids")).to_be_visible()
    expect(page.get_by_label("Columns")).to_have_value("user=#4,item=#1,rating=#3")
    page.get_by_label("Keep rounded ids").check()
    button(page, "Read again").click()
    expect(page.locator(".named").filter(has_text="Rating words")).to_be_visible()
    page.get_by_label("Rating words").fill("ja=1,nei=0")
    button(page, "Read again").click()
    expect(page.locator("tbody tr")).to_have_text(["k14.00638E+121", "k1v20", "k2v21"])


def test_a_cell_that_looks_like_a_flag_stays_as_written(page, api):
    sign_in(page, api, "upload")
    choose_file(page, "ratings", b"user,item,rating\nann,tea,5\nann,jam,see --sheet\nbo,jam,1\n")
    expect(page.get_by_role("alert")).to_contain_text("'see --sheet'")
    expect(page.locator(".named label")).to_have_text(["Not rated", "Rating words", "Skip bad rows"])


@pytest.mark.parametrize("arrives", [True, False])
def test_an_import_whose_reply_is_lost_runs_once_and_is_shown(page, api, arrives):
    def lose(route):
        if arrives:
            route.fetch()
        route.abort()

    sign_in(page, api, "upload")
    choose_file(page, "ratings", b"user,item,rating\nann,tea,5\nann,jam,1\n")
    page.route("**/confirm", lose, times=1)
    button(page, "Import 2 ratings").click()
    expect(page.get_by_text("Done: 2 added.")).to_be_visible()
    jobs = api.get("/v1/admin/jobs?kind=import").json()["jobs"]
    assert [job["upload"]["dry_run"] for job in jobs] == [False, True]


def test_a_log_is_imported_as_events(page, api):
    sign_in(page, api, "upload")
    choose_file(page, "events", b"customer_id,sku,quantity\nann,tea,2\nNA,tea,1\nann,jam,1\n")
    expect(page.get_by_text("1 row left out for having no user.")).to_be_visible()
    page.get_by_label("Column for value").select_option("None")
    page.get_by_label("Type", exact=True).fill("<b>bought")
    button(page, "Read again").click()
    expect(page.locator("tbody tr")).to_have_text(["anntea", "annjam", "<b>bought2"])
    assert_accessible(page, "table")
    button(page, "Import 2 events").click()
    expect(page.get_by_text("Done: 2 added.")).to_be_visible()
    stored = api.get("/v1/events", params={"user": "ann"}).json()["events"]
    assert [(each["type"], each["value"]) for each in stored] == [("<b>bought", None)] * 2
