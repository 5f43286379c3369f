"""Each person counts once, with all that they did, whatever befalls the log."""

import csv
import random
from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from threading import Event

import pytest
from fastapi.testclient import TestClient

from app.core.values import now
from app.events.removal import expire_events
from app.exports.recommendations import export_recommendations
from app.exports.service import export
from app.main import create_app
from app.placements import purging, tables
from app.placements.outcomes import tallying
from app.placements.outcomes.membership import keep_expiring
from app.placements.summing import catch_up
from models.data.profile import DAY
from tests.app.placements.conftest import HELD_OUT, Shop
from tests.app.placements.test_reports import count, everything
from tests.app.support import API_KEY, bearer


def audit(events, first_list, days):
    """One user's count and value of purchases, as an analyst would work them out from the reference."""
    start, bought, counted = datetime.fromisoformat(first_list), defaultdict(list), []
    rows = [(datetime.fromisoformat(row["timestamp"]), row) for row in events if row["type"] != "view"]
    for time, row in sorted(rows, key=lambda each: each[0]):
        value, own = Decimal(row["value"]) if row["value"] else None, bought[row["item"]]
        if row["type"] == "purchase" and (value or 0) >= 0:
            own.append(purchase := {"count": 1, "value": value or 0, "order": row["order"]})
            counted += [purchase] * (start <= time <= start + timedelta(days=days or 999))
            continue
        named = [each for each in own if each["order"] == row["order"] != ""]
        if standing := [each for each in named or own if each["count"]]:
            purchase = ([each for each in standing if each["value"] >= abs(value or 0)] or standing)[-1]
            purchase["value"] -= purchase["value"] if value is None else abs(value)
            purchase["count"] = int(purchase["value"] > 0)
    return sum(each["count"] for each in counted), sum(each["value"] for each in counted)


@pytest.mark.parametrize("seed", range(4))
def test_the_report_the_export_and_the_raw_events_agree_to_the_cent(
    experiment, shop, database, tmp_path, monkeypatch, seed
):
    for name in ("_PEOPLE_AT_ONCE", "_MARKS_AT_ONCE"):
        monkeypatch.setattr(tallying, name, 7)
    draw, users, days = random.Random(seed), [f"v{n}" for n in range(40)], 7
    accounts, lists = {user: user for user in users}, []

    def event():
        kind, sign = draw.choice([("purchase", 1)] * 4 + [("purchase", -1), ("refund", 1), ("view", 1)])
        value = draw.choice([None, 10, *[round(draw.lognormvariate(3, 2), 2)] * 4])
        return (
            draw.choice(users),
            draw.uniform(-3, 25),
            value and sign * value,
            kind,
            draw.choice(["i1", "i2"]),
        )

    for step in range(1, 61):
        user, other = draw.sample(users, 2)
        match draw.choice(["serve", "send"] * 4 + ["merge", "merge", "delete", "erase", "follow", "look"]):
            case "serve":
                new = [
                    (each, draw.choice(["off", "on"]), draw.uniform(0, 15)) for each in draw.sample(users, 5)
                ]
                experiment.serve(*new)
                lists += new
            case "send":
                experiment.send(*(event() for _ in range(30)), order=draw.choice([None, "a", "b"]))
            case "merge" if accounts[user] == user != accounts[other]:
                experiment.merge(user, other)
                accounts = {name: accounts[other] if own == user else own for name, own in accounts.items()}
            case "delete":
                shop.client.delete("/v1/events", params={"user": user, "item": "i1"}).raise_for_status()
            case "erase":
                shop.client.delete(f"/v1/users/{user}").raise_for_status()
                lists = [each for each in lists if accounts[each[0]] != accounts[user]]
                users = [name + "+" * (accounts[name] == accounts[user]) for name in users]
                accounts = {name: accounts.get(name, name) for name in users}
            case "follow":
                experiment.define(follow_up_days=(days := draw.choice([0, 3, 7])))
            case "look":
                experiment.report()
        if step % 20:
            continue
        variants, rows = experiment.variants(days=366), experiment.rows()
        export(database, "events", tmp_path / "events.csv", print)
        events = list(csv.DictReader((tmp_path / "events.csv").read_text().splitlines()))
        firsts = {accounts[user]: variant for user, variant, _ in sorted(lists, key=lambda each: -each[2])}
        assert {user: row["variant"] for user, row in rows.items()} == firsts
        for user, row in rows.items():
            own = [each for each in events if each["user"] == user]
            assert (int(row["count"]), Decimal(row["value"])) == audit(own, row["first_list"], days), user
        for name, found in variants.items():
            own, bought = (
                [row for row in rows.values() if row["variant"] == name],
                found["outcomes"]["purchase"],
            )
            assert found["users"] == found["total_users"] == found["judged"]["users"] == len(own)
            assert Decimal(str(bought["value"])) == sum(Decimal(row["value"]) for row in own)
            assert bought["count"] == sum(int(row["count"]) for row in own)
            assert bought["users"] == sum(row["count"] != "0" for row in own)
            mixed = {
                accounts[user] for user, variant, _ in lists if variant != firsts[accounts[user]] == name
            }
            assert found["mixed"] == len(mixed)
    assert sum(map(abs, experiment.revenue().values())) > 100


def test_a_refund_counts_whenever_it_comes_but_only_for_a_purchase_that_counted(experiment, shop):
    experiment.serve(("ada", "on", 0))
    experiment.send(("ada", -1, 50, "purchase", "i2"), ("ada", 1, 30), ("ada", 2, 50, "sent back", "i2"))
    experiment.send(("ada", 40, 12.5, "sent back"))
    assert experiment.revenue()["on"] == 30
    shop.admin.put("/v1/admin/event-types/sent back", json={"meaning": "ignored", "role": "return"})
    assert experiment.revenue()["on"] == 17.5
    experiment.send(("ada", 50, None, "sent back"))
    bought = experiment.variants()["on"]["outcomes"]["purchase"]
    assert (bought["value"], bought["count"], bought["users"]) == (0, 0, 0)


def test_a_refund_comes_off_a_sale_by_any_name_or_the_report_says_that_it_does_not(experiment):
    experiment.define(goal="sale")
    experiment.serve(("ada", "on", 0))
    experiment.send(("ada", 1, 100, "sale"), ("ada", 2, None, "view"), ("ada", 3, None, "refund"))
    for value, sentence in ((0, "Returns are taken off"), (100, "No return is taken off")):
        report = experiment.report()
        assert report["variants"][1]["outcomes"]["sale"]["value"] == value
        assert sentence in report["method"]
        experiment.send(("bo", 1, 5, "purchase"))


def test_a_purchase_with_only_a_date_counts_on_the_day_of_the_first_list_if_it_came_later(experiment):
    experiment.start -= experiment.start % DAY
    experiment.send(("ada", 0, 1))
    experiment.serve(("ada", "on", 0.5))
    experiment.report()
    experiment.send(("ada", 0, 20, "purchase", "i2"), ("ada", 0.4, 300), ("ada", -1, 4_000))
    experiment.send(("ada", 2, 5, "refund", "i2"), ("ada", 2, 7, "refund"))
    row = experiment.rows()["ada"]
    assert (row["value"], row["earlier_value"]) == ("15", "1")
    expire_events(experiment.database, 10, Event(), keep_expiring, batch=1)
    assert experiment.revenue()["on"] == 15


def test_deleted_events_leave_the_outcomes(experiment, shop):
    experiment.serve(("ada", "on", 0))
    experiment.send(("ada", 1, 30), ("ada", 2, 5, "purchase", "i2"), ("ada", 20, 10, "refund"))
    for deleted, left in (("type=view", 25), ("type=refund", 35), ("item=i1", 5)):
        shop.client.delete(f"/v1/events?user=ada&{deleted}").raise_for_status()
        assert experiment.revenue()["on"] == left


def test_a_person_keeps_the_variant_of_their_first_list_on_any_server(shop, settings, database, tmp_path):
    shop.define(goal="purchase", variants=HELD_OUT, public=True)
    with TestClient(create_app(settings), headers=bearer(API_KEY)) as other:
        elsewhere, kept = Shop(other, None), {}
        for n in range(16):
            token = bearer(shop.token(f"guest{n}"))
            first = shop.ask(user=f"account{n}") if n % 2 else None
            guest = (shop if n % 4 else elsewhere).ask(
                user=f"guest{n}"
            )  # the merge may not see that list yet
            kept[f"account{n}"] = (first or guest)["variant"]
            shop.client.post("/v1/user-merges", json={"from": f"guest{n}", "into": f"account{n}"})
            replies = [
                each.ask(user=user) for each in (shop, elsewhere) for user in (f"account{n}", f"guest{n}")
            ]
            replies.append(other.post("/v1/placements/home", json={}, headers=token).json())
            assert {each["variant"] for each in replies} == {kept[f"account{n}"]}
    for own in shop.report()["variants"]:
        assert own["users"] == own["total_users"] == list(kept.values()).count(own["name"]) > 0
    export_recommendations(database, path := tmp_path / "lists.csv", 1, list(kept), print, "home")
    listed = {row["user"] for row in csv.DictReader(path.read_text().splitlines())}
    assert listed == {user for user, variant in kept.items() if variant == "on"}


def test_a_person_who_clicked_under_two_ids_is_one_clicker(shop):
    shop.define()
    for user in ("guest", "account"):
        shop.click(user, shop.ask(user=user))
    assert shop.report()["variants"][0]["users"] == 2
    shop.client.post("/v1/user-merges", json={"from": "guest", "into": "account"})
    [own] = shop.report()["variants"]
    assert (own["users"], own["days"][-1]["users"], own["lists"]) == (1, 1, 2)
    assert [own["events"]["click"][name] for name in ("users", "count")] == [1, 2]


def test_earlier_spending_is_only_what_was_known_at_the_first_list(experiment, shop):
    users = "known", "guest", "quick", "late", "account", "other", "third"
    experiment.send(*((user, -5, 10 * n + 10) for n, user in enumerate(users)), ("known", -4, 3, "refund"))
    experiment.send(("known", -400, 500), ("known", 1, 500))
    experiment.serve(("known", "on", 0), ("guest", "on", 0), ("quick", "on", 0), ("account", "off", 1))
    experiment.send(("known", -3, 500))  # imported afterwards
    experiment.merge("quick", "other")
    experiment.report()
    experiment.merge("guest", "account")
    experiment.merge("late", "third")
    experiment.serve(("late", "on", 0))  # it was still in a server's buffer
    found = {user: row["earlier_value"] for user, row in experiment.rows().items()}
    assert found == {"known": "7", "account": "20", "other": "30", "third": "0"}


def test_what_the_same_split_has_caused_is_no_earlier_spending(experiment):
    experiment.send(("ada", 99, 10), ("ada", 101, 5))
    for names, expected in ((("off", "on"), "10"), (("new", "on"), "15")):
        experiment.define(variants=[{"name": name, "share": 0.5, "n": 3} for name in names])
        experiment.serve(("ada", "on", 102))
        assert experiment.rows()["ada"]["earlier_value"] == expected


def test_retention_takes_nothing_off_and_a_second_import_adds_nothing(experiment, database):
    events = [
        ("ada", 1, 10),
        ("ada", 1, 20, "purchase", "i2"),
        ("ada", 30, 5),
        ("ada", 60, None, "refund", "i2"),
    ]
    experiment.define(follow_up_days=90)
    experiment.serve(("ada", "on", 0), ("bo", "off", 0))
    experiment.send(*events, ("bo", 2, 7))
    experiment.report()
    for days in (95, 80, 50, 10):
        expire_events(database, days, Event(), keep_expiring, batch=1)
        assert experiment.revenue() == {"off": 7, "on": 15}
    assert not experiment.shop.client.get("/v1/events?user=ada").json()["events"]
    experiment.send(*events[:3])
    experiment.merge("bo", "ada")
    assert sum(experiment.revenue().values()) == 22
    first = experiment.comparison
    experiment.define(follow_up_days=7)  # which those events could no longer be counted for
    assert experiment.comparison != first


def test_a_refund_whose_purchase_has_expired_goes_to_no_other(experiment, database):
    experiment.serve(("ada", "on", 0), ("bo", "off", 0))
    for user, first in (("ada", 1), ("bo", -5)):
        experiment.send((user, first, 100), (user, 20, 30, "refund"), order="a")
        experiment.send((user, 5, 100), (user, 21, 10, "refund"), order="b")
    for days, settled in ((999, 0), (102, 1), (97, 2), (90, 4), (10, 0)):
        expire_events(database, days, Event(), keep_expiring)
        purging.purge_placements(database, Event())
        experiment.send(("ada", 99, None, "refund", "i2"), ("bo", 99, None, "refund", "i2"), id=str(days))
        assert experiment.revenue() == {"off": 90, "on": 160}
        assert count(database, tables.settled_returns) == settled


def test_a_tally_that_was_overtaken_is_not_stored(experiment, database, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        found = tallied(*arguments)
        experiment.send(("ada", 2, 5))
        assert catch_up(database, 2**60, 60)
        return found

    experiment.serve(("ada", "on", 0))
    experiment.send(("ada", 1, 10))
    tallied = tallying._tallied
    monkeypatch.setattr(tallying, "_tallied", overtaken)
    assert experiment.revenue()["on"] == 15


def test_erasure_and_a_deleted_placement_leave_nothing_of_a_person(experiment, shop, database):
    experiment.serve(("secret", "on", 0), ("bo", "on", 0))
    experiment.send(("secret", 1, 1e300), ("bo", 1, 0.07))
    experiment.report()
    experiment.serve(("secret", "on", 1))
    shop.client.delete("/v1/users/secret").raise_for_status()
    on = experiment.variants(days=366)["on"]
    assert (on["users"], on["lists"], on["empty_lists"], on["outcomes"]["purchase"]["value"]) == (
        1,
        3,
        0,
        0.07,
    )
    assert "secret" not in everything(database)
    experiment.serve(("cy", "on", 0))
    shop.admin.delete("/v1/admin/placements/home")
    shop.define("other")
    experiment.send(("bo", 2, 1))
    assert shop.report("other")["up_to_date"]
    purging.purge_placements(database, Event())
    assert count(database, tables.participants) == count(database, tables.outcome_cells) == 0


@pytest.mark.parametrize(("event_days", "kept", "gone"), [(None, 399, 402), (60, 59, 62)])
def test_an_ended_experiment_keeps_its_rows_for_an_audit(
    experiment, database, monkeypatch, event_days, kept, gone
):
    first = experiment.comparison
    experiment.serve(("ada", "on", 100))
    experiment.send(("ada", 100.1, 10))
    experiment.define(variants=[])
    for days, rows in ((kept, 1), (gone, 0)):
        monkeypatch.setattr(purging, "now", lambda days=days: now() + days * DAY)
        purging.purge_placements(database, Event(), event_days)
        assert len(experiment.rows(comparison=first)) == rows
        assert experiment.revenue(comparison=first)["on"] == 10
