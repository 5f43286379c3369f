"""`POST /v1/trending`. Events are written beside the app, as another server would."""

import pytest
import sqlalchemy as sa

from app.core.errors import DatabaseUnavailable
from app.core.values import from_microseconds, now
from app.events import reading, recent, window
from app.events.service import EventRow, write_events
from models.data.profile import DAY, HOUR
from models.ranking import candidates
from tests.app.support import ITEMS
from tests.app.trending.support import THEN, crowd

IN_2099 = 47_200 * DAY


def test_an_empty_store_has_no_trend_and_new_events_show_without_a_model(client, store, trending):
    assert client.post("/v1/trending", json={}).json() == {"since": None, "until": None, "items": []}
    store(crowd("b", 2, None), crowd("a", 3, None))
    assert trending() == ["a", "b"]
    store(crowd("c", 5, None))
    assert trending() == ["c", "a", "b"]
    assert trending(n=1, offset=1) == ["a"]
    assert trending(offset=3) == trending(types=["unheard of"]) == []


def test_people_count_and_nobody_makes_a_trend_alone(store, trending):
    busy = [EventRow("busy", "hyped", kind, THEN - n) for n in range(200) for kind in ("view", "cart")]
    store(
        busy,
        crowd("liked", 2, THEN - 9 * DAY, "buy"),
        crowd("old", 1, THEN - 30 * DAY, "buy"),
        [EventRow("busy", "old", "view", THEN)],
    )
    assert trending() == ["liked", "old", "hyped"]
    assert trending(hours=10_000) == ["liked", "old", "hyped"]


@pytest.mark.parametrize("is_followed", [False, True], ids=["at the first read", "as it arrives"])
def test_a_bot_neither_shows_nor_pushes_others_out(store, trending, monkeypatch, is_followed):
    monkeypatch.setattr(recent, "MOST_EVENTS", 60)
    monkeypatch.setattr(recent, "MOST_PER_USER", 20)
    monkeypatch.setattr(reading, "_PAGE", 7)
    read, columns = [], reading.NewestEvents._columns
    monkeypatch.setattr(
        reading.NewestEvents, "_columns", lambda *given: read.extend(given[1]) or columns(*given)
    )
    store(crowd("a", 12), crowd("b", 11), crowd("c", 10))  # all at one time, across the pages
    if is_followed:
        assert trending() == ["a", "b", "c"]
    store([EventRow("bot", f"spam{n % 50}", "view", THEN + 5 * DAY + n) for n in range(1_000)])
    assert trending(hours=1) == trending() == ["a", "b", "c"]
    assert len(read) == (1_033 if is_followed else 33 + 21)


def test_without_a_period_the_window_is_bounded_and_keeps_the_newest(store, trending, monkeypatch):
    monkeypatch.setattr(recent, "MOST_EVENTS", 5)
    store(crowd("new", 2), crowd("older", 3, THEN - HOUR), crowd("oldest", 9, THEN - DAY))
    assert trending() == ["older", "new"]
    store(crowd("newest", 3, THEN + 1))
    assert trending() == ["newest", "new"]


def test_ages_count_from_the_newest_event_and_never_past_the_clock(client, store, trending):
    store(crowd("today", 3), crowd("last week", 9, THEN - 7 * DAY), crowd("never", 5, IN_2099))
    for _ in ("at the first read", "as it arrives"):
        assert trending() == ["today", "last week"]
        assert trending(hours=24) == ["today"]
        store(crowd("never", 8, IN_2099 + 1))
    reply = client.post("/v1/trending", json={"hours": 7 * 24}).json()
    assert [(each["item"], each["score"]) for each in reply["items"]] == [("last week", 9), ("today", 3)]
    assert reply["until"] == from_microseconds(THEN).isoformat().replace("+00:00", "Z")

    store(crowd("early", 2, now() + 12 * HOUR), crowd("live", 3, now() - HOUR))
    assert trending(hours=2) == ["live", "early"]
    assert trending() == ["live", "early", "last week", "today"]


def test_dislikes_and_ignored_types_count_only_if_named(admin, store, trending):
    store(
        crowd("seen", 2),
        crowd("saved", 3, kind="save"),
        crowd("sent back", 4, kind="return"),
        crowd("shown", 5, kind="shown"),
    )
    assert trending() == ["shown", "saved", "seen"]
    assert trending(types=["return"]) == ["sent back"]
    for name, meaning in [("return", "dislike"), ("shown", "ignored")]:
        admin.put(f"/v1/admin/event-types/{name}", json={"meaning": meaning}).raise_for_status()
    store(crowd("shown", 9, THEN + 9 * DAY, "shown"))
    assert trending() == trending(hours=1) == trending(types=[]) == ["saved", "seen"]
    assert trending(types=["view", "return"]) == ["sent back", "seen"]
    assert trending(types=["shown"]) == ["shown"]


def test_erased_users_are_forgotten_and_merged_ones_count_once(client, store, trending):
    store(crowd("a", 3), crowd("b", 3), crowd("c", 1))
    assert trending(hours=1) == ["a", "b", "c"]
    client.post("/v1/user-merges", json={"from": "a-0", "into": "a-1"}).raise_for_status()
    assert trending(hours=1) == ["b", "a", "c"]
    client.delete("/v1/users/c-0").raise_for_status()
    assert trending(hours=1) == ["b", "a"]


def test_filters_and_pages_are_exact_across_tiers_for_trained_and_new_items(
    trained, client, store, trending, monkeypatch
):
    monkeypatch.setattr(candidates, "TIER_SIZE", 3)
    people = {item: 1 + (n * 7) % 5 for n, item in enumerate([*ITEMS, "new 2", "new 1", "a new one"])}
    store(*(crowd(item, count) for item, count in people.items()))
    client.put("/v1/items/i2", json={"hidden": True}).raise_for_status()
    for item in ("i3", "new 1"):
        client.put(f"/v1/items/{item}", json={"categories": ["Tea"]}).raise_for_status()
    expected = sorted(people.keys() - {"i2"}, key=lambda item: (-people[item], item))
    assert trending(n=100) == expected
    assert [item for offset in range(0, 24, 4) for item in trending(n=4, offset=offset)] == expected
    assert trending(categories=["Tea"]) == [item for item in expected if item in ("i3", "new 1")]
    assert trending(candidates=expected[-2:], exclude=expected[-1:]) == expected[-2:-1]


def test_an_item_shows_once_this_server_has_heard_of_it(client, database, store, trending):
    store(crowd("a", 2))
    client.app.state.live.stop()
    with database.write() as connection:
        write_events(connection, crowd("b", 3))
    assert trending() == ["a"]
    client.app.state.live.refresh()
    assert trending() == ["b", "a"]
    client.put("/v1/items/c", json={}).raise_for_status()
    client.delete("/v1/items/b").raise_for_status()
    assert trending() == ["a"]


def test_requests_answer_from_memory_even_while_the_database_is_away(client, store, trending, monkeypatch):
    def away(_database):
        raise DatabaseUnavailable("Away.")

    store(crowd("a", 2))
    with monkeypatch.context() as outage:
        outage.setattr(window, "settled_arrival", away)
        assert client.post("/v1/trending", json={}).json()["code"] == "database_unavailable"
    assert trending() == ["a"]
    statements = []
    sa.event.listen(
        client.app.state.database.engine, "before_cursor_execute", lambda *given: statements.append(given[2])
    )
    assert trending(hours=3) == ["a"]
    assert statements
    assert not [each for each in statements if "FROM events " in each]
    monkeypatch.setattr(window, "settled_arrival", away)
    assert trending() == ["a"]


def test_bad_input_names_its_field(client):
    for field, values in {
        "hours": [0, -1, "24", True, 1e300],
        "types": ["view", [""], ["x" * 65], ["\0"], ["view"] * 101],
        "n": [0, 1_001],
        "user": ["u1"],
    }.items():
        for value in values:
            reply = client.post("/v1/trending", json={field: value})
            assert (reply.status_code, reply.json()["errors"][0]["field"].split("[")[0]) == (422, field)
