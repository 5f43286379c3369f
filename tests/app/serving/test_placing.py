"""New items, from their first write to their first ratings and events."""

import logging
from datetime import UTC, datetime

import numpy as np
import pytest
import sqlalchemy as sa

from app.catalog.sentence_model import NoSentenceModel, SentenceModel
from app.catalog.tables import item_vectors
from app.catalog.vectors import Embedder, load_model
from app.serving.live import Live
from app.training.service import train_and_store
from models.compute.arrays import no_progress
from models.data.options import TrainingOptions
from tests.app.support import COMMAND, running, store_ratings, wait_until
from tests.models.planted import genre_fans

MODEL = "Xenova/all-MiniLM-L6-v2"
AUTHORS = {"crime": "Ада Вейл", "romance": "森川ゆり", "space": "Orrin Tasker"}
TITLES = {"crime": "Detective and murder", "romance": "Love and wedding", "space": "Rocket and planet"}


def fan_of(genre):
    return {"ratings": [{"item": f"{genre}{n:02}", "rating": 5} for n in (0, 4, 6, 8)]}


def train(client, database):
    train_and_store(database, TrainingOptions(restarts=1), no_progress)
    client.app.state.live.refresh()


@pytest.fixture
def untrained(client, database):
    fans = enumerate(genre_fans(150))
    store_ratings(database, [(f"u{n}", item, float(own)) for n, fan in fans for item, own in fan.items()])
    items = [
        {"item": f"{genre}{n:02}", "title": f"{TITLES[genre]} {n}", "attributes": {"author": author}}
        for genre, author in AUTHORS.items()
        for n in range(30)
    ]
    client.post("/v1/items", json={"items": items}).raise_for_status()
    return client


@pytest.fixture
def shop(untrained, database):
    train(untrained, database)
    return untrained


def put(client, item, **fields):
    client.put(f"/v1/items/{item}", json=fields).raise_for_status()
    client.app.state.live.refresh_live_data()


def rank(client, item, profile):
    client.app.state.live.refresh_live_data()
    found = client.post("/v1/recommendations", json=profile | {"n": 1_000}).json()["recommendations"]
    return [each["item"] for each in found].index(item)


def predicted(client, item, profile):
    client.app.state.live.refresh_live_data()
    return client.post("/v1/predictions", json=profile | {"items": [item]}).json()["predictions"][0]["rating"]


def test_a_new_item_reaches_its_readers_in_any_script(shop, database):
    for genre, author in AUTHORS.items():
        put(shop, "new", title="Untitled", subtitle=author)
        ranks = {each: rank(shop, "new", fan_of(each)) for each in AUTHORS}
        assert ranks.pop(genre) < min(30, *ranks.values())
        similar = shop.post("/v1/similar-items", json={"item": "new", "n": 5}).json()
        assert [each["item"][:-2] for each in similar["items"]] == [genre] * 5
        back = shop.post("/v1/similar-items", json={"item": f"{genre}04", "n": 35}).json()["items"]
        assert "new" in [each["item"] for each in back]
        listed = shop.post("/v1/recommendations", json={"events": [{"item": "new"}], "n": 20}).json()
        assert listed["personal"]
        assert sum(each["item"].startswith(genre) for each in listed["recommendations"]) > 7
    other = Live(database)  # as another process
    other.refresh()
    other.refresh_live_data()
    ours = shop.app.state.live.snapshot.catalog.live.new_items
    np.testing.assert_allclose(other.snapshot.catalog.live.new_items.vectors, ours.vectors)
    shop.delete("/v1/items/new")
    shop.app.state.live.refresh_live_data()
    assert shop.app.state.live.snapshot.catalog.live.new_items is None


def test_a_first_rating_does_not_sink_a_new_item_at_the_next_training(shop, database):
    put(shop, "new", title="Untitled", subtitle=AUTHORS["space"])
    before = rank(shop, "new", fan_of("space"))
    shop.post("/v1/ratings", json={"ratings": [{"user": "lone", "item": "new", "rating": 5}]})
    train(shop, database)
    assert "new" in shop.app.state.live.snapshot.model.items
    assert rank(shop, "new", fan_of("space")) <= before + 3


def test_a_surname_is_no_author_and_a_new_series_hangs_together(shop):
    put(shop, "namesake", title="Xyz", subtitle="Zelda Tasker")
    assert rank(shop, "namesake", fan_of("space")) > 60
    for number in range(3):
        put(shop, f"saga{number}", title="Quillon's rocket", subtitle="Ib Marbeck", hidden=number == 0)
    similar = shop.post("/v1/similar-items", json={"item": "saga0", "n": 2}).json()["items"]
    assert {each["item"] for each in similar} == {"saga1", "saga2"}
    snapshot = shop.app.state.live.snapshot
    assert (
        snapshot.model.likeness(snapshot.catalog, snapshot.catalog.positions(["saga1", "saga2"])).min() == 1
    )


def test_a_change_of_stock_places_nothing_again_and_only_the_newest_are_kept(shop, monkeypatch):
    monkeypatch.setattr("app.serving.new_items.MOST_NEW_ITEMS", 2)
    live = shop.app.state.live
    for item in "abc":
        put(shop, item, title="Rocket")
    placed = live.snapshot.catalog.live.new_items
    assert live.snapshot.catalog.ids_at(placed.rows) == ["b", "c"]
    shop.patch("/v1/items/c", json={"attributes": {"stock": 3}})
    live.refresh_live_data()
    assert live.snapshot.catalog.live.new_items is placed


def test_first_ratings_and_events_lift_an_item_and_old_news_sinks(shop):
    for item in ("hit", "flop", "seen", "later"):
        put(shop, item)
    fan = fan_of("space")
    before = predicted(shop, "hit", fan)
    assert min(rank(shop, item, fan) for item in ("hit", "seen")) > 60
    ratings = [
        {"user": f"u{n}", "item": i, "rating": r} for n in range(30) for i, r in (("hit", 5), ("flop", 1))
    ]
    shop.post("/v1/ratings", json={"ratings": ratings}).raise_for_status()
    wait_until(lambda: rank(shop, "hit", fan) < 15)
    assert rank(shop, "flop", fan) > 60
    assert predicted(shop, "hit", fan) - 0.1 > before > predicted(shop, "flop", fan) + 0.3

    def view(item, users):
        now = datetime.now(UTC).isoformat()
        events = [{"user": user, "item": item, "type": "view", "timestamp": now} for user in users]
        shop.post("/v1/events", json={"events": events}).raise_for_status()

    view("seen", [f"v{n}" for n in range(100)])
    wait_until(lambda: rank(shop, "seen", fan) == 0)
    view("later", [f"w{n}" for n in range(95)])
    wait_until(lambda: rank(shop, "later", fan) == 0)


@pytest.mark.processes
def test_a_sentence_model_places_an_item_that_shares_no_word(untrained, database, database_url, monkeypatch):
    monkeypatch.setenv("FORETASTE_TEXT_MODEL", MODEL)
    train(untrained, database)
    put(untrained, "new", title="Astronauts orbiting Mars")
    assert rank(untrained, "new", fan_of("romance")) > 10  # it shares only the ending of "wedding"
    with running(COMMAND, "worker", database_url=database_url, env={"FORETASTE_TEXT_MODEL": MODEL}):
        wait_until(lambda: untrained.app.state.live.snapshot.catalog.live.new_items.by_sentences.all())
    assert rank(untrained, "new", fan_of("romance")) > 10 + rank(untrained, "new", fan_of("space"))

    embedded, model = [], load_model(MODEL)
    monkeypatch.setattr(
        model, "embed", lambda texts: embedded.extend(texts) or SentenceModel.embed(model, texts)
    )
    changes = [{"item": "new", "attributes": {"stock": 1}}, {"item": "space00", "title": "Moon"}]
    untrained.patch("/v1/items", json={"items": changes})
    Embedder(database, MODEL).catch_up()
    assert embedded == ["Moon. Orrin Tasker"]


def test_a_missing_model_is_named_and_words_are_used(untrained, database, monkeypatch, tmp_path, caplog):
    with pytest.raises(NoSentenceModel, match=r"it has no onnx/model_quantized\.onnx"):
        SentenceModel(str(tmp_path))
    monkeypatch.setenv("FORETASTE_TEXT_MODEL", str(tmp_path / "absent"))
    with caplog.at_level(logging.WARNING):
        train(untrained, database)
    assert "there is no such folder. Items are compared by their words." in caplog.text
    put(untrained, "new", title="Rocket")
    assert rank(untrained, "new", fan_of("space")) < 30
    with database.read() as connection:
        assert not connection.execute(sa.select(item_vectors)).all()
