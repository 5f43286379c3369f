"""Which events are the same, and deleting them."""

import random

import pytest

from app.events import removal
from tests.app.events.support import TIME, counts, event, items_of, send, stored
from tests.app.events.test_users import merge
from tests.app.support import wait_until


def delete(client, **query):
    return client.delete("/v1/events", params=query).raise_for_status().json()["deleted"]


def test_the_lines_of_an_order_may_share_its_number(client):
    order = [event("ann", item, "purchase", id="order-7") for item in "ab"]
    others = [event("bob", "a", "purchase", id="order-7"), event("ann", "a", "refund", id="order-7")]
    assert send(client, *order, *others) == (4, 0)
    assert send(client, *order, *others, order[0] | {"timestamp": TIME, "value": 3}) == (0, 5)


def test_a_repeat_is_known_after_a_merge(client, admin):
    send(
        client, *(event(user, item, id="1") for user, item in (("ann", "a"), ("visit", "a"), ("visit", "b")))
    )
    assert merge(client, "visit", "ann").json()["events"] == 1
    assert send(client, event("visit", "a", id="1"), event("ann", "b", id="1")) == (0, 2)
    assert (items_of(client, "ann"), counts(admin)) == ("ab", {"view": 2})


@pytest.mark.parametrize("has_id", ["ann", "visit"])
def test_a_merge_keeps_an_event_in_one_form(client, admin, has_id):
    for user in ("visit", "ann"):
        send(client, event(user, timestamp=TIME, id="7" if user == has_id else None))
    assert merge(client, "visit", "ann").json()["events"] == 0
    assert ([each["id"] for each in stored(client, "ann")], counts(admin)) == (["7"], {"view": 1})


def test_the_longest_ids_fit_beside_each_other(client):
    draw = random.Random(0)

    def text(length):
        return "".join(chr(draw.randrange(0x20000, 0x2A000)) for _ in range(length))

    longest = event(text(256), text(256), text(64), id=text(256))
    assert [send(client, longest, longest | {"item": "b"}) for _ in range(2)] == [(2, 0), (0, 2)]


def test_a_long_history_is_merged_in_short_transactions(client, admin, monkeypatch):
    monkeypatch.setattr(removal, "BATCH", 3)
    send(client, event("ann", "c", id="c"), *(event("visit", item, id=item) for item in "abcdefghij"))
    commits, writer = [], client.app.state.writer
    monkeypatch.setitem(vars(writer), "after_commit", lambda: commits.append(len(stored(client, "visit"))))
    assert merge(client, "visit", "ann").json()["events"] == 9
    assert commits == [7, 4, 1, 10]
    assert (items_of(client, "ann"), counts(admin)) == ("cabdefghij", {"view": 10})


def test_events_are_deleted_by_user_item_and_type(client, admin, monkeypatch):
    monkeypatch.setattr(removal, "BATCH", 2)
    send(
        client,
        *(
            event(user, item, kind, timestamp=TIME)
            for user in ("visit", "bob")
            for item in "abc"
            for kind in ("view", "cart", "purchase")
        ),
    )
    merge(client, "visit", "ann")
    assert delete(client, user="ann", item="a", type="cart") == 1
    assert delete(client, user="visit", item="b") == 3
    assert delete(client, user="ann", type="view") == 2
    assert [(each["item"], each["type"]) for each in stored(client, "ann")] == [
        ("a", "purchase"),
        ("c", "cart"),
        ("c", "purchase"),
    ]
    assert [delete(client, user=user) for user in ("ann", "ann", "nobody")] == [3, 0, 0]
    assert counts(admin) == {"view": 3, "cart": 3, "purchase": 3}
    assert send(client, event("ann", timestamp=TIME)) == (1, 0)


def test_a_deletion_needs_a_user_and_knows_its_fields(client):
    send(client, event())
    for query in ("", "type=view", "item=a", "user=", "user=ann&item=", "user=ann&types=cart"):
        assert client.delete(f"/v1/events?{query}").status_code == 422, query
    assert items_of(client, "ann") == "a"


def test_deleted_events_leave_lists_and_trends(client, trained):
    def listed():
        reply = client.post("/v1/recommendations", json={"user": "ann", "n": 100}).json()
        return {each["item"] for each in reply["recommendations"]}

    def trending():
        return [each["item"] for each in client.post("/v1/trending", json={}).json()["items"]]

    send(client, event("ann", "i1"))
    assert ("i1" in listed(), trending()) == (False, ["i1"])
    delete(client, user="ann", item="i1")
    assert "i1" in listed()
    wait_until(lambda: not trending())
