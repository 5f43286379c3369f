"""The webhook for Segment and RudderStack."""

import json

import pytest

from app.imports.options import ImportOptions
from tests.app.imports.support import import_events, logged, quiet

PATH = "/v1/sources/segment"
PRODUCTS = [{"product_id": 7, "price": 2.5, "quantity": 2}, {"product_id": "7", "price": "3"}, {"sku": "b"}]


def track(event, minute, properties, **ids):
    when = {"messageId": f"m{minute}", "timestamp": f"2025-03-01T10:{minute:02}:00.000Z"}
    return {"type": "track", "event": event, "properties": properties, "anonymousId": "visit"} | when | ids


VISIT = [
    {"type": "page", "anonymousId": "visit", "properties": {"path": "/"}},
    track("Product List Viewed", 0, {"products": PRODUCTS}),
    track("Product Viewed", 1, {"product_id": "7", "price": 2.5}, userId=""),
    track("Product Removed", 2, {"product_id": "b"}, userId=None),
    {"type": "identify", "anonymousId": "visit", "userId": "ann", "traits": {"plan": "gold"}},
    track("Order Completed", 3, {"order_id": "T1", "products": PRODUCTS}, userId="ann"),
    track("Newsletter Opened", 4, {}, userId="ann"),
]
STORED = [("ann", "7", "view", None), ("ann", "b", "remove_from_cart", None)]
STORED += [("ann", "7", "purchase", 8), ("ann", "b", "purchase", None)]


@pytest.mark.parametrize(
    "bodies", [VISIT, VISIT[::-1], [VISIT], [{"batch": VISIT}]], ids=["singly", "reversed", "list", "batch"]
)
def test_a_visit_counts_once_however_it_is_sent_and_sent_again(client, admin, database, bodies):
    for added in (4, 0):
        replies = [client.post(PATH, json=body).raise_for_status().json() for body in bodies]
        totals = [
            sum(reply[name] for reply in replies) for name in ("added", "unchanged", "merged", "ignored")
        ]
        assert (totals, logged(database)) == ([added, 4 - added, 1, 3], STORED)
    types = admin.get("/v1/admin/event-types").json()["event_types"]
    assert [(each["meaning"], each["role"]) for each in types] == [
        ("interest", "purchase"),
        ("ignored", None),
        ("interest", None),
    ]
    assert 'foretaste_segment_messages_total{outcome="ignored"} 6.0' in admin.get("/metrics").text


def test_a_file_of_the_same_messages_adds_nothing(client, database, tmp_path):
    client.post(PATH, json=VISIT)
    (path := tmp_path / "replay").write_text("\n".join(map(json.dumps, VISIT)))
    assert import_events(database, path, ImportOptions(), quiet).counts.added == 0


def test_a_refund_that_names_only_its_order_takes_all_of_it_back_once(client, database):
    refund = track("Order Refunded", 8, {"order_id": "T1"})
    assert client.post(PATH, json=[*VISIT, refund]).json()["added"] == 6
    for again in (refund, track("Order Cancelled", 9, {"order_id": "T1"})):
        assert client.post(PATH, json=again).json()["added"] == 0
    assert logged(database)[4:] == [("ann", "7", "refund", 8), ("ann", "b", "refund", None)]


def test_an_order_that_is_reported_again_counts_once(client, database):
    names = ["Order Completed"] * 2 + ["Order Cancelled", "Order Refunded"]
    for minute, name in enumerate(names):
        client.post(PATH, json=track(name, minute, {"order_id": "T1", "products": PRODUCTS[:1]}))
    assert logged(database, "type", "value") == [("purchase", 5), ("refund", 5)]


@pytest.mark.parametrize("by_file", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_a_line_without_a_price_leaves_the_value_of_its_items_other_line(
    client, database, tmp_path, step, by_file
):
    lines = [PRODUCTS[0], {"product_id": 7}][::step]
    order = track("Order Completed", 0, {"order_id": "T1", "products": lines})
    if by_file:
        (path := tmp_path / "replay").write_text(json.dumps(order))
        import_events(database, path, ImportOptions(), quiet)
    else:
        client.post(PATH, json=order).raise_for_status()
    assert logged(database, "type", "value") == [("purchase", 5)]


def test_a_shared_computer_joins_no_accounts_and_a_deletion_erases(client, database):
    client.post(PATH, json=VISIT)
    other = {"type": "identify", "anonymousId": "visit", "userId": "bob"}
    assert (client.post(PATH, json=other).json()["ignored"], logged(database)) == (1, STORED)
    client.post(PATH, json={"type": "alias", "previousId": "ann", "userId": 42})
    assert set(logged(database, "user_id")) == {("42",)}
    assert client.post(PATH, json={"type": "delete", "userId": "42"}).json()["erased"] == 1
    assert logged(database) == []


def test_a_shops_own_event_is_stored_once_its_type_is_defined(client, admin):
    own = track("Sample Ordered", 1, {"product_id": "a"})
    assert client.post(PATH, json=own).json()["ignored"] == 1
    admin.put("/v1/admin/event-types/Sample Ordered", json={}).raise_for_status()
    assert client.post(PATH, json=own).json()["added"] == 1


@pytest.mark.parametrize(
    "bad",
    [
        track("Product Viewed", 9, {"product_id": {"id": 1}}),
        track("Product Viewed", 9, {"product_id": {}}),
        track("Product Viewed", 9, {"product_id": "a\0"}),
        track("Product Viewed", 9, {"product_id": "a"}, timestamp="soon"),
        track("Product Viewed", 9, {"product_id": "a"}, timestamp="0001-01-01T00:00:00+05:00"),
        track("Order Completed", 9, {"products": [{"product_id": "a", "price": "free"}]}),
        {"type": "alias", "previousId": ["a"], "userId": "b"},
    ],
)
def test_a_bad_message_is_refused_alone_and_does_not_cost_its_batch(client, database, bad):
    assert client.post(PATH, json=bad).status_code == 422
    reply = client.post(PATH, json=[bad, *VISIT]).json()
    assert (reply["invalid"], reply["problems"][0][:10], logged(database)) == (1, "message 1:", STORED)


def test_it_needs_the_key_and_objects(client):
    token = client.post("/v1/visitor-tokens", json={"user": "v"}).json()["token"]
    for header, status in (("", 401), (f"Bearer {token}", 403)):
        assert client.post(PATH, json=VISIT, headers={"Authorization": header}).status_code == status
    assert [client.post(PATH, json=body).status_code for body in ([1], {"batch": 1}, "a", {}, [])] == [
        422,
        422,
        422,
        200,
        200,
    ]
