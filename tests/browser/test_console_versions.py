"""What the console says of versions and the schedule, also while they change behind it."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from app.core.database import Database
from app.jobs.presence import announce
from app.training import store
from models.data.options import TrainingOptions
from models.training.trainer import train
from tests.app.support import load_dataset, wait_until
from tests.browser.support import address, button, confirm, database_url, sign_in, visit

BLEND = "75% dm-continuous (14 factors) + 25% dm (16 classes, 16 tastes)"
OLD_METRICS = {"held_out_users": 400, "rmse": 0.8, "bias_rmse": 1.0, "ndcg": 0.3, "most_liked_ndcg": 0.2}
NEXT_METRICS = {"next_users": 500} | {
    f"{who}_{what}": 0.25
    for who in ("next", "recent_popularity", "own_history")
    for what in ("ndcg", "hit_rate")
}
LISTS = {
    "ratings": {"users": 300, "ndcg": 0.36, "popular_ndcg": 0.24},
    "picks": {"users": 290, "ndcg": 0.15, "popular_ndcg": 0.2},
    "one_view": {"users": 280, "ndcg": 0.11, "popular_ndcg": 0.22},
    "similar": {"users": 280, "ndcg": 0.33, "popular_ndcg": 0.22},
    "several_views": {"users": 12, "ndcg": 0.1, "popular_ndcg": 0.4},
}


@pytest.fixture
def database(api, tmp_path):
    with closing(Database(database_url(tmp_path))) as database:
        yield database


@pytest.fixture
def add_version(api, database):
    """Stores and activates a version. `record` replaces parts of what it says about itself."""

    def add(kind="dm", **record):
        model = train(load_dataset(database), TrainingOptions(kind, seed=7, restarts=1)).version
        model.record.pop("shares", None)  # as in a version from before they were measured
        packed = store.pack(model)
        with database.write() as connection:
            version = store.add_version(connection, store.PackedModel(packed.record | record, packed.data))
        api.post(f"/v1/admin/models/{version}/activate").raise_for_status()

    return add


def rate(api, user, item):
    api.post("/v1/ratings", json={"ratings": [{"user": user, "item": item, "rating": 5}]}).raise_for_status()


def test_a_version_names_its_kind_and_its_winner_and_invents_no_shares(page, api, add_version):
    add_version(model="auto", compared=[{"name": BLEND, "rmse": 0.9}, {"name": "dm (2 tastes)", "rmse": 1}])
    add_version("dm-paper")
    sign_in(page, api, "learned")
    expect(page.get_by_text("Original model, trained")).to_be_visible()
    expect(page.get_by_text("was not measured").first).to_be_visible()
    expect(page.locator(".tiles .muted", has_text="%")).to_have_count(0)
    page.get_by_label("Version").select_option("1")
    expect(page.get_by_text("Automatic model, trained")).to_be_visible()
    expect(page.locator("section:has-text('Which kind') li > span")).to_have_text(
        ["75% Continuous (14 factors) + 25% Standard (16 classes, 16 tastes) Chosen", "Standard (2 tastes)"]
    )


def test_each_kind_of_list_is_shown_once_and_an_older_version_shows_what_it_has(page, api, add_version):
    add_version(metrics=OLD_METRICS, ranker=None)
    add_version(metrics=OLD_METRICS | {"lists": LISTS}, ranker="fixed")
    sign_in(page, api, "learned")
    quality = page.locator("section:has(> h2:text('any good'))")
    expect(quality.locator(".row")).to_have_text(
        [
            "Prediction error20% better",
            "Lists for a few ratings50% better",
            "Lists for picked covers25% worse",
            "Lists for one viewFollows the item",
            "Similar items50% better",
            "Lists for several viewsToo few users to tell",
        ]
    )
    figures = [f"{own[name]:.3f}" for own in LISTS.values() for name in ("ndcg", "popular_ndcg")]
    expect(quality.locator("strong")).to_have_text(["0.800", "1.000", *figures])
    expect(quality.locator(".badge.bad")).to_have_count(1)
    expect(quality).to_contain_text("Tested on 290 users")
    expect(quality).to_contain_text("It ranks by fixed weights")

    page.get_by_label("Version").select_option("1")
    expect(quality.locator("strong")).to_have_text(["0.800", "1.000", "0.300", "0.200"])
    expect(quality).not_to_contain_text("rank")

    visit(page, "Models")
    newer, older = page.get_by_role("region", name="Quality of lists").locator("tbody tr").all()
    expect(newer.locator("td")).to_have_text(["Active", "0.360", "0.150", "0.110", "0.330", "0.100"])
    expect(older.locator("td")).to_have_text(["", "0.300 17% worse", *"––––"])


def test_models_follows_changes_from_elsewhere_and_keeps_what_was_chosen(page, api, add_version):
    add_version()
    sign_in(page, api, "models")
    page.get_by_label("Kind of model").select_option("auto")
    page.get_by_role("link", name="Version 1").focus()
    add_version()
    expect(page.get_by_role("row", name="Version 2").first).to_contain_text("Active")
    expect(page.get_by_label("Kind of model")).to_have_value("auto")
    expect(page.get_by_role("link", name="Version 1")).to_be_focused()
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    page.context.set_offline(False)
    api.post("/v1/admin/retrain")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_schedule_gives_its_interval_and_why_it_rests(page, api, database, add_version):
    add_version()
    rate(api, "new", "i0")
    add_version()
    api.post("/v1/admin/models/1/activate")
    api.post("/v1/admin/schedule/resume")
    announce(database, "worker", 5_400)
    sign_in(page, api, "models")
    expect(page.get_by_text("Retrains at most")).to_contain_text("every 1 hour 30 minutes. The model of the")
    rate(api, "newer", "i0")
    announce(database, "worker", 5_400)
    page.clock.set_fixed_time("2001-01-01")  # the browser's clock is not asked
    visit(page, "Overview")
    expect(page.get_by_text("Retrains at most")).to_contain_text("The next is in 1 hour")


def test_a_rollback_tells_of_the_pause_even_while_no_worker_runs(page, api, database, add_version):
    add_version()
    add_version()
    sign_in(page, api, "models")
    expect(page.get_by_text("Automatic retraining waits for a worker.")).to_be_visible()
    button(page, "Roll back to version 1").click()
    expect(page.get_by_text("will stay paused until you resume it")).to_be_visible()
    confirm(page, "Roll back")
    expect(page.get_by_text("Version 1 is active. Automatic retraining is paused")).to_be_visible()
    expect(button(page, "Resume the schedule")).to_be_visible()
    announce(database, "worker", None)
    expect(page.get_by_text("FORETASTE_RETRAIN_EVERY=off")).to_be_visible()


def test_times_and_shares_are_not_rounded_into_something_else(page, api):
    page.goto(f"{address(api)}/admin")
    words = page.evaluate("""async () => {
      const { duration, percent, relative } = await import("./static/web/console/format.js");
      const later = (seconds) => relative(Date.now() + 1000 * seconds);
      return [...[90, 5400, 86399, 129600].map((s) => duration(s)), later(45), later(-5430), percent(0.999)];
    }""")
    assert words == [
        "1 minute 30 seconds",
        "1 hour 30 minutes",
        "23 hours 59 minutes 59 seconds",
        "1 day 12 hours",
        "in less than a minute",
        "1 hour 30 minutes ago",
        ">99%",
    ]


def test_a_rollback_says_what_becomes_of_the_training_under_way(page, api, add_version):
    add_version()
    add_version()
    sign_in(page, api, "models")
    button(page, "Start training").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    button(page, "Roll back to version 1").click()
    expect(page.get_by_role("dialog")).to_contain_text("its model will not go live")
    confirm(page, "Roll back")
    expect(page.get_by_text("will not go live. Version 1 was activated in the meantime.")).to_be_visible()


@pytest.mark.parametrize(("screen", "label"), [("models", "Start training"), ("overview", "Retrain now")])
def test_repeating_the_active_version_keeps_its_seed(page, api, add_version, screen, label):
    add_version()
    rate(api, "new", "i0")
    sign_in(page, api, screen)
    button(page, label).click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    [job] = api.get("/v1/admin/jobs").json()["jobs"]
    assert api.post("/v1/admin/retrain", json={"seed": 7}).json()["id"] == job["id"]


def test_the_versions_fit_any_width(page, api, add_version):
    add_version()
    add_version("dm-continuous", metrics=OLD_METRICS | NEXT_METRICS | {"lists": LISTS})
    better = {kind: own | {"users": 300, "ndcg": own["ndcg"] * 1.05} for kind, own in LISTS.items()}
    add_version(metrics=OLD_METRICS | NEXT_METRICS | {"lists": better, "next_ndcg": 0.26})
    sign_in(page, api, "models")
    tables = [page.get_by_role("region", name=name) for name in ("Stored versions", "Quality of lists")]
    for width in (320, 390, 768, 1024):
        page.set_viewport_size({"width": width, "height": 800})
        assert all(each.evaluate("table => table.scrollWidth <= table.clientWidth") for each in tables), width


def test_an_unrated_item_is_not_called_new(page, api, add_version):
    api.put("/v1/items/old", json={"title": "Unloved"})
    add_version()
    wait_until(lambda: api.post("/v1/questions", json={}).json()["model_version"])
    sign_in(page, api, "users")
    page.get_by_label("User id").fill("u1")
    page.keyboard.press("Enter")
    page.get_by_label("Item", exact=True).fill("unloved")
    page.keyboard.press("Enter")
    expect(page.locator(".tiles")).to_contain_text("it had no ratings when the model was trained")
