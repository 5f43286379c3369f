"""An experiment in the console: from the form, through a holdout and a verdict, to a roll-out."""

import re
import secrets
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from app.core.database import Database
from app.core.values import from_microseconds, now
from app.placements.batches import first_id_at
from app.placements.recording import Recorder
from app.placements.tables import comparisons, placements
from models.data.profile import DAY
from tests.browser.lists import define, definition
from tests.browser.support import assert_accessible, button, confirm, database_url, sign_in

HALVES = [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5, "kind": "trending", "n": 3}]


@pytest.fixture(autouse=True)
def _past_lists_are_kept(monkeypatch):
    monkeypatch.setattr("app.placements.recording.LONGEST_WAIT", 99 * DAY)


def report(api):
    return api.get("/v1/admin/placements/home/report").json()


def visitors(api, folder, variant, count, buying, days_ago, items=("i1",)):
    """Each got a list some days ago, and some bought another item. Gives what they spent."""
    rng, time, comparison = np.random.default_rng(count), now() - days_ago * DAY, report(api)["comparison"]
    users = [f"{variant}-{days_ago}-{n}" for n in range(count)]
    with closing(Database(database_url(folder))) as database:
        recorder = Recorder(database)
        for user in users:
            recorder.add((first_id_at(time) + secrets.token_hex(10), comparison, variant, user, list(items)))
        recorder.flush()
    bought = {"item": "i2", "type": "purchase", "timestamp": from_microseconds(time + DAY // 2).isoformat()}
    events = [bought | {"user": user, "value": round(rng.lognormal(3, 0.4), 2)} for user in users[:buying]]
    api.post("/v1/events", json={"events": events}).raise_for_status()
    return sum(each["value"] for each in events)


def test_from_the_form_through_a_holdout_and_a_verdict_to_a_roll_out(page, api, tmp_path):
    sign_in(page, api, "placements")
    page.get_by_role("link", name="New placement").click()
    page.get_by_label("Name", exact=True).fill("home")
    button(page, "Save").click()
    expect(page.get_by_text("No visitor has had this list yet")).to_be_visible()
    visitors(api, tmp_path, "default", 300, 60, days_ago=20)

    page.reload()
    button(page, "Hold out a tenth of visitors").click()
    expect(page.get_by_label("Goal", exact=True)).to_have_value("purchase")
    page.get_by_label("Currency").fill("euro")
    page.get_by_role("option", name="EUR Euro").click()
    page.get_by_label("Smallest lift worth finding").select_option("20% more")
    asked = {"lift": 0.2, "shares": [0.1, 0.9], "goal": "purchase", "measure": "value"}
    estimate = api.post("/v1/admin/placements/home/estimates", json=asked).json()
    assert estimate["users"]
    expect(page.locator(".estimate")).to_have_text(estimate["detail"])
    expect(page.locator("main")).not_to_contain_text(re.compile(r'JSON|\{"|follow_up'))
    button(page, "Save").click()
    expect(button(page, "Roll out “holdout”")).to_be_visible()

    held_out = visitors(api, tmp_path, "holdout", 200, 20, days_ago=10, items=())
    spent = visitors(api, tmp_path, "recommendations", 1790, 700, days_ago=10)
    spent += visitors(api, tmp_path, "recommendations", 10, 1, days_ago=1, items=())
    page.reload()
    verdict = r"Recommendations added between €\d+\.\d\d and €\d+\.\d\d for each visitor"
    expect(page.locator(".verdict.good")).to_contain_text(re.compile(verdict))
    holdout, shown = (page.locator(".outcomes > li").nth(n) for n in range(2))
    expect(holdout.get_by_role("row", name="purchase")).to_contain_text(
        f"€{held_out:,.2f}€{held_out / 200:.2f}"
    )
    expect(shown.get_by_role("row", name="purchase")).to_contain_text(f"€{spent:,.2f}€{spent / 1800:.2f}")
    expect(shown).to_contain_text(re.compile("Judged: 1,790, at €.*follow-up to end: 10"))
    expect(page.get_by_text("had no item")).to_have_text(
        re.compile("^10 of 1,800 lists of “recommendations”")
    )
    expect(page.locator(".attribution").get_by_role("row", name="purchase 0")).to_have_count(1)
    page.get_by_label("Compare by").select_option("Share who reach the goal")
    expect(page.locator(".verdict")).to_contain_text("raised the share")
    expect(page.get_by_text("Trying several raises the chance")).to_be_visible()
    page.set_viewport_size({"width": 320, "height": 800})
    assert_accessible(page, ".verdict")

    button(page, "Roll out “holdout”").click()
    expect(page.get_by_role("dialog")).to_contain_text("Nobody will see this list any more")
    expect(page.get_by_role("dialog")).to_contain_text("another variant is better")
    confirm(page, "Cancel")
    assert len(definition(api)["variants"]) == 2
    button(page, "Roll out “recommendations”").click()
    expect(page.get_by_role("dialog").locator(".notice")).to_have_count(0)
    confirm(page, "Roll out")
    expect(button(page, "Hold out a tenth of visitors")).to_be_visible()
    assert [definition(api)[name] for name in ("kind", "variants")] == ["recommendations", []]
    comparison = page.get_by_label("Comparison")
    expect(comparison.locator("option").nth(1)).to_contain_text("2: holdout / recommendations, ")
    comparison.select_option(index=1)
    expect(page.locator(".verdict")).to_contain_text(re.compile(verdict))
    expect(shown).to_contain_text("the comparison ended in their follow-up: 10")

    button(page, "Hold out a tenth of visitors").click()
    button(page, "Save").click()
    expect(page.get_by_role("button", name="Roll out")).to_have_text(
        ["Roll out “holdout-2”", "Roll out “recommendations-2”"]
    )


def test_of_several_winners_only_the_best_is_highlighted(page, api, tmp_path):
    buyers = {"first": 10, "good": 100, "best": 170}
    define(api, goal="purchase", variants=[{"name": name, "share": 1 / 3} for name in buyers])
    for name, buying in buyers.items():
        visitors(api, tmp_path, name, 200, buying, days_ago=10)
    sign_in(page, api, "placements/home")
    expect(page.locator(".verdict.good")).to_have_count(2)
    expect(page.locator("button.small.primary")).to_have_text(["Roll out “best”"])
    button(page, "Roll out “good”").click()
    expect(page.get_by_role("dialog")).to_contain_text("“best” also beat the first variant")


def test_a_change_to_a_list_that_is_being_compared_is_asked_about(page, api):
    define(api, variants=HALVES)
    sign_in(page, api, "placements/home")
    page.get_by_label("Number of items").first.fill("4")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("changing “Number of items” while the comparison runs")
    confirm(page, "Cancel")
    assert definition(api)["n"] == 10


def test_a_placement_that_was_made_again_is_not_taken_for_the_old_one(page, api):
    stored = define(api, variants=HALVES)
    sign_in(page, api, "placements/home")
    button(page, "Roll out “b”").click()
    api.delete("/v1/admin/placements/home")
    theirs = define(api, variety=0.5, variants=HALVES)
    assert theirs["revision"] == stored["revision"]
    button(page, "Roll out").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    confirm(page, "Cancel")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("Variety, 0 to 1: 0.5")
    assert definition(api) == theirs


def test_a_roll_out_says_what_changes_and_undoes_no_colleagues_work(page, api):
    define(api, variants=HALVES)
    sign_in(page, api, "placements/home")
    button(page, "Roll out “b”").click()
    expect(page.get_by_role("dialog")).to_contain_text("Shows: TrendingBefore: For you")
    theirs = define(api, variety=0.5, variants=HALVES)
    button(page, "Roll out").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    assert definition(api) == theirs
    button(page, "Show it as it is now").click()
    expect(page.get_by_role("textbox", name="Variety")).to_have_value("0.5")
    button(page, "Roll out “b”").click()
    confirm(page, "Roll out")
    expect(page.get_by_label("Shows").first).to_have_value("trending")
    assert [definition(api)[name] for name in ("n", "variety", "variants")] == [3, 0.5, []]


def test_a_comparison_of_the_earlier_release_starts_again_only_if_asked(page, api, tmp_path):
    stored = define(api, variants=HALVES)
    old = {name: stored[name] for name in ("name", "kind", "n", "public", "goal", "variants")}
    with closing(Database(database_url(tmp_path))) as database, database.write() as connection:
        connection.execute(placements.update().values(definition=old))
        connection.execute(comparisons.update().values(follow_up_days=None, measure=None))
    visitors(api, tmp_path, "a", 5, 1, days_ago=1)
    sign_in(page, api, "placements/home")
    page.get_by_label("Goal", exact=True).fill("purchase")
    button(page, "Save").click()
    confirm(page, "Save anyway")
    expect(page.get_by_text("began before outcomes were kept")).to_be_visible()
    page.get_by_label("Days of follow-up").fill("14")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("ends the running comparison")
    confirm(page, "Cancel")
    assert (report(api)["judged_by"], len(report(api)["comparisons"])) == ("events", 1)
    button(page, "Start again, judged by outcomes").click()
    expect(page.get_by_role("dialog")).to_contain_text("unsaved changes")
    confirm(page, "Start again")
    assert (report(api)["judged_by"], definition(api)["variants"]) == ("outcomes", HALVES)
