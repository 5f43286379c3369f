import json
import os
import signal
import socket
import sqlite3
from contextlib import closing

import httpx
import pytest
from fastapi.testclient import TestClient

from app.main import create_app
from tests.app.cli.test_processes import is_running, started
from tests.app.support import ADMIN_KEY, API_KEY, bearer, wait_until

USER = "ada@shop.example"
RATING = 3.14159265


@pytest.mark.processes
def test_a_real_servers_log_holds_no_secret_and_a_stop_finishes_requests(tmp_path):
    with started(tmp_path, "serve", ADMIN_KEY=ADMIN_KEY, API_KEY=API_KEY) as (process, printed):
        [address] = printed(r"Listening on (\S+)\n")
        with httpx.Client(base_url=address, headers=bearer(ADMIN_KEY), timeout=120, trust_env=False) as admin:
            admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": None})
            ratings = {"ratings": [{"user": USER, "item": "a", "rating": RATING}]}
            assert admin.post("/v1/ratings", json=ratings).status_code == 200
            read = admin.get(f"/v1/users/{USER}?key={API_KEY}", headers={"X-Request-Id": USER})
            admin.get(f"/{USER}", headers=bearer(API_KEY + "0"))
            questionnaire = admin.post("/v1/questionnaires", json={"user": USER}).json()
            admin.get(f"/v1/questionnaires/{questionnaire['id']}", headers=bearer(questionnaire["token"]))
            with closing(sqlite3.connect(tmp_path / "foretaste.db")) as database:
                # Like PostgreSQL's errors, this one quotes the row.
                database.execute(
                    "CREATE TRIGGER broken BEFORE DELETE ON ratings "
                    f"BEGIN SELECT RAISE(ABORT, '{USER} {RATING}'); END"
                )
            failed = admin.delete(f"/v1/users/{USER}")
            assert failed.status_code == 500

        printed("Waiting for jobs")
        [worker] = printed(r"worker, process (\d+)\D")
        place = ("127.0.0.1", httpx.URL(address).port)
        with socket.create_connection(place, timeout=60) as late:
            late.sendall(
                f"POST /v1/questions HTTP/1.1\r\nAuthorization: Bearer {API_KEY}\r\nExpect: 100-continue\r\n"
                "Content-Type: application/json\r\nContent-Length: 2\r\n\r\n".encode()
            )
            assert late.recv(1000).startswith(b"HTTP/1.1 100")
            os.kill(process.pid, signal.SIGTERM)
            wait_until(lambda: not is_running(worker))
            late.sendall(b"{}")
            assert late.recv(1000).startswith(b"HTTP/1.1 200")
        assert process.wait(60) == 0

    log = (tmp_path / "log").read_text()
    for secret in (
        ADMIN_KEY,
        API_KEY,
        "ada@",
        "ada%",
        str(RATING),
        questionnaire["token"],
        questionnaire["id"],
    ):
        assert secret not in log
    lines = [json.loads(line) for line in log.splitlines()[1:]]

    def lines_of(reply):
        return {
            line["message"]: line for line in lines if line.get("request_id") == reply.headers["x-request-id"]
        }

    assert (
        lines_of(read)["request"].items()
        >= {"method": "GET", "route": "/v1/users/{id}", "status": 200}.items()
    )
    assert lines_of(failed)["request"]["error"] == "internal_error"
    stack = lines_of(failed)["Exception in ASGI application"]["exception"]
    assert stack[0] == "IntegrityError SQLITE_CONSTRAINT_TRIGGER"
    assert any("in erase_user" in frame for frame in stack)
    assert lines[-1]["route"] == "/v1/questions"


def test_without_request_lines_failures_are_still_logged(database, settings, capfd):
    settings.log_requests = False
    with TestClient(create_app(settings), headers=bearer(API_KEY)) as client:
        client.get("/healthz")
        client.post("/v1/predictions", json={"items": ["a"]})
    [line] = map(json.loads, capfd.readouterr().err.splitlines())
    assert (line["level"], line["status"], line["error"]) == ("error", 503, "no_model")
