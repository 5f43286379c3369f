from contextlib import closing

import numpy as np
import pytest

from app.core.database import Database
from app.core.values import from_microseconds
from app.events.service import EventRow, write_events
from app.training import interactions, store
from app.training.dataset import assemble, read_range
from app.training.service import train_and_store, train_model
from models.compute.shards import LocalShards
from models.data.options import TrainingOptions
from tests.app.support import invented_ratings, store_ratings
from tests.models.support import features_of
from tests.models.visitors import START, visitor, walks


def store_events(database, rows):
    with database.write() as connection:
        write_events(connection, [EventRow(*row) for row in rows])


@pytest.fixture(scope="module")
def of_events(tmp_path_factory):
    with closing(Database(f"sqlite:///{tmp_path_factory.mktemp('events') / 'events.db'}")) as database:
        database.migrate()
        store_events(database, walks(700))
        return store.pack(train_model(database, TrainingOptions(), lambda progress: None).version)


@pytest.fixture
def shop(database, client, of_events):
    store_events(database, {row[1]: row for row in walks(700)}.values())
    with database.write() as connection:
        store.make_active(connection, store.add_version(connection, of_events))
    client.app.state.live.refresh()
    return client


def views(*items, **fields):
    return [{"item": item, "type": "view", **fields} for item in items]


def listed(client, **body):
    reply = client.post("/v1/recommendations", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()["recommendations"]


def ids(client, **body):
    return [each["item"] for each in listed(client, **body)]


def send(client, events):
    client.post("/v1/events", json={"events": events}).raise_for_status()


def test_an_acknowledged_event_counts_in_the_next_list(shop):
    for item, following in (("c11", "c12"), ("c12", "c13")):
        send(shop, views(item, user="ada"))
        first = listed(shop, user="ada")[0]
        assert (first["item"], first["rating"]) == (following, None)
        assert first["because"][0] == {"item": item, "title": None, "type": "view"}
    # Nobody changes aisles in training, so which of the two walks goes on is a toss-up.
    both = ids(shop, user="ada", events=views("a03", "a04", "a05"), n=3)
    assert both == ids(shop, events=views("c11", "c12", "a03", "a04", "a05"), n=3)
    assert "a06" in both[:2]


def test_exclude_events_names_the_types_that_are_left_out(shop):
    events = [{"item": "c11", "type": "view"}, {"item": "c12", "type": "purchase"}]
    send(shop, [each | {"user": "ada"} for each in events])
    for profile in ({"user": "ada"}, {"events": events}):
        for excluding, left in ((None, set()), ([], {"c11", "c12"}), (["purchase"], {"c11"})):
            assert {"c11", "c12"} & set(ids(shop, **profile, exclude_events=excluding, n=1_000)) == left


def test_what_a_type_means_holds_at_once(shop, admin):
    events = [{"item": "c12", "type": "view"}, *[{"item": "a05", "type": "shown"}] * 1_000]
    send(shop, [each | {"user": "ada"} for each in events])
    assert ids(shop, user="ada")[0] == "a06"
    admin.put("/v1/admin/event-types/shown", json={"meaning": "ignored"}).raise_for_status()
    for profile in ({"user": "ada"}, {"events": events}):
        assert ids(shop, **profile, n=1_000) == ids(shop, events=events[:1], n=1_000)
        assert "a05" not in ids(shop, **profile, exclude_events=["shown"], n=1_000)
    admin.put("/v1/admin/event-types/shown", json={"meaning": "dislike"}).raise_for_status()
    assert ids(shop, events=views("a04"))[0] == "a05"
    assert "a05" not in ids(shop, events=[*views("a04"), events[1]], exclude_events=[], n=100)


def test_the_newest_word_on_an_item_holds(shop, admin):
    admin.put("/v1/admin/event-types/return", json={"meaning": "dislike"}).raise_for_status()
    send(shop, [{"user": "ada", "item": "a05", "type": "return"}])
    assert "a05" not in ids(shop, user="ada", exclude_events=["purchase"], n=1_000)
    assert ids(shop, user="ada", events=views("a05"))[0] == "a06"


def test_a_thousand_views_do_not_bring_a_purchase_back(shop):
    send(shop, [{"user": "ada", "item": "a06", "type": "purchase"}, *views(*["a05"] * 1_000, user="ada")])
    assert "a06" not in ids(shop, user="ada", exclude_events=["purchase"], n=1_000)


def test_an_event_dated_2099_does_not_lead_the_list(shop):
    old = [{"item": f"c1{n}", "timestamp": from_microseconds(START + n).isoformat()} for n in range(3)]
    assert ids(shop, events=[*old, {"item": "a05", "timestamp": "2099-01-01T00:00:00Z"}])[0] == "c13"


@pytest.mark.parametrize("event", [{"type": "x" * 65}, {"timestamp": 5}, {"value": "1"}, {"user": "ada"}])
def test_a_bad_event_in_a_profile_is_named(client, event):
    reply = client.post("/v1/recommendations", json={"events": [{"item": "a", **event}]})
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, f"events[0].{next(iter(event))}")


def test_a_version_of_events_alone_serves_all_but_predictions(shop, admin):
    refused = shop.post("/v1/predictions", json={"items": ["a01"]})
    assert (refused.status_code, refused.json()["code"]) == (409, "no_ratings")
    assert shop.post("/v1/similar-items", json={"item": "a05"}).json()["items"][0]["item"][0] == "a"
    assert len(shop.post("/v1/questions", json={"format": "grid", "n": 12}).json()["questions"]) == 12
    assert len(ids(shop, events=views("a05", value=1e308))) == len(ids(shop)) == 10
    details = admin.get("/v1/admin/models/1").json()
    assert (details["ratings"], details["events"], details["scale"]) == (0, len(walks(700)), None)
    assert details["metrics"]["next_ndcg"] > details["metrics"]["recent_popularity_ndcg"]
    admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1}).raise_for_status()
    for rating, is_liked in ((5, True), (1, False)):
        body = {"ratings": [{"item": item, "rating": rating} for item in ("a05", "a06")]}
        assert shop.post("/v1/recommendations", json=body).json()["personal"] == is_liked
        assert ("a07" in ids(shop, **body)) == is_liked


def test_one_version_uses_ratings_and_events(database, client):
    store_ratings(database, invented_ratings())
    store_events(database, walks(200))
    record = train_and_store(database, TrainingOptions(restarts=1), lambda progress: None).record
    client.app.state.live.refresh()
    assert (record["ratings"], record["events"]) == (len(invented_ratings()), len(walks(200)))
    found = client.post("/v1/predictions", json={"items": ["i1", "a01"]}).json()["predictions"]
    assert [each["known"] for each in found] == [True, False]
    assert listed(client, events=views("c11", "c12"))[0]["rating"] is not None
    model = client.app.state.live.snapshot.model
    for aisle in "ad":
        query = model.scoring(visitor(*(f"{aisle}{n}" for n in range(10, 18)))).query
        [[knows]] = features_of(model.ranker.scorers["exposure"], query, np.arange(len(model.items))[None])
        by_aisle = {name: knows[np.char.startswith(model.items.ids, name)].mean() for name in "ad"}
        assert max(by_aisle, key=by_aisle.get) == aisle
        body = {"events": views(f"{aisle}10"), "n": 12, "format": "grid"}
        assert len(client.post("/v1/questions", json=body).json()["questions"]) == 12


@pytest.mark.parametrize("users", [("", None), ("a", "c")])
def test_training_reads_events_in_order_without_bots_and_types_of_no_interest(
    database, admin, monkeypatch, users
):
    monkeypatch.setattr(interactions, "PAGE_EVENTS", 50)
    for module in ("app.training", "models.data"):
        monkeypatch.setattr(f"{module}.interactions.BOT_EVENTS", 20)
    admin.put("/v1/admin/event-types/shown", json={"meaning": "ignored"})
    own = [
        ("ada", "z", "buy", START + 1, 2.5),
        ("ada", "b", "view", START + 1, None),
        ("ada", "m", "view", START),
    ]
    bot = [("bot", "spam", "view", START + n) for n in range(500)]
    store_events(database, [own[0], *bot, ("ada", "q", "shown", START), *own[1:]])
    read = read_range(database, 0, users, wanted := interactions.ReadPlan.of(database))
    found = assemble(database, LocalShards([read]), wanted)
    log = found.log.sample
    assert (found.ratings, found.items.ids) == (None, ("b", "m", "z"))
    assert (found.items.at(log.items), found.worths.type_names.at(log.types)) == (
        ["m", "z", "b"],
        ["view", "buy", "view"],
    )
    assert np.array_equal(log.values, [np.nan, 2.5, np.nan], equal_nan=True)
    assert log.times.tolist() == [START, START + 1, START + 1]
