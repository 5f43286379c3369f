"""Stored users whose requests arrive together are read together."""

import asyncio
from functools import partial
from random import Random
from threading import Event

import pytest

from app.core.errors import BadInput, DatabaseUnavailable
from app.core.http.queues import Queues
from app.events.service import EventRow, write_events
from app.ratings.profiles import Wanted, read_users, stored_profile, stored_profiles
from app.recommendations import answering
from app.recommendations.answering import ProfileReader
from models.data.profile import DAY
from models.data.profile import Event as Visit

ODD = 'a "quoted" \\ é 🍿'


def view(user, item, **more):
    return {"user": user, "item": item, "type": "view", **more}


@pytest.fixture
def reads(monkeypatch):
    """The users of each statement."""
    found = []

    def noting(read, connection, wanted):
        found.append([each.user for each in wanted])
        if "bad" in found[-1]:
            raise BadInput("This one cannot be read.")
        if "away" in found[-1]:
            raise DatabaseUnavailable("The database is away.")
        return read(connection, wanted)

    for read in (read_users, stored_profiles):
        monkeypatch.setattr(answering, read.__name__, partial(noting, read))
    return found


def together(database, *wanted):
    async def ask():
        reader = ProfileReader(database, Queues())
        return await asyncio.gather(*map(reader.read, wanted), return_exceptions=True)

    return asyncio.run(ask())


def test_each_gets_their_own_from_one_statement(client, admin, database, reads):
    admin.put("/v1/admin/scale", json={"min": 0, "max": 1, "step": None}).raise_for_status()
    rated = {"user": ODD, "item": ODD, "rating": 1 / 3, "timestamp": "2020-01-01T00:00:00Z"}
    client.post("/v1/ratings", json={"ratings": [rated]}).raise_for_status()
    bought = view("ann", "b", type="purchase", value=0.1 + 0.2, timestamp="2020-01-01T00:00:01Z")
    client.post(
        "/v1/events", json={"events": [view("old", "a"), bought, view("gone", "a")]}
    ).raise_for_status()
    client.post("/v1/user-merges", json={"from": "old", "into": "ann"}).raise_for_status()
    client.delete("/v1/users/gone").raise_for_status()

    wanted = Wanted(ODD), Wanted("ann"), Wanted("old", {"purchase"}), Wanted("gone"), Wanted("ann")
    odd, ann, old, gone, again = together(database, *wanted)
    assert len(reads) == 1
    assert (odd.profile.ratings, odd.profile.times) == ({ODD: 1 / 3}, {ODD: 1_577_836_800_000_000})
    assert ann.profile.events[0] == Visit("b", "purchase", 1_577_836_801_000_000, 0.1 + 0.2)
    assert (ann.profile.excluded, again) == ({"a", "b"}, ann)
    assert (old.user, old.profile.events, old.profile.excluded) == ("ann", ann.profile.events, {"b"})
    assert not gone.profile.shown


def test_a_user_at_fault_fails_alone_and_an_outage_is_not_asked_again(database, reads):
    first, bad, last = together(database, Wanted("ann"), Wanted("bad"), Wanted("bob"))
    assert (first.user, type(bad), last.user) == ("ann", BadInput, "bob")
    reads.clear()
    assert {type(each) for each in together(database, Wanted("ann"), Wanted("away"))} == {DatabaseUnavailable}
    assert len(reads) == 1


def test_a_very_long_history_is_read_whole_but_apart(client, database, reads):
    events = [view("busy", "bought", type="purchase"), *[view("busy", "a")] * 1_000, view("ann", "a")]
    client.post("/v1/events", json={"events": events}).raise_for_status()
    busy, ann = together(database, Wanted("busy"), Wanted("ann"))
    assert reads == [["busy", "ann"], ["busy"]]
    assert (busy.profile.excluded, ann.profile.excluded) == ({"a", "bought"}, {"a"})


@pytest.mark.parametrize("count", [1, 40, 1_000, 1_001, 1_500])
def test_stored_events_come_by_time_and_then_by_arrival(client, admin, database, count):
    admin.put("/v1/admin/event-types/shown", json={"meaning": "ignored"}).raise_for_status()
    random = Random(count)
    given = [
        Visit(f"i{n}", random.choice(["view", "view", "purchase", "shown"]), random.randrange(9) * DAY, n / 3)
        for n in random.sample(range(count), count)
    ]
    with database.write() as connection:
        write_events(connection, [EventRow("ann", *each) for each in given])
    [ann] = together(database, Wanted("ann"))
    counted = sorted((each for each in given if each.type != "shown"), key=lambda each: each.time)
    assert list(ann.profile.events) == counted[-1_000:]


def test_an_ignored_event_does_not_date_one_from_the_future(client, admin, database):
    admin.put("/v1/admin/event-types/shown", json={"meaning": "ignored"}).raise_for_status()
    rows = [("a", "view", 400 * DAY), ("b", "view", 50_000 * DAY)]
    with database.write() as connection:
        write_events(connection, [EventRow(user, *row) for user in ("ann", "bob") for row in rows])
        write_events(connection, [EventRow("bob", "c", "shown", DAY)])
    ann, bob = together(database, Wanted("ann"), Wanted("bob"))
    assert (len(ann.profile.events), ann.profile) == (2, bob.profile)


def test_a_request_joins_no_read_that_has_begun_and_waits_for_no_slow_one(client, database, monkeypatch):
    has_read, may_end = Event(), Event()

    def slow_at_first(connection, wanted):
        found = read_users(connection, wanted)
        if not has_read.is_set():
            has_read.set()
            assert may_end.wait(60)
        return found

    async def ask():
        reader = ProfileReader(database, Queues())
        early = reader.read(Wanted("ann"))
        await asyncio.to_thread(has_read.wait)
        await asyncio.to_thread(client.post, "/v1/events", json={"events": [view("ann", "a")]})
        late = await asyncio.wait_for(reader.read(Wanted("ann")), 30)
        may_end.set()
        return (await early).profile.shown, late.profile.shown

    monkeypatch.setattr(answering, "read_users", slow_at_first)
    assert asyncio.run(ask()) == (set(), {"a"})
    with database.read() as connection:
        assert stored_profile(connection, "ann").shown == {"a"}
