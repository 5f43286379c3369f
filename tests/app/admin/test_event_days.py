"""Events by day and type, and the overview of a shop that has no ratings."""

import sqlalchemy as sa

from app.admin import event_days


def send(client, *events):
    rows = [{"user": user, "item": "tea", "type": kind, "timestamp": time} for user, kind, time in events]
    client.post("/v1/events", json={"events": rows}).raise_for_status()


def test_the_days_end_with_the_newest_event_and_follow_changes(client, admin, monkeypatch):
    def days():
        found = admin.get("/v1/admin/event-days?days=3").json()["days"]
        return [(each["day"], each["events"], each["types"]) for each in found]

    monkeypatch.setattr(event_days, "_KEPT", 10**18)
    assert days() == []
    send(client, ("a", "view", "0001-01-01T00:00:00Z"))
    assert days() == [("0001-01-01", 1, {"view": 1})]
    send(
        client,
        ("a", "view", "2011-12-07T00:00:00Z"),
        ("b", "buy", "2011-12-07T23:59:59.999999Z"),
        ("b", "view", "2011-12-10T00:30:00+01:00"),
        ("c", "view", "2099-01-01T00:00:00Z"),
    )
    expected = [
        ("2011-12-07", 2, {"buy": 1, "view": 1}),
        ("2011-12-08", 0, {}),
        ("2011-12-09", 1, {"view": 1}),
    ]
    assert days() == expected
    earlier = admin.get("/v1/admin/event-days?days=2").json()["earlier"]
    before = admin.get(f"/v1/admin/event-days?days=1&until={earlier}").json()
    assert (before["days"][0]["day"], before["earlier"]) == ("2011-12-07", "0001-01-01")

    statements = []
    sa.event.listen(
        client.app.state.database.engine, "before_cursor_execute", lambda *given: statements.append(given[2])
    )
    client.delete("/v1/users/a").raise_for_status()
    assert days() == [("2011-12-07", 1, {"buy": 1}), *expected[1:]]
    assert sum("ORDER BY events.type" in each for each in statements) == 1  # only the day that changed
    assert admin.get("/v1/admin/event-days?days=367").json()["errors"][0]["field"] == "days"
    assert client.get("/v1/admin/event-days").status_code == 403


def test_a_shop_with_only_events_is_told_to_train(client, admin):
    send(client, ("a", "view", "2011-12-07T00:00:00Z"), ("a", "buy", "2011-12-07T00:00:00Z"))
    overview = admin.get("/v1/admin/overview").json()
    assert (overview["data"]["events"], overview["data"]["ratings"]) == (2, 0)
    assert [step["code"] for step in overview["next_steps"]] == ["start_worker", "train", "import_items"]
