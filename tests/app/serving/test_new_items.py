from collections import Counter

import pytest

from app.training.service import train_and_store
from models.data.options import TrainingOptions
from tests.app.support import ITEMS

NEW = [f"new{number}" for number in range(10)]
EVEN_TASTE = [{"item": f"i{number}", "rating": 1 if number % 2 else 5} for number in range(6)]


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"new_item_share": 0.25})


@pytest.fixture
def shop(client, trained):
    entries = [{"item": i, "categories": ["odd" if int(i[-1]) % 2 else "even"]} for i in ITEMS + NEW]
    client.post("/v1/items", json={"items": entries}).raise_for_status()
    return client


def questions(client, **body):
    return client.post("/v1/questions", json=body).raise_for_status().json()["questions"]


def asked(client, **body):
    return [row["item"] for row in questions(client, **body)]


def test_single_questions_keep_the_share_and_spread_it(shop):
    counts = Counter(asked(shop)[0] for _ in range(300))
    assert 35 < sum(counts[item] for item in NEW) < 120  # 75 ± 7.5
    assert sum(counts[item] > 0 for item in NEW) > 6


def test_a_batch_keeps_its_share_length_and_filters(shop):
    assert len(set(asked(shop, n=8)) & set(NEW)) == 2
    rows = questions(shop, n=50)
    assert sorted(row["item"] for row in rows) == sorted(ITEMS + NEW)
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    assert sorted(asked(shop, n=8, candidates=["i1", "new1", "new2"])) == ["i1", "new1", "new2"]
    answers = [{"item": "new0", "rating": None}]
    found = asked(shop, n=8, categories=["even"], exclude=["new2", "new4", "new6"], answers=answers)
    assert (len(found), set(found) & set(NEW)) == (8, {"new8"})
    assert len(asked(shop, n=8, exclude=NEW)) == 8


def test_a_questionnaire_asks_about_new_items_but_not_first(shop):
    later = set()
    for number in range(60):
        state = shop.post("/v1/questionnaires", json={}).json()
        path, first = f"/v1/questionnaires/{state['id']}", state["questions"][0]["item"]
        assert first in ITEMS
        if number == 0:
            assert all(row["item"] in ITEMS for row in shop.get(f"{path}/items?n=10").json()["items"])
        state = shop.post(f"{path}/answers", json={"answers": [{"item": first, "rating": 5}]}).json()
        later.add(state["questions"][0]["item"])
    assert later & set(NEW)


def test_categories_reach_predictions_lists_and_questions(shop, database):
    train_and_store(database, TrainingOptions(restarts=1), lambda progress: None)
    shop.app.state.live.refresh()
    body = {"ratings": EVEN_TASTE, "items": ["new0", "nowhere", "new1"]}
    even, plain, odd = (
        row["rating"] for row in shop.post("/v1/predictions", json=body).json()["predictions"]
    )
    assert even > plain + 0.3 > odd + 0.6
    listed = shop.post("/v1/recommendations", json={"ratings": EVEN_TASTE, "candidates": NEW[:2]}).json()
    assert [row["rating"] for row in listed["recommendations"]] == pytest.approx([even, odd], rel=1e-5)
    counts = Counter(item for _ in range(80) for item in asked(shop, ratings=EVEN_TASTE, n=12))
    assert sum(counts[item] for item in NEW[::2]) > sum(counts[item] for item in NEW[1::2])


def test_events_on_a_hidden_new_item_change_no_score(client, trained):
    def listed():
        client.app.state.live.refresh_live_data()
        return client.post("/v1/recommendations", json={"ratings": [{"item": "i0", "rating": 5}]}).json()

    before = listed()
    client.put("/v1/items/secret", json={"hidden": True}).raise_for_status()
    events = [{"user": f"v{n // 2}", "item": "secret", "type": "view"} for n in range(40)]
    client.post("/v1/events", json={"events": events}).raise_for_status()
    assert listed() == before
    assert client.app.state.live.snapshot.catalog.live.counts is not None
