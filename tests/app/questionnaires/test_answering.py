from collections import Counter

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.main import create_app
from app.questionnaires.tables import questionnaires
from app.training import store
from models.version.recommender import Recommender
from tests.app.support import ITEMS, invented_ratings


def ids(entries):
    return [each["item"] for each in entries]


def test_without_a_model_the_most_rated_are_asked_up_to_the_limit(counted, database, start):
    counts = Counter(item for _, item, _ in invented_ratings())
    popular = sorted(counts, key=lambda item: (-counts[item], item))
    visitor = start(max_questions=8)
    states = [visitor.reply(None if number == 2 else 4) for number in range(8)]
    assert ids(states[-1]["answers"]) == popular[:8]
    assert [state["progress"] for state in states] == [n / 8 for n in range(1, 9)]
    assert [state["done"] for state in states] == [False] * 7 + [True]
    assert (states[-1]["questions"], states[-1]["model_version"]) == ([], None)
    assert ids(visitor.get("/recommendations", n=3)["recommendations"]) == [popular[2], *popular[8:10]]
    visitor.link("new")
    with database.read() as connection:
        row = connection.execute(sa.select(questionnaires)).one()
    assert row.created_at <= row.answered_at <= row.done_at <= row.linked_at


def test_on_an_empty_server_it_waits_for_items_and_a_scale(client, start):
    visitor = start()
    assert (visitor.get()["done"], visitor.get()["scale"]) == (True, None)
    client.put("/v1/items/a", json={})
    assert visitor.question == "a"
    reply = visitor.send("POST", "/answers", json={"answers": [{"item": "a", "rating": 4}]})
    assert (reply.status_code, reply.json()["code"]) == (409, "no_scale")
    assert visitor.reply(None)["done"]


def test_it_ends_when_nothing_is_left(trained, start):
    visitor = start(candidates=["i1", "i2", "i3", "missing"], exclude=["i3"])
    assert not visitor.reply(5)["done"]
    state = visitor.reply(None)
    assert (state["done"], state["progress"], sorted(ids(state["answers"]))) == (True, 1, ["i1", "i2"])


@pytest.mark.parametrize(("worth", "length"), [(False, 5), (True, 15)])
def test_teaching_little_ends_it_but_not_before_five_answers(trained, start, monkeypatch, worth, length):
    monkeypatch.setattr(Recommender, "worth_asking", lambda *_: worth)
    visitor = start()
    assert [visitor.reply(4)["done"] for _ in range(length)] == [False] * (length - 1) + [True]


def test_questions_and_lists_are_those_of_the_same_profile(trained, client, start):
    visitor = start()
    visitor.reply(5)
    visitor.reply(None)
    volunteered = next(i for i in ITEMS if i not in (visitor.question, *dict(visitor.answers)))
    state = visitor.answer(**{volunteered: 1})
    assert [each["asked"] for each in state["answers"]] == [True, True, False]
    given = [{"item": item, "rating": rating} for item, rating in visitor.answers]
    profile = {"answers": given[:2], "ratings": given[2:]}
    assert state["questions"] == client.post("/v1/questions", json=profile).json()["questions"]
    page = {"n": 4, "offset": 2}
    expected = client.post("/v1/recommendations", json=profile | page).json()
    assert visitor.get("/recommendations", **page) == expected


def test_a_question_outlasts_training_and_restarts_but_not_hiding(
    counted, client, database, settings, recommender, start
):
    visitor = start()
    pending = visitor.reply(5)["questions"]
    with database.write() as connection:
        store.make_active(connection, store.add_version(connection, store.pack(recommender)))
    with TestClient(create_app(settings)) as visitor.client:
        assert (visitor.get()["model_version"], visitor.get()["questions"]) == (1, pending)
        path = f"/v1/items/{visitor.question}"
        visitor.client.put(path, json={"hidden": True}, headers=client.headers)
        replacement = visitor.question
        assert replacement != pending[0]["item"]
        visitor.client.put(path, json={}, headers=client.headers)
        assert visitor.question == replacement


def test_repeats_change_nothing_and_undo_restores_each_state(trained, start):
    visitor = start(max_questions=3)
    states = [visitor.get(), visitor.reply(5), visitor.reply(None), visitor.reply(1)]
    assert visitor.answer(**dict(visitor.answers)) == states.pop()
    for item, _ in reversed(visitor.answers):
        assert visitor.undo(item) == visitor.undo(item) == states.pop()


def test_a_rating_replaces_an_answer_but_null_does_not(counted, start):
    visitor = start()
    for sent, kept in [(None, None), (4, 4), (2, 2), (None, 2)]:
        visitor.answer(i1=sent)
        assert visitor.answers == [("i1", kept)]


def test_a_bad_answer_stores_nothing(counted, client, start):
    client.put("/v1/items/i2", json={"hidden": True})
    visitor = start(exclude=["i3"])
    for item, rating in [("i4", 6), ("i4", "4"), ("missing", 4), ("i2", 4), ("i3", None)]:
        body = {"answers": [{"item": "i1", "rating": 4}, {"item": item, "rating": rating}]}
        reply = visitor.send("POST", "/answers", json=body)
        assert reply.status_code == 422
        assert reply.json()["errors"][0]["field"].startswith("answers[1]")
    assert visitor.answers == []


def test_search_finds_eligible_items_to_rate(trained, client, start):
    cafe = {"title": "Café Society", "categories": ["Drama"]}
    items = {"i1": cafe, "a/b 100%": cafe, "i2": cafe | {"hidden": True}, "i3": {"title": "Café"}}
    client.post("/v1/items", json={"items": [{"item": item, **fields} for item, fields in items.items()]})
    visitor = start(categories=["Drama"])

    def found(q, **page):
        return ids(visitor.get("/items", q=q, **page)["items"])

    assert found("CAFE") == found("") == ["i1", "a/b 100%"]
    assert found("cafe", limit=1) == ["i1"]
    assert found("cafe", offset=1) == ["a/b 100%"]
    assert found("%") == []
    assert found("cafe noir") == found("cafe", offset=1_000) == []
    assert visitor.answer(**{"a/b 100%": 5})["answers"][0]["title"] == "Café Society"
    assert found("cafe") == ["i1"]
    again = visitor.get("/items", q="cafe", rated=True)["items"]
    assert [(each["item"], each["rating"]) for each in again] == [("i1", None), ("a/b 100%", 5)]
    assert visitor.undo("a/b 100%")["answers"] == []


def test_undoing_in_any_order_reopens_a_full_questionnaire(counted, start):
    visitor = start(max_questions=6)
    for _ in range(6):
        state = visitor.reply(4)
    answered = [each["item"] for each in state["answers"]]
    extra = next(f"i{number}" for number in range(20) if f"i{number}" not in answered)
    assert visitor.answer(**{extra: 5})["done"]
    assert visitor.undo(answered[0])["done"]
    assert not visitor.undo(extra)["done"]


def test_categories_that_no_listed_item_has_are_named(trained, client, start):
    items = [{"item": "i1", "categories": ["Drama"]}, {"item": "i2", "categories": ["Noir"], "hidden": True}]
    client.post("/v1/items", json={"items": items})
    assert start(categories=["Drama", "Noir", "drama"]).get()["unknown_categories"] == ["Noir", "drama"]
    assert start().get()["unknown_categories"] == []
