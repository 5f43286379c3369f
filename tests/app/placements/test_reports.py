import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest
import sqlalchemy as sa

from app.core.database import metadata
from app.core.values import now
from app.events.tables import visitor_tokens
from app.placements import purging, recording, tables
from app.placements.batches import first_id_at
from app.placements.recording import Recorder
from models.data.profile import DAY
from tests.app.support import COMMAND, running, wait_until

HALVES = [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5, "variety": 0.5}]


def later(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat()


def count(database, table):
    with database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def everything(database):
    with database.read() as connection:
        return str(
            [
                connection.execute(table.select()).all()
                for table in metadata.sorted_tables
                if "model" not in table.name
            ]
        )


def test_an_event_counts_for_the_list_that_it_names_and_so_do_later_ones(shop):
    shop.define(n=2)
    shop.define("other", n=2)
    served = shop.ask(user="ada")
    first, second = (each["item"] for each in served["items"])
    shop.click("ada", served, id="once")
    shop.click("ada", served, id="once")
    shop.click("ada", served, type="not listed", item=shop.ids(user="ada", offset=5)[0])
    shop.click("bo", served, type="unknown list", recommendation="mail-7")
    shop.send(
        {"user": "ada", "item": first, "type": "purchase", "value": 9.5, "timestamp": later(days=6.9)},
        {"user": "ada", "item": first, "type": "too late", "timestamp": later(days=7.1)},
        {"user": "ada", "item": first, "type": "before", "timestamp": later(hours=-1)},
        {"user": "ada", "item": second, "type": "never clicked"},
        {"user": "bo", "item": first, "type": "someone else"},
    )
    assert shop.counts() == {"click": 1, "purchase": 1}
    (variant,) = shop.report()["variants"]
    assert (variant["lists"], variant["users"], variant["verdict"]) == (2, 1, None)
    assert [variant["events"]["purchase"][name] for name in ("value", "rate", "per_list")] == [9.5, 1, 0.5]

    shop.click("ada", shop.ask("other", candidates=[first]))
    shop.client.post("/v1/user-merges", json={"from": "ada", "into": "account"})
    shop.send({"user": "account", "item": first, "type": "cart"})
    assert (shop.counts(), shop.counts("other")) == ({"click": 1, "purchase": 1}, {"cart": 1, "click": 1})
    shop.client.post("/v1/user-merges", json={"from": "account", "into": "third"})
    shop.send({"user": "third", "item": first, "type": "cart"})
    assert shop.counts("other")["cart"] == 2


def test_a_click_may_come_before_its_list_and_a_batch_twice(shop, database):
    shop.define()
    comparison, list_id = shop.report()["comparison"], first_id_at(now()) + "0" * 20
    shop.send({"user": "ada", "item": "i1", "type": "click", "recommendation": list_id})
    shop.send({"user": "ada", "item": "i1", "type": "purchase"})
    assert shop.counts() == {"click": 0}
    for _ in range(2):
        other_server = Recorder(database)
        other_server.add((list_id, comparison, "default", "ada", ["i1"]))
        other_server.flush()
    assert (shop.counts(), shop.report()["variants"][0]["lists"]) == ({"click": 1, "purchase": 1}, 1)


def test_a_click_that_comes_late_brings_what_followed_it_once(shop):
    shop.define()
    served = shop.ask(user="ada")
    shop.send({"user": "ada", "item": served["items"][0]["item"], "type": "purchase"})
    assert shop.counts() == {"click": 0}
    for clicks in (1, 2):
        shop.click("ada", served, timestamp=later(minutes=-clicks))
        assert shop.counts() == {"click": clicks, "purchase": 1}


def test_any_period_agrees_with_a_count_of_the_records(shop, database, monkeypatch):
    monkeypatch.setattr(recording, "LONGEST_WAIT", 99 * DAY)
    monkeypatch.setattr("app.placements.summing._LISTS_AT_ONCE", 20)
    monkeypatch.setattr("app.placements.summing._ARRIVALS_AT_ONCE", 15)
    shop.define(variants=HALVES)
    rng, comparison, truth = random.Random(0), shop.report()["comparison"], defaultdict(list)
    recorder = Recorder(database)
    for age in range(9, -1, -1):
        for _ in range(30):
            number, list_id = (
                int(rng.paretovariate(0.5)) % 40,
                first_id_at(now() - age * DAY) + f"{rng.getrandbits(80):020x}",
            )
            user, variant = f"v{number}" if number != 2 else None, "ab"[number % 2]
            recorder.add((list_id, comparison, variant, user, ["i1"]))
            truth[variant].append((age, user, clicks := rng.choice([0, 0, 0, 1, 2])))
            shop.send(
                *[{"user": user or "x", "item": "i1", "type": "click", "recommendation": list_id, "value": 2}]
                * clicks
            )
        recorder.flush()
        if age % 4 == 0:
            wait_until(lambda: shop.report()["up_to_date"])
    for days in (1, 3, 30):
        for found in shop.report(days=days)["variants"]:
            own = [each for each in truth[found["name"]] if each[0] < days]
            users, clickers = (
                {user for _, user, clicks in own if user and clicks >= least} for least in (0, 1)
            )
            total, click = sum(each[2] for each in own), found["events"]["click"]
            assert (found["lists"], found["users"]) == (len(own), len(users))
            assert found["anonymous_lists"] == sum(user is None for _, user, _ in own)
            assert (click["count"], click["value"], click["users"]) == (total, 2 * total, len(clickers))
            assert click["interval"][0] <= click["rate"] == len(clickers) / len(users) <= click["interval"][1]
            daily = [
                len({user for day, user, _ in own if user and day == age}) for age in range(min(days, 10))
            ]
            assert [each["users"] for each in found["days"]] == daily[::-1]


def test_the_verdict_is_in_words_and_a_change_starts_a_new_comparison(shop, database):
    def serve(variant, users, clicking):
        recorder, ids = (
            Recorder(database),
            [first_id_at(now()) + f"{random.getrandbits(80):020x}" for _ in users],
        )
        for list_id, user in zip(ids, users, strict=True):
            recorder.add((list_id, first, variant, f"{variant}{user}", ["i1"]))
        recorder.flush()
        shop.send(
            *({"user": "x", "item": "i1", "type": "click", "recommendation": each} for each in ids[:clicking])
        )
        return wait_until(lambda: (report := shop.report())["up_to_date"] and report)

    shop.define(variants=HALVES)
    first = shop.report()["comparison"]
    assert "both need visitors" in serve("a", range(100), 10)["variants"][1]["verdict"]["detail"]
    early = serve("b", range(100), 15)["variants"][1]["verdict"]
    assert early["outcome"] == "too_early"
    assert f"about {early['more_users']:,} more visitors" in early["detail"]
    assert serve("a", range(100, 1_000), 90)["split_is_off"]
    report = serve("b", range(100, 1_000), 185)
    assert not report["split_is_off"]
    assert report["variants"][1]["verdict"]["detail"].startswith(
        "“b” is better than “a”: 20% of its visitors had a “click”, against 10%."
    )
    assert "not over for 2,000 visitors" in shop.report(goal="purchase")["variants"][1]["verdict"]["detail"]

    shop.define(variants=HALVES, n=3)
    assert shop.report()["comparison"] == first
    shop.define(variants=HALVES, kind="trending")
    assert shop.report()["comparison"] != first
    shop.define(variants=[HALVES[1] | {"share": 1}])
    assert [(each["name"], each["users"]) for each in shop.report()["variants"]] == [("b", 0)]
    old = shop.report(comparison=first)
    assert old["variants"] == report["variants"]
    assert [each["ended_at"] is None for each in old["comparisons"]] == [True, False, False]


def test_an_erased_user_is_nowhere_but_the_sums_stay(shop, database):
    shop.define()
    shop.token("secret-session")
    shop.click("secret-session", shop.ask(user="secret-session"))
    shop.client.post("/v1/user-merges", json={"from": "secret-session", "into": "secret-account"})
    comparison = shop.report()["comparison"]
    stored, buffered = Recorder(database), Recorder(database)
    for number, recorder in enumerate((stored, buffered)):
        recorder.add((first_id_at(now()) + f"{number:020}", comparison, "default", "secret-account", ["i1"]))
    stored.flush()
    shop.client.delete("/v1/users/secret-account").raise_for_status()
    assert "secret" not in everything(database)
    buffered.flush()
    assert "secret" not in everything(database)
    assert (shop.counts(), shop.report()["variants"][0]["lists"]) == ({"click": 1}, 3)


def test_records_expire_and_the_sums_stay(shop, database, monkeypatch):
    shop.define()
    shop.token("ada")
    for user in ("ada", "bo", "cy"):
        shop.click(user, shop.ask(user=user))
    before = shop.report()
    kept = tables.served_lists, tables.list_responses, visitor_tokens, tables.comparison_users
    monkeypatch.setattr(purging, "_BATCH", 2)
    for days, expected in ((29, [3, 3, 1, 6]), (31, [0, 0, 0, 6]), (402, [0, 0, 0, 0])):
        monkeypatch.setattr(purging, "now", lambda days=days: now() + days * DAY)
        purging.purge_placements(database, Event())
        assert [count(database, table) for table in kept] == expected
    assert shop.report() == before


def test_no_record_of_a_click_outlasts_the_retention_of_events(shop, database, monkeypatch):
    shop.define()
    shop.click("ada", shop.ask(user="ada"))
    shop.report()
    for days, expected in ((6, [1, 1]), (8, [0, 0])):
        monkeypatch.setattr(purging, "now", lambda days=days: now() + days * DAY)
        purging.purge_placements(database, Event(), event_days=7)
        assert [count(database, table) for table in (tables.served_lists, tables.list_responses)] == expected


@pytest.mark.parametrize("by", ["worker", "server"])
@pytest.mark.processes
def test_lists_are_summed_though_nobody_reads_the_report(shop, database, database_url, monkeypatch, by):
    shop.define()
    if by == "server":
        monkeypatch.setattr(recording, "_UNSUMMED_SECONDS", 0)
    with running(COMMAND, by if by == "worker" else "--version", database_url=database_url):
        shop.ask(user="ada")
        wait_until(lambda: count(database, tables.comparison_days))
    assert count(database, tables.list_batches) == 0
