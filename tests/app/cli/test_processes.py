"""The installed command as real processes."""

import json
import os
import re
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.app.support import ADMIN_KEY, bearer

COMMAND = Path(sys.executable).with_name("foretaste")


def eventually(check):
    deadline = time.monotonic() + 180
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


@contextmanager
def started(folder, *arguments, **settings):
    """Gives the process, and a function that waits for `count` matches of a pattern in its output."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FORETASTE_")}
    settings = {"RETRAIN_EVERY": "off", **settings, "PORT": "0"}
    environment |= {f"FORETASTE_{name}": value for name, value in settings.items()}
    log = folder / "log"

    def printed(pattern, count=1):
        def look():
            assert process.poll() is None, log.read_text()
            found = re.findall(pattern, log.read_text())
            return len(found) >= count and found

        return eventually(look)

    with log.open("w") as file:
        process = subprocess.Popen(
            [COMMAND, *arguments],
            cwd=folder,
            env=environment,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    try:
        yield process, printed
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def is_running(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return status[:1] not in ("", "Z")


def test_serve_restarts_its_worker_and_leaves_no_child_behind(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("raise SystemExit('the wrong app')")
    with started(tmp_path, "serve", "--workers", "2", ADMIN_KEY=ADMIN_KEY) as (process, printed):
        [address] = printed(r"Listening on (\S+)\n")
        printed("There is no server key.*foretaste keys add")
        [first] = printed(r"worker, process (\d+)\D")
        os.kill(int(first), signal.SIGKILL)
        printed(r"worker, process (\d+)\D", count=2)
        with httpx.Client(base_url=address, headers=bearer(ADMIN_KEY), timeout=120, trust_env=False) as admin:
            job = admin.post("/v1/admin/retrain", json={}).json()["id"]
            # There are no ratings, so a job that a worker took fails.
            eventually(lambda: admin.get(f"/v1/admin/jobs/{job}").json()["status"] == "failed")
        children = printed(r"process (\d+)\D")

        process.send_signal(signal.SIGSTOP)  # only the second server is left to answer
        assert httpx.get(f"{address}/healthz", timeout=120, trust_env=False).status_code == 200
        process.kill()
        eventually(lambda: not any(map(is_running, children)))


@pytest.mark.processes
def test_a_worker_stops_without_waiting_for_a_database_that_hangs(tmp_path):
    with started(tmp_path, "worker") as (process, printed):
        printed("Waiting for jobs")
        with closing(sqlite3.connect(tmp_path / "foretaste.db", isolation_level=None, timeout=60)) as other:
            other.execute(
                "INSERT INTO jobs (id, kind, status, request, progress, attempt, lapses, created_at, "
                "lease_expires_at) VALUES ('a', 'retrain', 'running', '{}', 0, 1, 0, 1, ?)",
                [round((time.time() + 1) * 1e6)],
            )
            other.execute("BEGIN IMMEDIATE")
            time.sleep(2)  # the lease runs out, and the worker waits for the lock to claim the job
            process.terminate()
            assert process.wait(60) == 0
    assert "database is locked" not in (tmp_path / "log").read_text()  # as it says after waiting in vain


@pytest.mark.processes
def test_the_demo_answers_its_own_curl_lines_and_does_not_train_again(tmp_path):
    with started(tmp_path, "demo", DATABASE_URL="sqlite:///mine.db") as (process, printed):
        replies = []
        for line in printed(r"curl .*\n", count=2):
            words = shlex.split(line)
            headers = dict([words[3].split(": ")])
            reply = httpx.post(
                words[1], json=json.loads(words[-1]), headers=headers, timeout=120, trust_env=False
            )
            replies.append(reply.json())
        assert [prediction["known"] for prediction in replies[0]["predictions"]] == [True, True]
        assert re.search(r"\(\d{4}\)$", replies[1]["questions"][0]["title"])
        [key] = printed(r"Admin key for this run: (\w+)")
        models = httpx.get(
            words[1].replace("questions", "admin/models"), headers=bearer(key), trust_env=False
        )
        assert len(models.json()["models"]) == 1
        overview = httpx.get(
            words[1].replace("questions", "admin/overview"), headers=bearer(key), trust_env=False
        )
        assert overview.json()["model"]["data_changed"] is False
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
    output = (tmp_path / "log").read_text()
    assert "non-commercial" in output
    assert "Traceback" not in output
    assert not (tmp_path / "mine.db").exists()

    with started(tmp_path, "demo", ADMIN_KEY=ADMIN_KEY) as (process, printed):
        printed(r"Bearer \$FORETASTE_ADMIN_KEY", count=2)
    output = (tmp_path / "log").read_text()
    assert "Trained" not in output
    assert ADMIN_KEY not in output
