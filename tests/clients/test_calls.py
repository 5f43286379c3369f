"""Both clients, installed from their packages, against a real server."""

import re
import shutil
import socket
import zipfile

import httpx
import pytest

from tests.app.support import ADMIN_KEY, wait_until
from tests.clients.installing import PROGRAMS, ROOT
from tests.clients.proxy import DROP, STALL, refusal, sink


def test_a_typed_program_uploads_waits_and_pages(client, proxy):
    proxy.faults = [refusal(503, "overloaded")]
    client.check_and_run((PROGRAMS / f"usage.{client.suffix}").read_text(), proxy.url)
    assert proxy.bodies[0] == proxy.bodies[1]
    assert proxy.bodies[0].startswith(b"item,title")


def test_the_calls_in_the_docs_are_well_typed_and_run(client, server, proxy):
    server.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1}).raise_for_status()
    wait_until(lambda: server.post("/v1/questionnaires").is_success)
    (client.folder / "items.csv").write_text("item,title\nteapot,Teapot\n")
    # Node's own types are not installed.
    prelude = "declare const process: { env: Record<string, string | undefined> };\n" * (
        client.suffix == "ts"
    )
    for page in ("guides/onboarding.md", "guides/shop.md", "reference/clients.md"):
        text = (ROOT / "docs" / page).read_text().replace("http://127.0.0.1:8000", proxy.url)
        text = text.replace("SERVER_KEY", "FORETASTE_API_KEY")
        blocks = re.findall(rf"```{client.language}\n(.*?)```", text, re.DOTALL)
        assert blocks
        client.check_and_run(prelude + "\n".join(blocks))
    assert server.get("/v1/users/session-81").json()["merged_into"] == "bo@example.com"


def test_an_upload_is_not_held_in_memory(client, tmp_path):
    size = 400 << 20
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(size)
    program = "upload.js" if client.language == "ts" else "upload.py"
    shutil.copy(PROGRAMS / program, client.folder)
    with sink() as server:
        grown = int(client.run(program, server.url, file.name))
    assert server.sizes[-1] == size
    assert grown < size / 3


def test_a_refused_upload_is_a_typed_error_and_a_redirect_is_not_followed(client, proxy):
    def upload(key):
        program = {
            "python": "import foretaste_client as f\n"
            f"try: f.Foretaste('{proxy.url}', '{key}').upload_file(b'item', kind='items')\n"
            "except f.ForetasteError as error: print(type(error).__name__)",
            "ts": f"import('foretaste-client').then((f) => new f.Foretaste('{proxy.url}', '{key}')"
            ".uploadFile(new Blob(['item']), { kind: 'items' }).catch((e) => console.log(e.name)))",
        }
        return client.run("-c" if client.language == "python" else "-e", program[client.language]).strip()

    assert upload("wrong") == "NotAllowedError"
    proxy.faults = [httpx.Response(307, headers={"Location": proxy.url})]
    assert upload(ADMIN_KEY) == {"python": "ApiError", "ts": "NetworkError"}[client.language]
    assert len(proxy.bodies) == 2


def test_the_package_brings_one_name(client):
    if client.language == "python":
        names = zipfile.ZipFile(next(client.folder.glob("*.whl"))).namelist()
        assert {name.partition("/")[0] for name in names if ".dist-info/" not in name} == {"foretaste_client"}
    else:
        assert [path.name for path in client.folder.glob("node_modules/[!.]*")] == ["foretaste-client"]


def test_an_id_may_hold_anything(client, proxy):
    item = "a/../b c?d#e%2F+é書"
    assert client.call(proxy.url, "put_item", item, {"title": "Odd"})["reply"]["item"] == item
    assert client.call(proxy.url, "delete_item", item)["reply"] is None


def test_an_id_in_a_query_may_hold_anything(client, server, proxy):
    users = ["a%2Fb", "a/b", "a+b &c=%20é"]
    events = [{"user": user, "item": user, "type": "view"} for user in users]
    server.post("/v1/events", json={"events": events}).raise_for_status()
    for user in users:
        found = client.call(proxy.url, "list_events", query={"user": user})["reply"]["events"]
        assert [each["item"] for each in found] == [user]


@pytest.mark.parametrize("item", ["", "..", None])
def test_an_id_that_would_name_something_else_is_not_sent(client, proxy, item):
    assert client.call(proxy.url, "undo_answer", "q", item)["error"] == "misuse"
    assert proxy.bodies == []


def test_a_broken_key_is_not_shown(client, proxy):
    outcome = client.call(proxy.url, "health", key="secret\nkey")
    assert outcome["error"] == "misuse"
    assert "secret" not in outcome["detail"]


def test_problems_become_typed_errors_and_are_not_retried(client, proxy):
    invalid = client.call(proxy.url, "recommend", {"n": -1})
    assert (invalid["error"], invalid["status"], invalid["code"]) == (
        "InvalidRequestError",
        422,
        "invalid_input",
    )
    assert [each["field"] for each in invalid["errors"]] == ["n"]
    assert client.call(proxy.url, "read_item", "absent")["error"] == "NotFoundError"
    assert client.call(proxy.url, "list_jobs", key="wrong")["error"] == "NotAllowedError"
    assert client.call(proxy.url, "predict", {"items": ["a"]})["code"] == "no_model"
    assert len(proxy.bodies) == 4


@pytest.mark.parametrize(("status", "error"), [(502, "UnavailableError"), (200, "ApiError")])
def test_a_page_of_a_proxy_is_a_typed_error(client, proxy, status, error):
    proxy.faults = [refusal(status)]
    outcome = client.call(proxy.url, "health", retries=0)
    assert (outcome["error"], outcome["code"], outcome["detail"]) == (
        error,
        "unexpected_reply",
        "<h1>Not now</h1>",
    )


def test_a_lost_reply_doubles_no_event(client, server, proxy):
    event = {"user": "dropped", "item": "a", "type": "view"}
    events = [
        event,
        event,
        event | {"id": None},
        event | {"id": "own"},
        event | {"timestamp": "2024-01-01T00:00:00Z"},
    ]
    proxy.faults = [DROP]
    outcome = client.call(proxy.url, "write_events", {"events": events})
    assert outcome["reply"] == {"added": 0, "unchanged": 5}
    assert outcome["arguments_unchanged"]
    ids = [each["id"] for each in server.get("/v1/events", params={"user": "dropped"}).json()["events"]]
    assert len(ids) == 5
    assert {"own", None} < set(ids)


def test_retry_after_is_honoured(client, proxy):
    proxy.faults = [
        refusal(429, "rate_limited", "7"),
        refusal(503, retry_after="20"),
        refusal(503, retry_after="soon"),
    ]
    outcome = client.call(proxy.url, "health", max_retry_wait=20)
    assert outcome["reply"] == {"status": "ok"}
    first, second, third = outcome["waits"]
    assert 7 <= first <= 8
    assert second == 20
    assert 1 <= third <= 2


@pytest.mark.parametrize("retry_after", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_wait_over_the_cap_is_left_to_the_caller(client, proxy, retry_after):
    proxy.faults = [refusal(429, "rate_limited", retry_after)]
    outcome = client.call(proxy.url, "health")
    assert (outcome["error"], outcome["waits"]) == ("RateLimitedError", [])
    assert outcome["retry_after"] >= 3600


@pytest.mark.parametrize(
    ("fault", "tries"),
    [
        (DROP, 1),
        (refusal(503, retry_after="1"), 1),
        (refusal(503, "database_unavailable"), 1),
        (refusal(503, "overloaded", "1"), 3),
        (refusal(429), 3),
    ],
    ids=["dropped", "proxy", "database", "overloaded", "limited"],
)
def test_an_unsafe_request_is_repeated_only_if_it_had_no_effect(client, proxy, fault, tries):
    proxy.faults = [fault] * 4
    assert "error" in client.call(proxy.url, "start_questionnaire", retries=2)
    assert len(proxy.bodies) == tries


def test_a_refused_connection_is_always_retried(client):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        outcome = client.call(f"http://127.0.0.1:{closed.getsockname()[1]}", "start_questionnaire")
    assert (outcome["error"], len(outcome["waits"])) == ("NetworkError", 3)


def test_a_silent_server_times_out(client, proxy):
    proxy.faults = [STALL]
    outcome = client.call(proxy.url, "start_questionnaire", timeout=0.3)
    assert (outcome["error"], outcome["waits"]) == ("RequestTimeoutError", [])


def test_waiting_for_a_job_ends(client, proxy):
    def job(status):
        return httpx.Response(200, json={"id": "j", "status": status, "error": None})

    proxy.faults = [job("queued"), job("running"), job("cancelled"), job("running")]
    outcome = client.call(proxy.url, "wait_for_job", "j")
    assert (outcome["error"], outcome["waits"]) == ("JobFailedError", [1, 1])

    impatient = {
        "python": "import foretaste_client as f\n"
        f"try: f.Foretaste('{proxy.url}').wait_for_job('j', timeout=0)\n"
        "except f.JobTimeoutError as error: print(error)",
        "ts": f"import('foretaste-client').then((f) => new f.Foretaste('{proxy.url}')"
        ".waitForJob('j', { timeoutMs: 0 })"
        ".catch((e) => e instanceof f.JobTimeoutError && console.log(e.message)))",
    }
    assert (
        client.run("-c" if client.language == "python" else "-e", impatient[client.language])
        == "Job j: running\n"
    )
