"""What a browser sends is refused before it is parsed, if parsing or answering would cost the others much."""

import json
import pickle

import pytest
from fastapi.testclient import TestClient

from app.core.http.guards import FILTER_FIELDS
from app.main import create_app
from app.serving import where
from app.serving.rules import RuleFields
from models.data.profile import DAY
from tests.app.support import API_KEY, bearer

JSON = {"Content-Type": "application/json"}
LARGE = {"categories": {"in": [f"category {number}" for number in range(1_000)]}}


@pytest.fixture
def parsed(monkeypatch):
    """Every `where` that is parsed."""
    seen, parse = [], where._Parser.object
    monkeypatch.setattr(where._Parser, "object", lambda *given: seen.append(given[1]) or parse(*given))
    return seen


@pytest.fixture
def browser(trained, admin, settings):
    admin.put("/v1/admin/placements/home", json={"public": True}).raise_for_status()
    with TestClient(create_app(settings.model_copy(update={"public_questionnaires": True}))) as browser:
        yield browser


@pytest.fixture
def token(client):
    return bearer(client.post("/v1/visitor-tokens", json={"user": "u1"}).json()["token"])


def test_one_limit_holds_for_every_filter_from_a_browser(browser, token, parsed):
    for path, headers in [("placements/home", token), ("questionnaires", {})]:
        for content in (
            json.dumps({"where": LARGE}),
            json.dumps({"where": LARGE}).replace("where", r"\u0077here"),
            json.dumps({"where": {"n" * 400_000: 1}}),
            json.dumps({"boost": [{"where": LARGE, "factor": 2}]}),
        ):
            reply = browser.post(f"/v1/{path}", content=content, headers=JSON | headers)
            assert (reply.status_code, reply.json()["code"]) == (413, "too_large")
        assert not parsed
    assert {"where", *RuleFields.model_fields} - {"grouped", "in_order"} == set(FILTER_FIELDS)


def test_a_second_where_cannot_hide_a_large_one(browser, token, parsed):
    content = json.dumps({"where": LARGE})[:-1] + ', "where": {"categories": "a"}}'
    assert browser.post("/v1/placements/home", content=content, headers=JSON | token).status_code == 200
    assert parsed == [{"categories": "a"}]


def test_long_lists_of_ids_pass_but_not_a_flood_of_objects_or_values(browser, token):
    ids = [f"[{{,{number}" for number in range(10_000)]
    for body, status in [
        ({"candidates": ids, "exclude": ids, "where": {"categories": "é" * 1_999}}, 200),
        ({"events": [{"item": "i1"}] * 1_000, "ratings": [{"item": "i2", "rating": 5}] * 1_000}, 200),
        ({"events": [{"item": "i1"}] * 10_000}, 413),
        ({"anything": [[]] * 100_000}, 413),
        ({"candidates": [1] * 100_000}, 413),
        ({"where": {"n" * 65: 1}}, 422),
    ]:
        assert browser.post("/v1/placements/home", json=body, headers=token).status_code == status
    assert browser.post("/v1/placements/home", content="x" * 5_000, headers=JSON | token).status_code == 400


def test_a_browser_cannot_page_deeply(browser, token):
    started = browser.post("/v1/questionnaires").json()
    path, own, key = f"/v1/questionnaires/{started['id']}", bearer(started["token"]), bearer(API_KEY)
    for offset, visitor, headers, status in [
        (1_000, token, own, 200),
        (1_001, token, own, 403),
        (10**9, key, key, 200),
    ]:
        replies = [
            browser.post("/v1/placements/home", json={"offset": offset}, headers=visitor),
            browser.get(f"{path}/recommendations?offset={offset}", headers=headers),
            browser.get(f"{path}/items?offset={offset}", headers=headers),
        ]
        assert [each.status_code for each in replies] == [status] * 3


def test_a_where_is_parsed_once_and_a_placements_not_for_each_list(trained, client, admin, parsed):
    body = {"where": LARGE, "boost": [{"where": LARGE, "factor": 2}]}
    client.post("/v1/recommendations", json=body).raise_for_status()
    assert len(parsed) == 2
    admin.put("/v1/admin/placements/home", json=body).raise_for_status()
    parsed.clear()
    client.post("/v1/placements/home", json={}).raise_for_status()
    assert not parsed


def test_a_kept_where_moves_with_the_clock_and_is_parsed_anew_in_another_process(monkeypatch, parsed):
    kept = where.Parsed({"added": {"within_days": 1}})
    monkeypatch.setattr(where, "now", lambda: 5 * DAY)
    (test,) = where.tests_in(where.parse(kept))
    assert [int(end[0]) for end in test.ends()] == [4 * DAY, 5 * DAY]
    assert pickle.loads(pickle.dumps(kept)) == kept
    assert len(parsed) == 2
