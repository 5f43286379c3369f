"""The period asked for is the period counted, however few of its events a server can hold."""

import random
from collections import Counter, defaultdict
from datetime import datetime
from threading import Event

import pytest
import sqlalchemy as sa

from app.core.errors import DatabaseUnavailable
from app.core.values import now, to_microseconds
from app.events import recent, window
from app.events.removal import expire_events
from app.events.service import EventRow
from app.events.tables import events
from app.exports.list_source import ListSource, ListSpec
from app.placements.outcomes.membership import keep_expiring
from models.data.profile import DAY, HOUR
from tests.app.support import wait_until
from tests.app.trending.support import THEN, crowd

WEEK = {"hours": 7 * 24}
BESTSELLERS = {**WEEK, "types": ["purchase"]}
MEANINGS = {"view": "interest", "cart": "interest", "Order": "interest", "no": "dislike", "shown": "ignored"}
BOT = 12


@pytest.fixture
def busy(store, monkeypatch):
    """A site whose views of the last hour fill the window."""
    monkeypatch.setattr(recent, "MOST_EVENTS", 30)
    store(
        crowd("last month", 9, THEN - 30 * DAY, "purchase"),
        crowd("best", 5, THEN - 6 * DAY, "purchase"),
        crowd("next", 3, THEN - 2 * DAY, "purchase"),
        crowd("seen", 40),
    )


def by_brute_force(database, hours, types):
    with database.read() as connection:
        rows = connection.execute(sa.select(*events.c["user_id", "item_id", "type", "timestamp"])).all()
    liked = {name for name, meaning in MEANINGS.items() if meaning == "interest"}
    counted, by_user = set(types) or liked, defaultdict(list)
    for user, *event in rows:
        by_user[user].append(event)
    people = {}
    for user, own in by_user.items():
        times = sorted(time for _, kind, time in own if kind in liked | counted)[-BOT:]
        if len(times) < BOT or times[-1] - times[0] >= DAY:
            people[user] = own
    until = max(time for own in people.values() for _, kind, time in own if kind in liked | counted)
    stayed, passed, times = Counter(), Counter(), []
    for own in people.values():
        within = [
            (item, time) for item, kind, time in own if kind in counted and time >= until - hours * HOUR
        ]
        kinds = [kind for _, kind, _ in own if MEANINGS[kind] != "ignored" or kind in counted]
        (stayed if len(kinds) > 1 or kinds == ["Order"] else passed).update({item for item, _ in within})
        times += [time for _, time in within]
    scores = {item: stayed[item] + passed[item] / (50 if stayed else 1) for item in stayed + passed}
    return scores, min(times, default=None), until


@pytest.mark.parametrize("room", [40, 10_000], ids=["by tally", "by window"])
def test_counts_are_those_of_brute_force_through_every_change(
    client, admin, database, store, monkeypatch, room
):
    monkeypatch.setattr(recent, "MOST_EVENTS", room)
    monkeypatch.setattr(recent, "MOST_PER_USER", BOT)
    draw, clock, users = random.Random(room), now() - 40 * DAY, []
    for name, meaning in MEANINGS.items():
        admin.put(f"/v1/admin/event-types/{name}", json={"meaning": meaning}).raise_for_status()

    def some_events(count, days):
        for _ in range(count):
            if not users or draw.random() < 0.5:
                users.append(f"u{len(users)}")
            user = users[-1] if draw.random() < 0.6 else draw.choice(users)
            kind = draw.choices(list(MEANINGS), [10, 2, 2, 1, 2])[0]
            yield EventRow(user, f"i{draw.randrange(12)}", kind, clock - draw.randrange(days * DAY))

    store(some_events(300, 20))
    for turn in range(16):
        clock += draw.randrange(2 * DAY)
        store(some_events(25, 2), some_events(5, 12))
        if turn in (2, 9):
            store([EventRow("bot", f"i{n % 3}", "view", clock - n) for n in range(BOT + 3)])
        elif turn == 4:  # it has slowed down, and is a person again
            store([EventRow("bot", "i5", "view", clock)])
        elif turn == 6:
            for user in users[-6:-1]:
                client.post("/v1/user-merges", json={"from": user, "into": users[-1]}).raise_for_status()
        elif turn == 8:
            assert client.delete("/v1/events?user=bot&item=i0").json()["deleted"]
        elif turn == 11:
            client.delete(f"/v1/users/{users[-2]}").raise_for_status()
        elif turn == 13:
            expire_events(database, (now() - clock) // DAY + 5, Event(), keep_expiring)
        for hours, types in [(168, []), (168, ["Order"]), (72, ["view", "cart"]), (500, ["no", "shown"])]:
            reply = client.post("/v1/trending", json={"hours": hours, "types": types, "n": 100}).json()
            scores, *times = by_brute_force(database, hours, types)
            assert {each["item"]: each["score"] for each in reply["items"]} == pytest.approx(scores), turn
            assert [
                to_microseconds(datetime.fromisoformat(reply[end])) for end in ("since", "until")
            ] == times


def test_views_push_no_purchases_out(busy, trending, client, admin, database):
    assert trending(**BESTSELLERS) == ["best", "next"]
    assert trending(types=["purchase"]) == ["next", "best", "last month"]
    admin.put("/v1/admin/placements/best", json={"kind": "trending", **BESTSELLERS}).raise_for_status()
    placed = client.post("/v1/placements/best", json={}).json()["items"]
    assert [(each["item"], each["score"]) for each in placed] == [("best", 5), ("next", 3)]
    exported = ListSource(database, ListSpec.of(database, "best", None)).rows_of(["ann"])
    assert [row[2] for row in exported] == ["best", "next"]


def test_a_regulars_older_events_count_in_a_period(store, trending, monkeypatch):
    monkeypatch.setattr(recent, "MOST_PER_USER", 5)
    views = [EventRow("ann", "seen", "view", THEN - n * DAY) for n in range(5)]
    store(views, [EventRow("ann", "bought", "purchase", THEN - 6 * DAY)])
    assert trending(**BESTSELLERS) == trending(types=["purchase"]) == ["bought"]


def test_new_events_are_followed_without_counting_the_period_again(busy, store, trending, monkeypatch):
    assert trending(**BESTSELLERS) == ["best", "next"]
    monkeypatch.setattr(window.PeriodCount, "fill", None)
    store(crowd("new", 4, THEN + 2 * DAY, "purchase"))
    assert trending(**BESTSELLERS) == ["new", "next"]


def test_while_the_database_is_away_a_count_stands_and_a_new_one_says_what_it_lacks(
    busy, client, trending, monkeypatch
):
    def away(_database):
        raise DatabaseUnavailable("Away.")

    before = client.post("/v1/trending", json=BESTSELLERS).json()
    monkeypatch.setattr(window, "settled_arrival", away)
    assert client.post("/v1/trending", json=BESTSELLERS).json() == before
    assert len(before["items"]) == 2
    other = client.post("/v1/trending", json=WEEK).json()
    assert other["since"] == other["until"]
    assert "only the newest were counted" in other["warnings"][0]


def test_a_slow_count_holds_up_no_write_and_no_page(busy, client, admin, trending, monkeypatch):
    fill, has_begun, may_end = window.PeriodCount.fill, Event(), Event()

    def slow(*given):
        found = fill(*given)
        has_begun.set()
        may_end.wait(60)
        return found

    assert trending()
    monkeypatch.setattr(window.PeriodCount, "fill", slow)
    monkeypatch.setattr(window, "REQUEST_SECONDS", 0.2)
    admin.put("/v1/admin/placements/week", json={"kind": "trending", **WEEK}).raise_for_status()
    assert client.post("/v1/trending", json=WEEK).json()["code"] == "not_ready"
    assert has_begun.wait(60)
    assert client.post("/v1/placements/week", json={}).json()["items"][0]["item"] == "seen"
    client.delete("/v1/users/best-0").raise_for_status()
    may_end.set()

    def scores():
        return [each["score"] for each in client.post("/v1/trending", json=WEEK).json().get("items", ())]

    wait_until(lambda: scores()[:2] == [4, 3])


def test_only_so_many_tallies_are_kept(busy, client, trending, monkeypatch):
    monkeypatch.setattr(window, "_MOST_TALLIES", 2)
    for hours in (150, 160, 170, 150):
        assert trending(hours=hours, types=["purchase"]) == ["best", "next"]
    assert len(client.app.state.live.windows._tallies) == 2
