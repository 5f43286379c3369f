"""What an owner reads: the verdict, the estimate before it, and the analyst's export."""

import random
import re

import duckdb
import numpy as np
import pytest
import sqlalchemy as sa

from app.cli.main import run
from app.placements.tables import comparisons, served_lists
from app.placements.wording import between
from tests.app.placements.conftest import HELD_OUT
from tests.models.evaluation import shoppers

BOTH = [{"name": "off", "share": 0.5, "n": 1}, HELD_OUT[1]]


def crowd(experiment, count, buying, day=0, seed=0):
    """So many in each variant, of whom these shares spend about 20."""
    draw = random.Random(seed)
    lists = [(f"{name}{seed}-{n}", name, day) for name in buying for n in range(count)]
    experiment.serve(*lists)
    buyers = (user for n, (user, name, _) in enumerate(lists) if n % count < buying[name] * count)
    experiment.send(*((user, day + 0.1, round(draw.uniform(10, 30), 2)) for user in buyers))


def test_a_holdout_gets_empty_lists_and_all_that_its_people_buy_counts(shop):
    refused = shop.admin.put("/v1/admin/placements/home", json={"variants": HELD_OUT})
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "goal")
    shop.define(goal="purchase", variants=HELD_OUT, public=True, kind="similar-items")
    served = {f"p{n}": shop.ask(user=f"p{n}", item="i1") for n in range(20)}
    assert {(each["variant"], len(each["items"])) for each in served.values()} == {("off", 0), ("on", 10)}
    shown = next(user for user, own in served.items() if own["items"])
    assert not shop.ids(user=shown, item="i1", candidates=[])
    shop.send(
        *({"user": user, "item": "i3", "type": "purchase", "value": 2.5} for user in [*served, "other"])
    )
    off, on = shop.report()["variants"]
    for own in (off, on):
        bought = own["outcomes"]["purchase"]
        assert (bought["rate"], bought["value_per_user"], own["events"]["purchase"]["count"]) == (1, 2.5, 0)
        assert bought["value_interval"][0] < 2.5 < bought["value_interval"][1]
        assert own["waiting"] == own["users"] == bought["users"]
    assert (off["holdout"], off["empty_lists"], on["empty_lists"]) == (True, off["lists"], 1)
    assert on["verdict"]["detail"].endswith("the follow-up of 7 days is not over for 20 visitors.")
    assert "no list to click" in shop.report(goal="click")["variants"][1]["verdict"]["detail"]


def test_people_whose_request_fails_count_as_they_would_in_the_holdout(shop, client):
    shop.define(goal="purchase", variants=HELD_OUT, kind="similar-items")
    statuses = [client.post("/v1/placements/home", json={"user": f"p{n}"}).status_code for n in range(20)]
    off, on = shop.report()["variants"]
    assert off["total_users"] == statuses.count(200) > 0
    assert on["total_users"] == on["empty_lists"] == statuses.count(422) > 0


def test_the_verdict_says_what_was_added_and_a_huge_customer_does_not_turn_it(experiment):
    crowd(experiment, 1_000, {"off": 0.2, "on": 0.35})
    experiment.send(("off0-999", 2, 100_000))
    experiment.define(currency="EUR")
    report = experiment.report()
    off, on = report["variants"]
    assert off["outcomes"]["purchase"]["value_per_user"] > 100 > 5 > off["judged"]["mean"]
    assert (report["cap"], report["judged_by"], on["verdict"]["outcome"]) == (50, "outcomes", "better")
    assert "for €50 at most" in report["method"]
    assert "With no cap, a few large customers reverse the order" in on["verdict"]["detail"]
    said = re.match(
        r"Recommendations added between €(\S+) and €(\S+) for each visitor\.", on["verdict"]["detail"]
    )
    low, high = on["verdict"]["interval"]
    assert low - 0.01 < float(said[1]) <= low < 3 < high <= float(said[2]) < high + 0.01
    by_rate = experiment.variants(measure="rate")["on"]["verdict"]
    assert by_rate["difference"] == pytest.approx(0.149)
    assert by_rate["detail"].startswith("Recommendations raised the share of visitors with a “purchase” by")


def test_an_analyst_gets_the_verdicts_difference_from_the_rows(experiment):
    draw = np.random.default_rng(0)
    lists = [(f"p{n}", ("off", "on")[n % 2], 99 if n % 9 == 0 else 0) for n in range(600)]
    habits = draw.lognormal(3, 1.5, len(lists))
    for day in (-9, 1):
        spent = (habits * draw.lognormal(0, 0.3, len(lists))).round(2).tolist()
        experiment.send(*((user, day, own) for (user, *_), own in zip(lists, spent, strict=True)))
    experiment.serve(*lists)
    report, rows = experiment.report(), [row for row in experiment.rows().values() if row["judged"] == "true"]
    y, x = (
        np.minimum([float(row[column]) for row in rows], report[cap])
        for column, cap in (("value", "cap"), ("earlier_value", "earlier_cap"))
    )
    left, is_on = y - np.polyval(np.polyfit(x, y, 1), x), np.array([row["variant"] == "on" for row in rows])
    verdict = report["variants"][1]["verdict"]
    assert verdict["difference"] == pytest.approx(left[is_on].mean() - left[~is_on].mean())
    assert "adjusted for what each had spent" in report["method"]


@pytest.mark.parametrize(("rate", "outcome", "verb"), [(0.5, "worse", "added"), (0.05, "better", "lost")])
def test_a_holdout_in_second_place_reads_the_right_way_round(experiment, rate, outcome, verb):
    experiment.define(variants=HELD_OUT[::-1])
    crowd(experiment, 400, {"off": 0.25, "on": rate})
    verdict = experiment.variants()["off"]["verdict"]
    assert (verdict["outcome"], verdict["detail"].split()[1]) == (outcome, verb)


def test_an_interval_of_revenue_goes_below_nothing_only_if_someone_has(experiment):
    crowd(experiment, 10, {"off": 0.1, "on": 0.1})
    assert experiment.variants()["on"]["outcomes"]["purchase"]["value_interval"][0] == 0
    experiment.send(("on0-0", 2, 99, "refund"))
    assert experiment.variants()["on"]["outcomes"]["purchase"]["value_interval"][0] < -7


def test_each_of_several_variants_is_named_in_its_verdict(experiment):
    experiment.define(variants=[HELD_OUT[0], *({"name": name, "share": 0.25} for name in ("on", "new"))])
    crowd(experiment, 300, {"off": 0.1, "on": 0.5, "new": 0.9})
    detail = experiment.variants()["new"]["verdict"]["detail"]
    assert detail.startswith("The recommendations of “new” added between")
    assert "With no cap" not in detail


def test_a_variant_that_only_moves_purchases_into_its_list_does_not_win(shop):
    shop.define(goal="purchase", variants=BOTH, follow_up_days=0)
    events = []
    for n in range(300):
        served = shop.ask(user=f"p{n}")
        named = {"recommendation": served["recommendation"]} if served["variant"] == "on" else {}
        events += [{"user": f"p{n}", "item": served["items"][0]["item"], "type": "purchase"} | named] * (
            n % 3
        )
    shop.send(*events)
    report = shop.report()
    off, on = report["variants"]
    assert off["events"]["purchase"]["rate"] == 0 < 0.6 < on["events"]["purchase"]["rate"]
    assert min(each["outcomes"]["purchase"]["rate"] for each in (off, on)) > 0.6
    assert (on["verdict"]["outcome"], report["approximate"]) == ("too_early", True)
    assert "approximate" in on["verdict"]["detail"]
    assert "has a value" in shop.report(measure="value")["variants"][1]["verdict"]["detail"]


def test_the_service_judges_a_simulated_shop_as_the_simulation_does(experiment, database):
    """So the simulations' figures are the service's, also where a variant draws purchases into its list."""
    people, before = shoppers.shoppers(np.random.default_rng(0), 1_500), -1
    experiment.define(variants=BOTH)
    experiment.send(*((f"p{n}", -9, own) for n, own in enumerate(people.earlier.tolist()) if own))
    expected, first = list(shoppers.looks(people)), people.first.tolist()
    orders = list(
        enumerate(zip(people.buyer.tolist(), people.value.tolist(), people.refunded_on, strict=True))
    )
    for look in (3, 11, 19, 27):
        day, new = look + shoppers.FOLLOW_UP, [n for n, own in enumerate(first) if before < own <= look]
        experiment.serve(
            *((f"p{n}", ("off", "on")[int(people.is_treated[n])], first[n] + n / 1e6) for n in new)
        )
        experiment.report()
        with database.read() as connection:
            lists = dict(
                connection.execute(sa.select(*served_lists.c["user_id", "id"]).filter_by(variant="on")).all()
            )
        for number, (n, value, refunded_on) in orders:
            if n in new:
                experiment.send(
                    (f"p{n}", first[n] + 1 + number / 1e6, value), recommendation=lists.get(f"p{n}")
                )
            if first[n] <= look and refunded_on <= day:
                experiment.send((f"p{n}", first[n] + 1 + number / 1e6, None, "refund"))
        for n in np.flatnonzero((people.account != np.arange(1_500)) & (people.signs_in <= day)):
            if first[n] <= look:
                experiment.merge(f"p{n}", f"p{people.account[n]}")
        for measure, own in zip(("rate", "value"), expected[look], strict=True):
            on = experiment.variants(measure=measure, days=366)["on"]
            assert on["verdict"]["interval"] == pytest.approx([own.low, own.high])
        before = look
    assert on["events"]["purchase"]["count"] > 50


def test_people_wait_for_their_follow_up_and_an_end_cuts_it_short(experiment, database, monkeypatch):
    def figures(**query):
        on = experiment.variants(**query)["on"]
        return on["judged"]["users"], on["waiting"], on["cut_short"], on["outcomes"]["purchase"]["count"]

    experiment.serve(("ada", "on", 92), ("bo", "on", 95), ("cy", "on", 99))
    experiment.send(("ada", 91.9, 1), ("ada", 98.9, 1), ("ada", 99.1, 1), ("bo", 99, 1))
    assert figures() == (1, 2, 0, 2)
    first = experiment.comparison
    experiment.define(follow_up_days=4)
    assert (experiment.comparison, figures()) == (first, (2, 1, 0, 1))
    experiment.define()
    assert figures() == (1, 2, 0, 2)
    for module in ("summing", "outcomes.tallying"):
        monkeypatch.setattr(f"app.placements.{module}.now", lambda: experiment.time(110))
    experiment.define(variants=[], goal="view", follow_up_days=1)
    with database.write() as connection:
        connection.execute(comparisons.update().filter_by(id=first).values(ended_at=experiment.time(103)))
    experiment.send(("bo", 101, 1), ("cy", 101, 1))
    assert figures(comparison=first) == (2, 0, 1, 4)
    assert [experiment.report(comparison=first)[name] for name in ("goal", "follow_up_days")] == [
        "purchase",
        7,
    ]


def test_the_estimate_comes_from_the_placements_own_traffic(experiment):
    def estimate(**body):
        path = "/v1/admin/placements/home/estimates"
        return experiment.shop.admin.post(path, json=body).raise_for_status().json()

    assert "too little traffic" in estimate()["detail"]
    for day in range(86, 100):
        crowd(experiment, 50, {"off": 0.2, "on": 0.2}, day + 0.5, seed=day)
    experiment.report()
    halves, tenth = estimate(lift=0.2, measure="rate"), estimate(lift=0.2, measure="rate", shares=[0.1, 0.9])
    # A single look would need 3,400 users for 20% against 24%, and looking daily costs about twice that.
    assert 5_000 < halves["users"] < 8_000
    assert halves["days"] == pytest.approx(halves["users"] / 100 + 7, abs=2)
    assert f"about {halves['days']} days" in halves["detail"]
    assert tenth["users"] == pytest.approx(halves["users"] / 0.36, rel=0.15)
    assert estimate(lift=0.2)["users"] > halves["users"]
    assert (large := estimate(lift=1, follow_up_days=1))["days"] == pytest.approx(
        large["users"] / 100 + 1, abs=1
    )
    assert "measured with 7 days" in large["detail"]
    assert "ten years" in estimate(lift=0.001)["detail"]
    assert estimate(lift=9, measure="rate")["users"] is estimate(goal="click")["users"] is None


def test_the_command_writes_a_row_for_each_user(experiment, database_url, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)
    monkeypatch.chdir(tmp_path)
    experiment.send(("=ada", -1, 7))
    experiment.serve(("=ada", "on", 0), ("bo", "off", 99))
    experiment.send(("=ada", 1, 0.1), ("=ada", 2, 0.2))
    for name in ("rows.csv", "rows.parquet"):
        assert run(["export", "experiment", name, "--placement", "home"]) == 0
    assert "Wrote 2 users of comparison" in capsys.readouterr().out
    header, ada, _ = (tmp_path / "rows.csv").read_text().splitlines()
    assert header == "user,variant,first_list,count,value,judged,earlier_value"
    assert re.fullmatch(r"'=ada,on,\d{4}-\S+Z,2,0.3,true,7", ada)
    stored = duckdb.sql("SELECT * EXCLUDE first_list FROM 'rows.parquet'").fetchall()
    assert stored == [("=ada", "on", 2, 0.3, True, 7), ("bo", "off", 0, 0, False, 0)]
    for flags, cause in (
        (["--placement", "hom"], "no placement"),
        (["--placement", "home", "--goal", "Purchase"], "no type"),
        (["--placement", "home", "--comparison", "99"], "no such comparison"),
    ):
        assert run(["export", "experiment", "rows.csv", *flags]) != 0
        assert cause in capsys.readouterr().err


def test_the_export_names_who_clicked_a_list(shop, experiment):
    experiment.define(goal="click", variants=BOTH)
    shop.click("ada", shop.ask(user="ada"))
    shop.click("bo", shop.ask(user="bo"), recommendation=None)
    assert experiment.report()["judged_by"] == "events"
    found = {user: (row["count"], row["clicked_list"]) for user, row in experiment.rows().items()}
    assert found == {"ada": ("1", "true"), "bo": ("1", "false")}


def test_an_interval_is_rounded_outward_with_the_digits_that_it_needs():
    assert between(0.404, 1.091, "EUR") == "between €0.40 and €1.10"
    assert between(0.0004, 0.0061, "SEK") == "between 0.0004 SEK and 0.0061 SEK"
    assert between(-1234.561, 20, "USD") == "between -$1,234.57 and $20.00"
