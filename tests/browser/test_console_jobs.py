"""What the console says of jobs, and of what to do after them."""

from contextlib import closing
from threading import Event

import pytest
from playwright.sync_api import expect

from app.cli.working import HANDLERS
from app.core.database import Database
from app.jobs.tables import jobs
from app.jobs.worker import run_next_job
from tests.browser.support import button, confirm, database_url, figure, sign_in, visit

HOUR = 3_600_000_000


@pytest.fixture
def api(serve):
    return serve(scale=None)


@pytest.fixture
def database(api, tmp_path):
    with closing(Database(database_url(tmp_path))) as database:
        yield database


def upload(api, kind, name, content):
    api.post("/v1/admin/imports", params={"kind": kind, "name": name}, content=content).raise_for_status()


def work(database):
    while run_next_job(database, HANDLERS, Event()):
        pass


def test_a_job_is_listed_with_its_file_and_the_time_that_it_ran(page, api, database):
    upload(api, "ratings", "broken.csv", b"user,item,rating\nann,tea,5\nann,jam,oops\n")
    with database.write() as connection:
        connection.execute(jobs.update().values(created_at=jobs.c.created_at - 3 * HOUR - HOUR // 2))
    sign_in(page, api, "models")
    expect(page.locator(".line strong")).to_have_text("Import of broken.csv")
    expect(page.locator(".line")).to_contain_text("Queued 3 hours")
    work(database)
    expect(page.locator(".line .badge")).to_have_text("Failed")
    expect(page.locator(".line strong")).to_have_text("Import of broken.csv")
    expect(page.locator(".line")).to_contain_text("Ended just now")
    with database.write() as connection:  # 2 January 2025, at noon
        connection.execute(jobs.update().values(finished_at=1_735_819_200_000_000))
    visit(page, "Upload")
    expect(page.locator(".line")).to_contain_text("2025")


def test_an_import_of_items_counts_items_and_says_which_were_deleted(page, api, database):
    sizes = b"item,title,subtitle\nshirt,Shirt,S\nshirt,,M\nsock,Sock,S\nsock,,M\n"
    upload(api, "items", "first.csv", sizes)
    work(database)
    api.delete("/v1/items/sock").raise_for_status()
    upload(api, "items", "second.csv", sizes)
    work(database)
    sign_in(page, api, "upload")
    expect(page.locator(".line p")).to_have_text(
        ["Done: 1 left unchanged, 1 left out as deleted earlier.", "Done: 2 added."]
    )


def test_from_a_training_without_data_to_a_model_of_events_and_then_ratings(page, api, database):
    api.post("/v1/admin/retrain").raise_for_status()
    work(database)
    rows = "".join(f"u{n % 7},i{n % 5},view\n" for n in range(30))
    upload(api, "events", "log.csv", f"user,item,type\n{rows}")
    work(database)
    sign_in(page, api, "models")
    expect(page.locator(".line").last).to_contain_text("There were no ratings to learn from then")
    visit(page, "Overview")
    expect(button(page, "Train a model")).to_be_visible()

    api.post("/v1/admin/retrain", json={"activate": False}).raise_for_status()
    work(database)
    button(page, "Activate version 1").click()
    confirm(page, "Activate")
    expect(figure(page, "Active")).to_have_text("Version 1")

    upload(api, "ratings", "stars.csv", b"user,item,rating\nann,i1,5\nann,i2,1\n")
    work(database)
    visit(page, "Models")
    expect(page.get_by_label("Kind of model").locator("option")).to_have_text(
        ["Standard", "Continuous", "Automatic", "Original"]
    )


def test_a_count_that_is_behind_says_so(page, serve, monkeypatch):
    monkeypatch.setattr("app.admin.counting.PAGE_RATINGS", 100)
    sign_in(page, serve())
    expect(figure(page, "Ratings")).to_have_text("108")
    expect(page.get_by_text("An earlier or a partial count")).to_have_count(2)
