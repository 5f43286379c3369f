"""Writing and reading events, and their types."""

import json

from app.events.tables import MAX_TYPES
from tests.app.events.support import TIME, counts, event, items_of, send, stored
from tests.app.support import wait_until


def test_events_come_back_as_sent_oldest_first_and_ties_as_they_came(client):
    full = {
        "order": "o-1",
        "item": 'é\\N"/',
        "type": "Käufe\\",
        "timestamp": "1969-12-31T23:59:59.000001Z",
        "value": 0.1 + 0.2,
    }
    full |= {"id": "\\.", "recommendation": "r1"}
    send(client, *(event(item=item, timestamp=TIME) for item in "cab"), event(item="z"), event(item="y"))
    send(client, event(item="a", type="cart", timestamp="2025-01-31T10:30:00+01:00", value=0), event(**full))

    found = stored(client, "ann")
    assert found[0] == full
    assert "".join(each["item"] for each in found[1:]) == "cabazy"
    assert [each["value"] for each in found[3:5]] == [None, 0]
    assert client.get("/v1/users/ann").json()["events"] == found
    first = client.get("/v1/events?user=ann&n=4").json()
    last = client.get(f"/v1/events?user=ann&n=3&offset={first['next_offset']}").json()
    assert (first["events"] + last["events"], last["next_offset"]) == (found, None)
    assert stored(client, "nobody") == []
    assert client.get("/v1/items/z").status_code == 200


def test_an_event_is_the_same_by_its_id_or_else_by_user_item_type_and_given_time(client, admin):
    timed = event(timestamp=TIME)
    assert send(client) == (0, 0)
    assert send(client, timed, timed | {"value": 2}) == (1, 1)
    assert send(client, timed) == (0, 1)
    others = [
        timed | change for change in ({"user": "bob"}, {"item": "b"}, {"type": "cart"}, {"id": 1}, {"id": 2})
    ]
    assert send(client, *others) == (5, 0)
    assert send(client, event(id="3"), event(id="3")) == (1, 1)
    assert send(client, event(), event()) == send(client, event(), event()) == (2, 0)
    assert counts(admin) == {"cart": 1, "view": 10}
    assert 'foretaste_events_added_total{type="view"} 10.0' in admin.get("/metrics").text
    # What was read can be sent back, ids or not.
    assert send(client, *(each | {"user": "ann", "id": None} for each in stored(client, "ann"))) == (0, 10)


def test_bad_input_names_its_field_and_stores_nothing(client, admin):
    bad = {
        "user": ["", None, "a\x00"],
        "item": ["x" * 257, 1.5],
        "type": ["", "x" * 65, "a\tb", "\ud800", 5, None, ".."],
        "timestamp": [1738315800, "2025-01-31T09:30:00", "0001-01-01T00:00:00+01:00"],
        "value": ["1", True, float("nan"), 10**400],
        "id": [""],
        "recommendation": [[]],
        "rating": [5],
    }
    for field, values in bad.items():
        for value in values:
            body = json.dumps({"events": [event(), event() | {field: value}]})
            reply = client.post("/v1/events", content=body, headers={"Content-Type": "application/json"})
            assert reply.status_code == 422, (field, value)
            assert reply.json()["errors"][0]["field"] == f"events[1].{field}"
    assert client.get("/v1/events").json()["errors"][0]["field"] == "user"
    assert admin.put(f"/v1/admin/event-types/{'x' * 65}", json={}).json()["errors"][0]["field"] == "type"
    assert admin.put("/v1/admin/event-types/x", json={"meaning": "love"}).status_code == 422
    assert counts(admin) == {}
    assert client.get("/v1/items").json()["items"] == []


def test_the_longest_fields_fit_the_indexes(client):
    def text(length, start):
        return "".join(chr(0x20000 + (start + n) * 7919 % 40_000) for n in range(length))

    longest = event(text(256, 0), text(256, 300), text(64, 600), timestamp="9999-12-31T23:59:59Z")
    assert send(client, longest, longest | {"id": text(256, 900)}) == (2, 0)


def test_types_are_limited_and_ignoring_one_makes_room(client, admin):
    send(client, *(event(type=f"t{n}") for n in range(MAX_TYPES)))
    refused = client.post(
        "/v1/events", json={"events": [event("bob", "new", "t1"), event("bob", type="more")]}
    )
    assert (refused.status_code, refused.json()["code"]) == (422, "too_many_types")
    assert refused.json()["errors"][0]["field"] == "events[1].type"
    assert (stored(client, "bob"), client.get("/v1/items/new").status_code) == ([], 404)
    assert admin.put("/v1/admin/event-types/more", json={}).status_code == 422

    admin.put("/v1/admin/event-types/t0", json={"meaning": "ignored"}).raise_for_status()
    assert send(client, event(type="more"), event(type="t0")) == (2, 0)
    assert admin.put("/v1/admin/event-types/t0", json={}).status_code == 422


def test_a_meaning_is_replaced_whole_and_reaches_the_snapshot(client, admin):
    send(client, event(type="sent/back"))
    path, fields = "/v1/admin/event-types/sent%2Fback", {"meaning": "dislike", "public": True}
    expected = {"type": "sent/back", "count": 1, "role": None, **fields}
    assert client.put(path, json=fields).status_code == 403
    assert admin.put(path, json=fields).json() == expected
    assert admin.get("/v1/admin/event-types").json() == {"event_types": [expected]}
    assert client.app.state.live.snapshot.known_types.meanings["sent/back"] == "dislike"
    assert admin.put(path, json={}).json() == expected | {"meaning": "interest", "public": False}
    assert client.app.state.live.snapshot.known_types.meanings["sent/back"] == "interest"


def test_before_the_first_model_lists_count_people_with_events(client, admin):
    def listed():
        found = client.post("/v1/recommendations", json={}).json()["recommendations"]
        return "".join(each["item"] for each in found)

    send(client, *[event("bot", "a")] * 9, *(event(user, "b") for user in "uv"))
    send(client, *(event(user, "c", "hide") for user in "uvw"))
    wait_until(lambda: listed() == "cba", 20)
    admin.put("/v1/admin/event-types/hide", json={"meaning": "dislike"})
    wait_until(lambda: listed() == "bac", 20)
    assert items_of(client, "w") == "c"
