from datetime import UTC, datetime, timedelta
from threading import Event

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.main import create_app
from app.questionnaires.deletion import purge_expired
from app.questionnaires.tables import answers, questionnaires
from tests.app.support import COMMAND, bearer, running, wait_until


def expire(database, *visitors):
    with database.write() as connection:
        chosen = questionnaires.c.id.in_([visitor.id for visitor in visitors])
        connection.execute(questionnaires.update().where(chosen).values(expires_at=1))


def test_a_token_opens_only_its_own_questionnaire(counted, client, start):
    mine, other = start(), start()
    for template, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            if not template.startswith("/v1/"):
                continue
            own = "questionnaires/" in template and not template.endswith(("/user", "/token"))
            is_sign_out = (method, template) == ("delete", "/v1/visitor-tokens")
            assert ({"token": []} in operation["security"]) == (own or is_sign_out)
            for key in (mine.id, other.id, "missing"):
                path = template.format(id=key, item="user", version=1, number=1, type="view", name="home")
                # A broken body, so that whatever gets past the guard changes nothing.
                reply = client.request(method, path, headers=bearer(mine.token), content=b"{")
                is_open = is_sign_out or (own and key == mine.id)
                assert reply.status_code == (400 if is_open else 403), (method, path)
    assert mine.send("DELETE").status_code == 204
    assert (mine.send("GET").status_code, client.get(mine.path).status_code) == (401, 404)
    assert other.send("GET").status_code == 200


def test_a_token_is_hashed_expires_and_can_be_replaced(counted, client, database, start):
    visitor = start()
    with database.read() as connection:
        assert visitor.token[4:] not in str(connection.execute(sa.select(questionnaires)).all())
    state = visitor.get()
    assert "token" not in state
    assert timedelta(29) < datetime.fromisoformat(state["expires_at"]) - datetime.now(UTC) <= timedelta(30)
    assert TestClient(client.app).get(visitor.path, params={"token": visitor.token}).status_code == 401

    replacement = client.post(f"{visitor.path}/token").json()["token"]
    assert visitor.send("GET").status_code == 401
    visitor.token = replacement
    assert visitor.get()["questions"] == state["questions"]
    expire(database, visitor)
    assert visitor.send("GET").status_code == 401
    visitor.token = client.post(f"{visitor.path}/token").json()["token"]
    assert visitor.send("GET").status_code == 200


def test_a_browser_starts_one_only_if_allowed_and_never_for_a_user(counted, client, settings):
    refused = TestClient(client.app).post("/v1/questionnaires")
    assert refused.status_code == 401
    assert "PUBLIC_QUESTIONNAIRES" in refused.json()["detail"]
    with TestClient(create_app(settings.model_copy(update={"public_questionnaires": True}))) as browser:
        started = browser.post("/v1/questionnaires")
        assert started.status_code == 201
        for body in ({"user": "u1"}, {"user": "", "max_questions": 0}):
            assert browser.post("/v1/questionnaires", json=body).status_code == 401
        assert browser.post("/v1/questionnaires", json={"max_questions": 0}).status_code == 422
        assert browser.post("/v1/questionnaires", headers=bearer("wrong")).status_code == 401
        assert browser.get(f"/v1/questionnaires/{started.json()['id']}").status_code == 401
        assert browser.post("/v1/questionnaires", json={"user": "u1"}, headers=client.headers).is_success


def test_only_expired_anonymous_questionnaires_are_purged(counted, database, start):
    fresh, linked, old = start(), start(user="new"), [start() for _ in range(3)]
    for visitor in (fresh, linked, *old):
        visitor.reply(4)
    expire(database, linked, *old)
    purge_expired(database, Event(), batch=2)
    with database.read() as connection:
        for column in (questionnaires.c.id, answers.c.questionnaire_id):
            assert set(connection.scalars(sa.select(column))) == {fresh.id, linked.id}


@pytest.mark.processes
def test_the_worker_purges(client, database, database_url, start):
    visitor = start()
    expire(database, visitor)
    assert client.get(visitor.path).status_code == 200
    with running(COMMAND, "worker", database_url=database_url):
        wait_until(lambda: client.get(visitor.path).status_code == 404)


def test_a_token_can_end_itself_and_no_other(counted, client, start):
    mine, other = start(user="ada"), start(user="ada")
    assert client.delete("/v1/visitor-tokens?user=ada", headers=bearer(mine.token)).status_code == 403
    assert client.delete("/v1/visitor-tokens", headers=bearer(mine.token)).status_code == 204
    assert [each.send("GET").status_code for each in (mine, other)] == [401, 200]
