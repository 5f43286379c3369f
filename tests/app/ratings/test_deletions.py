"""A deletion beats the writes that are older than it, however late they come."""

from datetime import UTC, datetime, timedelta
from itertools import permutations
from threading import Event

import pytest

from app.core.values import now
from app.ratings import deletions
from app.ratings.tables import rating_deletions
from models.data.profile import DAY
from tests.app.events.test_users import merge, ratings_of
from tests.app.imports.support import rows_of
from tests.app.imports.test_uploads import finished, upload


def day(number):
    return f"2025-01-{number:02}T00:00:00Z"


@pytest.fixture
def write(admin):
    admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1})

    def write(rating, time=None, user="ann", item="a"):
        row = {"user": user, "item": item, "rating": rating, "timestamp": time}
        counts = admin.post("/v1/ratings", json={"ratings": [row]}).raise_for_status().json()
        return next(name for name, count in counts.items() if count)

    return write


def test_a_late_retry_does_not_bring_a_rating_back(admin, write):
    ahead = (datetime.now(UTC) + timedelta(seconds=50)).isoformat()
    for item, rated, deleted in (("a", day(1), None), ("b", day(1), day(2)), ("c", ahead, None)):
        outcomes = [write(4, rated, item=item), write(None, deleted, item=item), write(4, rated, item=item)]
        assert outcomes == ["added", "deleted", "stale"]
    assert ratings_of(admin, "ann") == {}
    assert [write(5), write(2, day(1)), write(3, day(3), item="b")] == ["added", "stale", "added"]
    assert ratings_of(admin, "ann") == {"a": 5, "b": 3}


@pytest.mark.parametrize(("values", "left"), [((4, 2, None), {}), ((4, None, 2), {"a": 2})])
def test_the_order_of_arrival_makes_no_difference(admin, write, values, left):
    for user, order in enumerate(permutations(enumerate(values, 1))):
        for number, rating in order:
            write(rating, day(number), user=str(user))
        assert ratings_of(admin, user) == left, order


def test_a_deletion_with_a_wrong_date_does_not_freeze_the_rating(write):
    assert [write(4, day(1)), write(None, "2999-01-01T00:00:00Z")] == ["added", "deleted"]
    soon = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
    assert [write(4, day(1)), write(4, soon)] == ["stale", "added"]


def test_it_holds_through_merges_and_imports_and_goes_with_its_user(admin, database, write):
    write(None, day(5), user="visit")
    write(None, day(5), item="b")
    write(4, day(1), user="visit", item="b")
    merge(admin, "visit", "ann")
    assert write(4, day(1), user="visit") == "stale"
    log = "user,item,rating,timestamp\n" + "".join(f"visit,{item},3,{day(1)}\n" for item in "abc")
    for dry_run in (True, False):
        counts = finished(admin, database, upload(admin, log, dry_run=dry_run))["summary"]["counts"]
        assert (counts["added"], counts["stale"]) == (1, 2)
    assert ratings_of(admin, "ann") == {"c": 3}
    admin.delete("/v1/users/ann").raise_for_status()
    assert rows_of(database, rating_deletions) == []


def test_it_is_remembered_for_a_week(database, write, monkeypatch):
    write(None, day(5))
    for days, outcome in ((6.99, "stale"), (7.01, "added")):
        monkeypatch.setattr(deletions, "now", lambda days=days: now() + int(days * DAY))
        deletions.purge_deletions(database, Event())
        assert write(4, day(1)) == outcome
