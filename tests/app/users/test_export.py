"""All that is stored of a person, as one document."""

import json
import re
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from app.core.access.tokens import hash_token
from tests.app.support import bearer
from tests.app.users.conftest import ANN, ANNS_GUEST, BOB, BOBS_GUEST, TIME


def content(export):
    return {name: own for name, own in export.items() if name not in ("user", "merged_into", "exported_at")}


def test_it_holds_all_of_one_person_and_no_secret(used):
    export, read = used.export(ANN), used.client.get(f"/v1/users/{ANN}").json()
    assert all(content(export).values())
    assert (export["ratings"], export["traits"]) == (read["ratings"], read["traits"])
    numbers = [each.pop("import_number") for each in export["events"]]
    assert (export["events"], numbers[0], set(numbers[1:])) == (read["events"], 2, {None})
    assert [each["user"] for each in export["merged_ids"]] == [ANNS_GUEST]
    assert [each["user"] for each in export["lists"]] == [ANNS_GUEST, ANN, ANN]
    assert [(each["user"], each["events_that_day"]) for each in export["tokens"]] == [
        (ANNS_GUEST, 3),
        (ANN, 3),
    ]
    assert {(each["item"], each["group"]) for each in export["responses"]} == {
        ("i17", None),
        ("i18", None),
        ("i19", "saga"),
    }
    [membership] = export["experiments"]
    assert (membership["placement"], membership["outcomes"]["purchase"]) == (
        "home",
        {"count": 2, "value": 25},
    )
    replaced = {"item": "i0", "rating": 5, "timestamp": TIME, "source": "volunteered"}
    assert replaced in [each["replaced"] for each in export["questionnaires"][0]["answers"]]
    assert [[row["user"] for row in each["rows"]] for each in export["imports"]] == [
        *[[ANN, ANNS_GUEST]] * 3,
        [ANN],
    ]
    text = json.dumps(export)
    for other in (BOB, BOBS_GUEST, "bobs", r"\u001f", *used.secrets, *map(hash_token, used.secrets)):
        assert other not in text

    by_guest = used.export(ANNS_GUEST)
    assert (by_guest["user"], by_guest["merged_into"], export["merged_into"]) == (ANNS_GUEST, ANN, None)
    assert content(by_guest) == content(used.export(ANN))

    used.erase(ANN)
    for user in (ANN, ANNS_GUEST, "nobody"):
        export = used.export(user)
        assert (export["user"], export["merged_into"], any(content(export).values())) == (user, None, False)


def test_it_holds_what_the_recorder_has_not_stored_yet(site):
    site.client.app.state.recorder.stop()
    served = site.ask(user=ANN)
    site.post("search", user=ANN, query="Qqqq")
    export = site.export(ANN)
    for [found] in (export["lists"], export["impressions"]):
        assert (found["recommendation"], found["placement"]) == (served["recommendation"], "home")
        assert found["items"] == [each["item"] for each in served["items"]]
    assert [each["query"] for each in export["missed_searches"]] == ["qqqq"]
    site.sum_up()
    assert site.export(ANN)["lists"] == export["lists"]


def test_it_outlasts_a_placement(used):
    used.admin.delete("/v1/admin/placements/home").raise_for_status()
    assert [each["placement"] for each in used.export(ANN)["lists"]] == [None] * 3


def test_an_id_may_hold_slashes_and_end_in_export(client):
    users = ["a", "a/b", "export", "/export", "a/export", "a/export/export", "a/", "é/export"]
    sent = [{"user": user, "item": str(n), "type": "view"} for n, user in enumerate(users)]
    client.post("/v1/events", json={"events": sent}).raise_for_status()
    for n, user in enumerate(users):
        path = f"/v1/users/{quote(user, safe='')}"
        for address in (path, path.replace("%2F", "%2f"), f"{path}/export", f"{path}/export?x=a/b"):
            found = client.get(address).json()
            assert (found["user"], [each["item"] for each in found["events"]]) == (user, [str(n)])
            assert ("exported_at" in found) == address.startswith(f"{path}/")
    assert client.get("/v1/users/a/b/export").json()["user"] == "a/b"
    assert client.delete("/v1/users/a/export").status_code == 204
    assert client.get("/v1/users/a%2Fexport").json()["events"] == []
    assert client.get("/v1/users/a/export").json()["events"]


@pytest.mark.parametrize(
    "user", ["a%0Ab", "x" * 257, "%ff", ""], ids=["line break", "long", "bytes", "empty"]
)
def test_a_bad_id_is_refused_as_in_a_read(client, user):
    refused, read = client.get(f"/v1/users/{user}/export"), client.get(f"/v1/users/{user}")
    assert (refused.status_code, refused.json()["detail"]) == (422, read.json()["detail"])


def test_it_takes_the_key_of_a_read(site):
    tokens = site.token(ANN), site.post("questionnaires", user=ANN)["token"]
    replies = [site.client.get(f"/v1/users/{ANN}/export", headers=bearer(each)) for each in ("no", *tokens)]
    assert [each.status_code for each in replies] == [401, 403, 403]
    assert site.admin.get(f"/v1/users/{ANN}/export").status_code == 200


def test_a_long_history_is_whole_and_nobody_elses_events_are_scanned(client, database):
    count, plans = 100_000, []
    with database.write() as connection:
        connection.exec_driver_sql(
            f"""
            INSERT INTO events (user_id, item_id, type, timestamp)
            WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 101000)
            SELECT CASE WHEN n < {count} THEN 'ann' ELSE 'bob' END, CAST(n AS text), 'view', -n FROM numbers
            """
        )

    @sa.event.listens_for(sa.Engine, "before_cursor_execute")
    def explain(connection, _cursor, statement, parameters, _context, _is_many):
        if "import_id" in statement and statement.startswith("SELECT events."):
            prefix = "EXPLAIN QUERY PLAN" if connection.dialect.name == "sqlite" else "EXPLAIN"
            plan = connection.connection.driver_connection.execute(f"{prefix} {statement}", parameters)
            plans.append(str(plan.fetchall()))

    try:
        found = client.get("/v1/users/ann/export").json()["events"]
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", explain)
    assert [each["item"] for each in found] == [str(n) for n in reversed(range(count))]
    [plan] = plans
    assert re.search(r"SEARCH events USING INDEX ix_events_user |Index Scan using ix_events_user ", plan)
