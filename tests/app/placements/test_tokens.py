"""Ending visitors' tokens, what they get after a merge, and what they can store."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from fastapi.testclient import TestClient

from app.core.database import REQUEST_CONNECTIONS
from app.core.values import now
from app.events import routes, tokens
from app.events.tables import user_merges
from app.main import create_app
from app.placements import service
from app.placements.recording import Recorder
from app.users import links
from app.users.merging import merge_users
from app.users.service import erase_user
from models.data.profile import DAY
from tests.app.placements.test_reports import count, everything
from tests.app.support import API_KEY, bearer, wait_until

CLICK = {"item": "i1", "type": "click"}


@pytest.fixture
def browser(shop):
    shop.define(public=True, n=20)

    def call(token, path="placements/home", method="POST", client=shop.client, **body):
        json = body if method == "POST" else None
        return client.request(method, f"/v1/{path}", json=json, headers=bearer(token))

    return call


def merge(shop, source, target):
    shop.client.post("/v1/user-merges", json={"from": source, "into": target}).raise_for_status()


def test_a_token_ends_itself_and_no_other(shop, browser):
    first, second = shop.token("ada"), shop.token("ada")
    for query in ("?user=ada", "?user=bo"):
        assert browser(first, f"visitor-tokens{query}", "DELETE").status_code == 403
    assert browser(first, "events?user=ada", "DELETE").status_code == 403
    assert browser(first, "visitor-tokens", user="bo").status_code == 403
    assert [browser(first, "visitor-tokens", "DELETE").status_code for _ in range(2)] == [204, 401]
    assert browser(first, "events", events=[CLICK]).status_code == 401
    assert [browser(each).status_code for each in (first, second)] == [401, 200]


def test_a_token_over_its_rate_limit_can_still_end_itself(shop, browser, settings):
    token = shop.token("ada")
    with TestClient(create_app(settings.model_copy(update={"token_rate_limit": 1}))) as client:
        assert [browser(token, client=client).status_code for _ in range(2)] == [200, 429]
        assert browser(token, "visitor-tokens", "DELETE", client).status_code == 204


@pytest.mark.parametrize("name", ["ada", "visit"])
def test_a_key_ends_all_of_a_users_tokens(shop, browser, name):
    own, other = [shop.token(user) for user in ("visit", "ada", "ada")], shop.token("bo")
    asked = shop.client.post("/v1/questionnaires", json={"user": "ada"}).json()
    merge(shop, "visit", "ada")
    assert shop.client.delete("/v1/visitor-tokens").status_code == 422
    assert shop.client.delete(f"/v1/visitor-tokens?user={name}").status_code == 204
    assert [browser(each).status_code for each in (*own, other)] == [401, 401, 401, 200]
    path = f"questionnaires/{asked['id']}"
    assert [browser(each, path, "GET").status_code for each in (asked["token"], API_KEY)] == [401, 200]


def test_after_a_merge_the_sessions_tokens_get_a_strangers_list(shop, browser):
    before = shop.token("visit")
    shop.send(
        {"user": "u1", "item": "i3", "type": "purchase"}, {"user": "visit", "item": "i4", "type": "view"}
    )
    assert "warnings" not in browser(before).json()
    merge(shop, "visit", "u1")
    for token in (before, shop.token("visit")):
        reply = browser(token).json()
        assert reply["items"] == shop.ask()["items"]
        assert "stranger" in reply["warnings"][0]
        assert "u1" not in str(reply)
    own = browser(shop.token("u1")).json()
    assert "warnings" not in own
    assert own["items"] == shop.ask(user="visit")["items"] != reply["items"]
    # A click that was on its way at sign-in is the account's.
    assert browser(before, "events", events=[CLICK]).json()["added"] == 1
    assert shop.client.get("/v1/events?user=u1").json()["events"][-1]["type"] == "click"


def test_a_request_in_flight_learns_nothing_from_a_merge(shop, browser, database, monkeypatch):
    def merge_first(*_):
        with database.write() as connection:
            merge_users(connection, "visit", "u1")

    monkeypatch.setattr(service, "check_visitor", merge_first)
    assert browser(shop.token("visit")).json()["items"] == shop.ask()["items"] != shop.ask(user="u1")["items"]


def test_after_a_merge_a_questionnaires_token_draws_on_its_own_answers_alone(shop, browser):
    def started(**body):
        reply = shop.client.post("/v1/questionnaires", json=body).json()
        path = f"questionnaires/{reply['id']}"
        browser(reply["token"], f"{path}/answers", answers=[{"item": "i2", "rating": 5}]).raise_for_status()
        return path, reply["token"]

    def listed(path, token):
        reply = browser(token, f"{path}/recommendations?n=50", "GET").raise_for_status().json()
        return {each["item"] for each in reply["recommendations"]}

    (path, token), stranger = started(user="visit"), listed(*started())
    merge(shop, "visit", "u1")
    assert listed(path, token) == stranger
    assert listed(path, shop.client.post(f"/v1/{path}/token").json()["token"]) < stranger


def test_a_token_has_a_budget_of_events_for_each_day_on_all_servers(shop, browser, settings, monkeypatch):
    monkeypatch.setattr(tokens, "DAILY_EVENTS", 150)
    today = now()
    monkeypatch.setattr(tokens, "now", lambda: today)
    token = shop.token("ada")
    assert browser(token, "events", events=[CLICK] * 100).status_code == 200
    with TestClient(create_app(settings)) as other:
        refused = browser(token, "events", client=other, events=[CLICK] * 51)
    assert (refused.status_code, refused.json()["code"]) == (429, "rate_limited")
    assert 0 < int(refused.headers["Retry-After"]) <= 86_401
    assert [browser(token, "events", events=[CLICK] * n).status_code for n in (50, 1)] == [200, 429]
    assert (
        browser(token).status_code == browser(shop.token("bo"), "events", events=[CLICK]).status_code == 200
    )
    monkeypatch.setattr(tokens, "now", lambda: today + DAY)
    assert browser(token, "events", events=[CLICK]).status_code == 200
    assert len(shop.client.get("/v1/events?user=ada&n=1000").json()["events"]) == 151


def test_a_burst_with_one_token_leaves_the_database_to_the_others(shop, browser, monkeypatch):
    def slow(connection, visitor, rows):
        if visitor == "busy":
            began.append(visitor)
            assert release.wait(60)
        return original(connection, visitor, rows)

    began, checked, release, original = [], [], Event(), routes.visitor_rows
    monkeypatch.setattr(routes, "visitor_rows", slow)
    monkeypatch.setattr(shop.client.app.state.limits, "check_token", checked.append)
    busy, other, burst = shop.token("busy"), shop.token("other"), REQUEST_CONNECTIONS + 3
    with ThreadPoolExecutor(burst) as pool:
        replies = [pool.submit(browser, busy, "events", events=[CLICK]) for _ in range(burst)]
        try:
            wait_until(lambda: len(checked) == burst and began, seconds=30)
            assert browser(other, "events", events=[CLICK]).status_code == 200
            assert shop.client.put("/v1/items/new", json={}).status_code == 200
            assert len(began) == 1
        finally:
            release.set()
    assert {each.result().status_code for each in replies} == {200}


def test_only_so_many_of_a_tokens_lists_are_recorded(shop, browser, database, monkeypatch):
    monkeypatch.setattr("app.placements.recording.DAILY_LISTS", 2)
    monkeypatch.setattr(shop.client.app.state.recorder, "_budgets", Recorder(database)._budgets)
    first, second = shop.token("ada"), shop.token("bo")
    assert {browser(each).status_code for each in (first, first, first, second)} == {200}
    report = shop.report()
    assert (report["variants"][0]["lists"], report["dropped"]) == (3, 1)


@pytest.mark.parametrize(("module", "step"), [(routes, "visitor_rows"), (service, "check_visitor")])
def test_a_request_in_flight_does_not_bring_an_erased_user_back(
    shop, browser, database, monkeypatch, module, step
):
    """The erasure comes after the token was checked, and before the request has done anything."""
    original = getattr(module, step)

    def erase_first(*arguments):
        with database.write() as connection:
            erase_user(connection, "secret")
        return original(*arguments)

    token = shop.token("secret")
    monkeypatch.setattr(module, step, erase_first)
    if module is routes:
        assert browser(token, "events", events=[CLICK]).status_code == 401
    else:
        assert browser(token).status_code == 200
    shop.report()
    assert "secret" not in everything(database)


def test_a_link_ends_once_it_is_unused_and_its_tokens_have_expired(shop, database, monkeypatch):
    def linked_after(days):
        monkeypatch.setattr(links, "now", lambda: now() + days * DAY)
        links.end_unused_links(database, 7, Event())
        return [name for name in names if shop.client.get(f"/v1/users/{name}").json()["merged_into"]]

    names = ["idle", "sending", "rating", "listing", "holding"]
    shop.define()
    shop.token("holding")
    shop.ask(user="idle")
    shop.report()
    for name in names:
        merge(shop, name, "ada")
    shop.client.portal.call(shop.client.app.state.listed_users.store)
    with database.write() as connection:
        connection.execute(user_merges.update().values(used_at=now() - 6 * DAY))
    shop.send({"user": "sending", "item": "i1", "type": "view"})
    shop.client.post("/v1/ratings", json={"ratings": [{"user": "rating", "item": "i1", "rating": 3}]})
    shop.ask(user="listing")
    shop.client.portal.call(shop.client.app.state.listed_users.store)
    monkeypatch.setattr(links, "_BATCH", 1)
    assert linked_after(0) == names
    assert linked_after(2) == names[1:]
    assert "idle" not in everything(database)
    assert linked_after(8) == ["holding"]
    assert linked_after(31) == []
    assert count(database, user_merges) == 0
    assert len(shop.client.get("/v1/users/ada").json()["ratings"]) == 1
