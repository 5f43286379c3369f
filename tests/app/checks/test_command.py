"""The route and the command, on whole shops."""

import json

import pytest
import sqlalchemy as sa

from app.checks import service
from app.cli.main import run
from app.jobs.presence import announce, withdraw
from app.placements.summing import catch_up
from tests.app.checks.support import card
from tests.app.support import ITEMS


@pytest.fixture
def command(database_url, monkeypatch, capsys):
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)

    def check(*flags):
        capsys.readouterr()
        return run(["check", *flags]), capsys.readouterr().out

    return check


def faults(admin):
    found = admin.get("/v1/admin/checks").raise_for_status().json()["checks"]
    return {each["name"]: each["status"] for each in found if each["status"] != "ok"}


def test_a_healthy_shop_has_no_warning(client, admin, database, trained):
    def post(path, body):
        return client.post(f"/v1/{path}", json=body).raise_for_status().json()

    announce(database, "worker", 86_400)
    post("items", {"items": [card(each, attributes={"stock": n}) for n, each in enumerate(ITEMS)]})
    assert faults(admin) == {}  # with only ratings

    admin.put(
        "/v1/admin/placements/home", json={"public": True, "where": {"stock": {"gt": 0}}}
    ).raise_for_status()
    for n in range(25):
        session, account = f"session-{n}", f"account-{n}"
        served = post("placements/home", {"user": session})
        item, named = served["items"][0]["item"], {"recommendation": served["recommendation"]}
        events = [(session, "click", named), (account, "purchase", {}), (f"session-x{n}", "view", {})]
        post(
            "events",
            {"events": [{"user": who, "item": item, "type": kind, **own} for who, kind, own in events]},
        )
    assert faults(admin) == {"sessions": "warning"}
    post("user-merges", {"from": session, "into": account})
    client.app.state.recorder.flush()
    catch_up(database, 0, 60)
    announce(database, "worker", 86_400)
    assert faults(admin) == {}
    assert "Of 25 recent lists" in admin.get("/v1/admin/checks").text


def test_an_empty_store_is_told_where_to_begin(client, admin, command):
    assert faults(admin) == {
        "data": "problem",
        "item_details": "warning",
        "model": "warning",
        "worker": "warning",
    }
    status, output = command("--json")
    assert (status, json.loads(output)) == (2, admin.get("/v1/admin/checks").json())
    assert client.get("/v1/admin/checks").status_code == 403


def test_the_exit_status_and_the_first_line(store, database, trained, command):
    def summed_up():
        status, output = command()
        return status, output.splitlines()[0]

    store.stock(ITEMS)
    announce(database, "worker", None)
    assert summed_up() == (0, "FORETASTE OK: all 12 checks pass")
    withdraw(database, "worker")
    assert summed_up() == (1, "FORETASTE WARNING: 1 warning (worker) in 12 checks")
    store.send(store.events([f"a|{each}" for each in ITEMS]))
    assert summed_up() == (2, "FORETASTE CRITICAL: 1 problem (item_ids) and 1 warning (worker) in 12 checks")
    assert "|" not in command()[1]


def test_it_only_reads(store, trained, command):
    store.place(where={"stock": 1})
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement.split()[0])

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        assert command()[0] == 2
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert {"SELECT"} <= set(statements) <= {"SELECT", "BEGIN", "PRAGMA", "SET"}


def test_it_makes_no_database(command, tmp_path):
    for _ in range(2):
        status, output = command()
        assert status == 3
        assert output.startswith("FORETASTE UNKNOWN: There is no Foretaste store")
    assert command("--json") == (3, "")
    assert not list(tmp_path.iterdir())


def test_whatever_keeps_it_from_checking_gives_3(store, command, monkeypatch):
    assert [command(*flags)[0] for flags in (["--jsno"], ["extra"], ["--help"])] == [3, 3, 0]
    monkeypatch.setattr(service, "check_data", lambda _: 1 / 0)
    assert command() == (3, "FORETASTE UNKNOWN: ZeroDivisionError: division by zero\n")
    store.execute(sa.text("UPDATE alembic_version SET version_num = '0019'"))
    assert "Run `foretaste migrate`" in command()[1]
    monkeypatch.setenv("FORETASTE_DATABASE_URL", "nonsense")
    assert command()[0] == 3
