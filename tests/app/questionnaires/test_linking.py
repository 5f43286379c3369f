from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from threading import Barrier

import pytest
import sqlalchemy as sa

import migrations
from app.core.database import Database
from app.questionnaires import store
from app.questionnaires.tables import answers
from app.ratings.profiles import stored_profile
from models.data.profile import Profile
from tests.app.support import ITEMS, load_ratings


def rate(client, user, timestamp=None, **ratings):
    rows = [{"user": user, "item": i, "rating": r, "timestamp": timestamp} for i, r in ratings.items()]
    client.post("/v1/ratings", json={"ratings": rows}).raise_for_status()


def at_once(*calls):
    barrier = Barrier(len(calls))

    def run(call):
        barrier.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_answers_become_the_users_and_later_ones_too(counted, client, start, stored):
    visitor = start()
    visitor.answer(i1=5, i2=None)
    assert stored("new") == {}
    assert visitor.link("new").json() == visitor.link("new").json() == visitor.get() | {"off_scale": []}
    visitor.answer(i3=1, i4=None)
    refused = visitor.link("other")
    assert (refused.status_code, refused.json()["code"], stored("other")) == (409, "already_linked", {})
    assert stored("new") == {"i1": 5, "i2": None, "i3": 1, "i4": None}
    asked = client.post("/v1/questions", json={"user": "new", "n": 50}).json()["questions"]
    assert {each["item"] for each in asked} == set(ITEMS) - stored("new").keys()
    visitor.undo("i1")
    visitor.undo("i2")
    visitor.send("DELETE")
    assert stored("new") == {"i3": 1, "i4": None}


def test_undo_spares_the_users_other_ratings(counted, client, start, stored):
    rate(client, "new", "2020-01-01T00:00:00Z", i1=2, i2=2)
    visitor = start()
    visitor.answer(i1=5, i2=None, i3=5, i4=5)
    rate(client, "new", datetime.now(UTC).isoformat(), i3=2)
    visitor.link("new")
    visitor.answer(i1=4)
    rate(client, "new", i4=5)
    assert stored("new") == {"i1": 4, "i2": 2, "i3": 2, "i4": 5}
    for item, _ in visitor.answers:
        visitor.undo(item)
    assert stored("new") == {"i1": 2, "i2": 2, "i3": 2, "i4": 5}


@pytest.mark.parametrize(("order", "between"), [((0, 1), 5), ((1, 0), 4)])
def test_two_questionnaires_undo_one_item_in_either_order(counted, client, start, stored, order, between):
    rate(client, "new", i1=1)
    visitors = start(user="new"), start(user="new")
    visitors[0].answer(i1=4)
    visitors[1].answer(i1=5)
    for index, left in zip(order, (between, 1), strict=True):
        visitors[index].undo("i1")
        assert stored("new") == {"i1": left}


def test_an_undo_notices_another_questionnaires_undo_since_it_read(counted, start, stored, monkeypatch):
    first, second, read = start(user="new"), start(user="new"), store.read
    first.answer(i1=1)
    second.answer(i1=5)

    def read_and_be_overtaken(connection, key):
        monkeypatch.setattr(store, "read", read)
        seen = read(connection, key)
        first.undo("i1")
        return seen

    monkeypatch.setattr(store, "read", read_and_be_overtaken)
    second.undo("i1")
    assert stored("new") == {}


@pytest.mark.parametrize("when", ["started before", "started after", "linked after"])
def test_a_merged_ids_questionnaire_neither_reads_nor_replaces_ratings(trained, client, start, stored, when):
    rate(client, "ada", i5=5)
    visitor = start(user="visit") if when == "started before" else start()
    client.post("/v1/user-merges", json={"from": "visit", "into": "ada"}).raise_for_status()
    if when == "started after":
        visitor = start(user="visit")
    visitor.link("visit").raise_for_status()
    assert visitor.get("/recommendations", n=20) == start().get("/recommendations", n=20)
    assert visitor.question == start().question
    visitor.answer(i5=1, i6=2)
    assert (visitor.answers, stored("ada")) == ([("i5", 1), ("i6", 2)], {"i5": 5, "i6": 2})
    for item in ("i5", "i6"):
        visitor.undo(item)
    assert stored("ada") == {"i5": 5}


def test_a_token_sees_only_its_own_answers(trained, client, start):
    rate(client, "someone", i0=5, i2=5, i4=5)
    visitor = start(user="someone")
    state = visitor.answer(i6=5)
    assert visitor.answers == [("i6", 5)]
    assert "someone" not in str(state)
    own = visitor.get("/recommendations", n=20)["recommendations"]
    full = client.post("/v1/recommendations", json={"user": "someone", "n": 20}).json()["recommendations"]
    assert {each["item"] for each in own} == set(ITEMS) - {"i0", "i2", "i4", "i6"}
    assert {reason["item"] for each in own for reason in each["because"]} == {"i6"}
    assert {reason["item"] for each in full for reason in each["because"]} > {"i6"}


def test_erasure_takes_linked_questionnaires(counted, client, database, start, stored):
    gone, kept = start(user="gone"), start(user="kept")
    for visitor in (gone, kept):
        visitor.answer(i1=5, i2=None)
    assert client.delete("/v1/users/gone").status_code == 204
    assert (gone.send("GET").status_code, client.get(gone.path).status_code) == (401, 404)
    assert (stored("gone"), stored("kept")) == ({}, {"i1": 5, "i2": None})
    with database.read() as connection:
        assert set(connection.scalars(sa.select(answers.c.questionnaire_id))) == {kept.id}


@pytest.mark.parametrize("user", [None, "new"])
def test_answers_at_once_are_each_kept_once(trained, start, stored, user):
    visitor = start(user=user)
    given = dict(zip(ITEMS, [1, 2, None, 4, 5], strict=False))
    at_once(*(partial(visitor.answer, **{item: rating}) for item, rating in [*given.items()] * 2))
    assert sorted(visitor.answers) == sorted(given.items())
    assert stored("new") == (given if user else {})


def test_answers_that_race_a_link_all_reach_its_one_user(counted, start, stored):
    for attempt in range(5):
        visitor, users = start(), [f"a{attempt}", f"b{attempt}"]
        answering = [partial(visitor.answer, **{item: 4}) for item in ITEMS[:8]]
        links = at_once(*(partial(visitor.link, user) for user in users), *answering)[:2]
        outcomes = {reply.status_code: stored(user) for reply, user in zip(links, users, strict=True)}
        assert outcomes == {200: dict.fromkeys(ITEMS[:8], 4), 409: {}}


def test_answers_that_race_erasure_leave_nothing(counted, client, start, stored):
    visitor = start(user="gone")
    bodies = [{"answers": [{"item": item, "rating": 4}]} for item in ITEMS[:6]]
    answering = [partial(visitor.send, "POST", "/answers", json=body) for body in bodies]
    replies = at_once(*answering, partial(client.delete, "/v1/users/gone"))
    assert {reply.status_code for reply in replies} <= {200, 204, 401, 404}
    assert stored("gone") == {}


def test_a_rating_deleted_elsewhere_leaves_the_questionnaire_and_can_be_given_again(
    trained, client, start, stored
):
    visitor = start(user="new")
    visitor.answer(i1=5, i2=4)
    rate(client, "new", i1=None)
    assert visitor.answers == [("i2", 4)]
    by_user = client.post("/v1/recommendations", json={"user": "new", "n": 20}).json()
    assert visitor.get("/recommendations", n=20) == by_user
    rate(client, "new", i1=1)
    assert visitor.answers == [("i2", 4)]
    visitor.answer(i1=5)
    assert stored("new") == dict(visitor.answers) == {"i1": 5, "i2": 4}


def test_the_same_answer_again_replaces_a_rating_that_was_changed_elsewhere(counted, client, start, stored):
    visitor = start(user="new")
    visitor.answer(i1=5, i2=5)
    rate(client, "new", i1=2, i2=2)
    visitor.answer(i1=5)
    assert stored("new") == {"i1": 5, "i2": 2}
    visitor.undo("i1")
    assert stored("new") == {"i1": 2, "i2": 2}


def test_linking_keeps_which_ratings_were_asked(trained, client, database, start):
    visitor = start()
    asked = [visitor.reply(rating)["answers"][-1]["item"] for rating in (5, 1, 4)]
    volunteered = next(item for item in ITEMS if item not in (*asked, visitor.question))
    visitor.answer(**{volunteered: 5})
    before = visitor.get("/recommendations")
    visitor.link("new")
    assert client.post("/v1/recommendations", json={"user": "new"}).json() == before
    sources = {each["item"]: each["source"] for each in client.get("/v1/users/new").json()["ratings"]}
    assert sources == dict.fromkeys(asked, "asked") | {volunteered: "volunteered"}
    loaded = load_ratings(database)
    assert sorted(loaded.vocabulary.at(loaded.items[loaded.asked])) == sorted(asked)


def test_undo_restores_the_source_too(counted, client, start):
    row = {"user": "new", "item": "i1", "rating": 2, "source": "asked"}
    client.post("/v1/ratings", json={"ratings": [row]})
    visitor = start(user="new")
    for change, source in (
        (partial(visitor.answer, i1=5), "volunteered"),
        (partial(visitor.undo, "i1"), "asked"),
    ):
        change()
        assert client.get("/v1/users/new").json()["ratings"][0]["source"] == source


def test_an_answer_that_the_scale_no_longer_holds_does_not_stop_linking(counted, admin, start, stored):
    admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 0.5}).raise_for_status()
    visitor = start()
    visitor.answer(i1=4.5, i2=4, i3=None)
    admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1}).raise_for_status()
    assert visitor.link("new").json()["off_scale"] == [{"item": "i1", "rating": 4.5}]
    assert stored("new") == dict(visitor.answers) == {"i2": 4, "i3": None}


def test_ratings_linked_before_sources_were_stored_get_theirs(database_url):
    given = [("asked", True, 5), ("found", False, 5), ("changed", True, 2)]
    with closing(Database(database_url)) as database:
        with database.write() as connection:
            migrations.upgrade(connection, "0006")
            started = {
                "token_hash": "t",
                "expires_at": 9,
                "filters": "{}",
                "max_questions": 9,
                "created_at": 1,
            }
            insert(connection, "questionnaires", id="q", user_id="u", question_score=0, **started)
            for item, asked, kept in given:
                answer = {"item_id": item, "rating": 5, "asked": asked, "answered_at": 7, "question_score": 0}
                insert(connection, "questionnaire_answers", questionnaire_id="q", **answer)
                insert(connection, "ratings", user_id="u", item_id=item, rating=kept, timestamp=7)
        database.migrate()
        with database.read() as connection:
            times = {item: 7 for item, _, _ in given}
            assert stored_profile(connection, "u") == Profile({"found": 5, "changed": 2}, {"asked": 5}, times)


def insert(connection, table, **row):
    statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
    connection.execute(sa.text(statement), row)
