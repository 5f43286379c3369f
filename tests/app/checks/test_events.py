"""Events that stop, and sessions that are never merged."""

import uuid

import pytest

from app.checks.samples import EVENTS
from app.events.merges import record_merge
from app.imports.tables import imports
from models.data.profile import DAY, HOUR
from tests.app.checks.support import IDS


def in_hours(store, hours, *, is_prompt=True):
    """Four events in each of these hours before now."""
    rows = (each for hour in hours for each in store.events(IDS[:4], hours_ago=hour))
    return [(*each[:3], each[3] - is_prompt) for each in rows]


def office_hours(closed_for, weeks=3):
    """From nine to five on five days a week, up to a Friday's close."""
    days = (day for day in range(7 * weeks) if day % 7 < 5)
    return [closed_for + 24 * day + hour for day in days for hour in range(8)]


@pytest.mark.parametrize(
    ("hours", "status"),
    [
        (range(1, 400), "ok"),
        (range(10, 400), "warning"),
        (range(10, 200), "warning"),
        (range(30, 80), "warning"),
        (range(100, 400), "problem"),
        (office_hours(63), "ok"),  # Monday at eight
        (office_hours(72), "warning"),
        (office_hours(63)[:40], "ok"),  # its first weekend
        (office_hours(63)[:16], "ok"),
        (office_hours(400, weeks=1), "problem"),
        (range(120, 3_000, 170), "ok"),  # a small shop
    ],
)
def test_a_silence_is_judged_by_the_sites_rhythm(store, hours, status):
    store.send(in_hours(store, hours))
    assert store.check("events_arriving").status == status


def test_a_late_basket_in_earlier_weeks_makes_no_night_unusual(store):
    late = [("ann", item, "purchase", store.now - hours * HOUR) for item in IDS for hours in (173, 341)]
    store.send(in_hours(store, office_hours(12)) + late)
    assert store.check("events_arriving").status == "ok"


def test_a_nightly_batch_may_be_a_day_late(store):
    store.send(in_hours(store, range(30, 400), is_prompt=False))
    assert store.check("events_arriving").status == "ok"


def test_an_event_in_the_future_hides_no_silence(store):
    store.send(in_hours(store, [-500, *range(30, 80)]))
    assert store.check("events_arriving").status == "warning"


def test_files_are_missed_only_if_they_came_regularly(store):
    store.load(in_hours(store, range(300, 400)))
    assert store.check("events_arriving").status == "ok"
    store.execute(imports.update().values(touched_at=store.now - 10 * DAY))
    assert store.check("events_arriving").status == "ok"
    done = {"kind": "events", "status": "succeeded", "chunks": 0, "counts": {}, "after_arrival": 0}
    store.execute(
        imports.insert().values([done | {"touched_at": store.now - n * DAY} for n in range(11, 17)])
    )
    assert "imported 10 days ago" in store.check("events_arriving").detail


def test_the_unmarked_events_of_an_earlier_releases_import_are_no_flow(store):
    store.send(in_hours(store, range(300, 400)))
    assert store.check("events_arriving").status == "problem"
    done = {"kind": "events", "status": "succeeded", "chunks": 0, "counts": {}}
    store.execute(imports.insert().values(touched_at=store.now - 290 * HOUR, **done))
    assert store.check("events_arriving").status == "ok"


def test_purchases_may_stop_alone(store):
    store.send(store.events(IDS, "purchase", hours_ago=48) + store.events(IDS, hours_ago=49))
    store.send(store.events(IDS[:10]))
    assert store.check("events_arriving").status == "ok"
    store.send(store.events(IDS * 2, hours_ago=1))
    assert "checkout" in store.check("events_arriving").remedy


def test_stopped_purchases_are_found_behind_more_views_than_the_sample_holds(store):
    store.send(store.events(IDS, "purchase", hours_ago=72) + store.events(IDS, hours_ago=73))
    store.send(store.events(["p1"] * (EVENTS + 1)))
    assert "checkout" in store.check("events_arriving").remedy
    store.send(store.events(IDS[:1], "purchase", hours_ago=20))
    assert store.check("events_arriving").status == "ok"


def visits(browser, buyer, *, browses_again):
    """Sixty people look at an item, and half of them buy it."""
    rows = [(browser(n), "p1", "view") for n in range(60)]
    for kind in ("view", "purchase") if browses_again else ("purchase",):
        rows += [(buyer(n), "p1", kind) for n in range(30)]
    return rows


def long_id(n):
    return str(uuid.UUID(int=n))


@pytest.mark.parametrize(
    ("browser", "buyer", "browses_again", "sign"),
    [
        ("session-{}".format, "account-{}".format, True, "named like sessions"),
        (long_id, str, True, "another form of id"),
        (long_id, lambda n: long_id(1_000 + n), False, "did not browse"),
    ],
)
def test_sessions_that_are_never_merged(store, database, browser, buyer, browses_again, sign):
    store.send(visits(browser, buyer, browses_again=browses_again))
    found = store.check("sessions")
    assert (found.status, found.examples) == ("warning", [])
    assert sign in found.detail
    with database.write() as connection:
        record_merge(connection, browser(100), buyer(1))
    assert store.check("sessions").status == "ok"


@pytest.mark.parametrize("name", ["session-{}".format, long_id])
def test_a_site_without_sign_in_has_nothing_to_merge(store, name):
    store.send(visits(name, name, browses_again=False))
    assert store.check("sessions").status == "ok"
