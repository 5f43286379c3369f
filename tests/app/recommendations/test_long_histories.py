"""What a person bought or disliked stays out of their lists, however much they have viewed since."""

import pytest
import sqlalchemy as sa

from app.core.values import from_microseconds
from app.events.service import EventRow, write_events
from app.exports.list_source import ListSource, ListSpec
from app.ratings.profiles import stored_profile
from models.data.profile import DAY, MOST_EVENTS
from tests.app.support import ITEMS

THEN = 15_000 * DAY
FACTS = [("i1", "purchase"), ("i2", "no"), ("i3", "saved"), ("i4", "no"), ("i4", "purchase"), ("i5", "shown")]
LEFT_OUT = [
    ({}, {"i1", "i2", "i3", "i4", "i9"}),
    ({"exclude_events": ["purchase"]}, {"i1", "i2", "i4"}),
    ({"exclude_events": ["shown", "view", "purchase"]}, {"i1", "i2", "i4", "i5", "i9"}),
    ({"exclude_events": []}, {"i2"}),
]


def store(database, user, rows, start=THEN):
    with database.write() as connection:
        write_events(connection, [EventRow(user, *row, start + n) for n, row in enumerate(rows)])


def views(count=MOST_EVENTS):
    return [("i9", "view")] * count


def missing(entries):
    return set(ITEMS) - {each["item"] for each in entries}


@pytest.fixture(autouse=True)
def _types(trained, admin):
    for name, meaning in [("no", "dislike"), ("shown", "ignored")]:
        admin.put(f"/v1/admin/event-types/{name}", json={"meaning": meaning}).raise_for_status()


@pytest.fixture(params=["stored", "merged", "in the request", "views in the request"])
def person(request, client, database):
    def given(rows):
        times = (from_microseconds(THEN + DAY + n).isoformat() for n in range(len(rows)))
        return [{"item": item, "type": kind, "timestamp": next(times)} for item, kind in rows]

    if request.param == "in the request":
        return {"events": given(FACTS + views())}
    store(database, "ann", FACTS)
    if request.param == "views in the request":
        return {"user": "ann", "events": given(views())}
    store(database, "ann" if request.param == "stored" else "session", views(), THEN + DAY)
    client.post("/v1/user-merges", json={"from": "session", "into": "ann"}).raise_for_status()
    return {"user": "session"}


def test_recommendations_similar_items_and_placements_leave_them_out(client, admin, person):
    def post(path, **body):
        return client.post(f"/v1/{path}", json=person | body).raise_for_status().json()

    for fields, left_out in LEFT_OUT:
        assert missing(post("recommendations", n=99, **fields)["recommendations"]) == left_out
        assert missing(post("similar-items", item="i0", n=99, **fields)["items"]) == left_out | {"i0"}
        admin.put("/v1/admin/placements/home", json={"n": 99, **fields}).raise_for_status()
        assert missing(post("placements/home")["items"]) == left_out


def test_so_do_a_questionnaires_list_and_an_export(client, database):
    store(database, "ann", FACTS + views())
    started = client.post("/v1/questionnaires", json={"user": "ann"}).json()
    listed = client.get(f"/v1/questionnaires/{started['id']}/recommendations?n=99").json()
    exported = ListSource(database, ListSpec.of(database, None, 99)).rows_of(["ann"])
    assert missing(listed["recommendations"]) == set(ITEMS) - {row[2] for row in exported} == LEFT_OUT[0][1]


def test_more_purchases_than_steer_a_list_all_stay_out(database):
    store(database, "ann", [(f"book{n}", "Order") for n in range(MOST_EVENTS + 500)])
    with database.read() as connection:
        profile = stored_profile(connection, "ann")
    assert (len(profile.events), len(profile.excluded)) == (MOST_EVENTS, MOST_EVENTS + 500)


def test_the_work_does_not_grow_with_the_history(database):
    def work_for(user):
        """SQLite's steps, or the rows that PostgreSQL takes from tables and indexes."""
        with database.read() as connection:
            if connection.dialect.name == "sqlite":
                steps = []
                connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 100)
                assert "i1" in stored_profile(connection, user).excluded
                return len(steps)
            rows = sa.text("""
                SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE oid = 'events'::regclass
                OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = 'events'::regclass)
            """)
            before = connection.scalar(rows)
            assert "i1" in stored_profile(connection, user).excluded
            return int(connection.scalar(rows) - before)

    for user, count in [("ann", 2_000), ("bob", 20_000)]:
        store(database, user, FACTS + [("i8", "click"), ("i9", "view")] * (count // 2))
    assert 0 < work_for("bob") < 1.2 * work_for("ann")
