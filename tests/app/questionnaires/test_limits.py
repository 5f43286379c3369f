"""A visitor's request, however large, costs the others little."""

import json
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.core.state import lock_state
from app.core.values import MAX_ID_LENGTH, MAX_KEYLESS_BODY_BYTES
from app.main import create_app
from app.questionnaires.schemas import MAX_ANSWERS
from app.questionnaires.tables import questionnaires
from models.version.recommender import Recommender

JSON = {"Content-Type": "application/json"}
LONG_IDS = [str(number).ljust(MAX_ID_LENGTH, "x") for number in range(MAX_ANSWERS)]


@pytest.fixture
def browser(counted, settings):
    with TestClient(create_app(settings.model_copy(update={"public_questionnaires": True}))) as browser:
        yield browser


@contextmanager
def statements_of(database):
    seen = []

    def note(*call):
        seen.append(call[2])

    sa.event.listen(database.engine, "before_cursor_execute", note)
    yield seen
    sa.event.remove(database.engine, "before_cursor_execute", note)


def test_without_a_key_a_body_is_small_but_holds_every_answer(browser, client, start):
    client.post("/v1/items", json={"items": [{"item": item} for item in LONG_IDS]})
    visitor = start()
    for count in range(25, MAX_ANSWERS + 1, 25):  # each time with all the answers so far
        assert len(visitor.answer(**dict.fromkeys(LONG_IDS[:count], 4))["answers"]) == count
    padded = json.dumps({"answers": []}).ljust(MAX_KEYLESS_BODY_BYTES + 1)
    for refused in (
        visitor.send("POST", "/answers", content=padded),
        browser.post("/v1/questionnaires", content=padded, headers=JSON),
        browser.request("GET", "/healthz", content=padded, headers=JSON),
    ):
        assert (refused.status_code, refused.json()["code"]) == (413, "too_large")
    assert client.post(f"{visitor.path}/answers", content=padded, headers=JSON).status_code == 200


def test_only_a_key_changes_over_25_answers_at_once(counted, client, start, stored):
    client.post("/v1/items", json={"items": [{"item": item} for item in LONG_IDS]})
    visitor, body = start(user="new"), {"answers": [{"item": item, "rating": 4} for item in LONG_IDS[:26]]}
    refused = visitor.send("POST", "/answers", json=body)
    assert (refused.status_code, refused.json()["code"], stored("new")) == (413, "too_large", {})
    client.post(f"{visitor.path}/answers", json=body).raise_for_status()
    assert len(stored("new")) == 26


def test_a_keyless_start_stores_only_names_that_the_catalogue_has(browser, database):
    body = {"exclude": [*LONG_IDS[:500], "i1"], "categories": LONG_IDS}
    started = browser.post("/v1/questionnaires", json=body).json()
    assert started["unknown_categories"]
    with database.read() as connection:
        stored = connection.scalar(sa.select(questionnaires.c.filters))
    assert (stored["exclude"], len(stored["categories"])) == (["i1"], 20)


def test_changing_every_answer_takes_a_few_statements(counted, client, start, stored):
    client.post("/v1/items", json={"items": [{"item": item} for item in LONG_IDS]})
    path = f"{start(user='new').path}/answers"
    for rating in (4, 2):
        with statements_of(client.app.state.database) as statements:
            body = {"answers": [{"item": item, "rating": rating} for item in LONG_IDS]}
            client.post(path, json=body).raise_for_status()
    assert len(statements) < 100
    reading, locking = (
        [place for place, each in enumerate(statements) if each.startswith(f"SELECT {column}")]
        for column in ("questionnaire_answers.item_id", "questionnaires.revision")
    )
    assert max(reading) < min(locking)  # other users' writes do not wait for the answers to be read
    assert stored("new") == dict.fromkeys(LONG_IDS, 2)


def test_no_lock_is_held_while_a_question_is_chosen(trained, database, start, monkeypatch):
    choose, turns = Recommender.questions, []

    def write_and_choose(*arguments):
        with database.write() as connection:
            turns.append(lock_state(connection))
        return choose(*arguments)

    visitor = start(user="new")
    monkeypatch.setattr(Recommender, "questions", write_and_choose)
    assert visitor.reply(5)["questions"]
    assert turns
