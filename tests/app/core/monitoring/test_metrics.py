import os
import re
import signal
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.core.monitoring.counters import BUCKETS, RequestCounters, shared_memory
from tests.app.cli.test_processes import started
from tests.app.support import ADMIN_KEY, bearer, wait_until

DOCS = Path(__file__).parents[4] / "docs"


def scrape(client):
    """Each value by its name without `foretaste_`, and its labels in their alphabetical order."""
    reply = client.get("/metrics")
    assert reply.status_code == 200
    return {
        (sample.name.removeprefix("foretaste_"), *dict(sorted(sample.labels.items())).values()): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }


def test_requests_count_under_their_template_even_when_refused(admin):
    for number in range(3):
        admin.get(f"/v1/users/a/{number}")
        admin.get(f"/v1/users/{number}", headers=bearer("wrong"))
        admin.request(f"MADE{number}", f"/made/up/{number}")
        admin.get(f"/static/web/{number}.js")
    found = scrape(admin)
    assert {key[1:]: value for key, value in found.items() if key[0] == "http_requests_total"} == {
        ("GET", "/v1/users/{id}", "200"): 3,
        ("GET", "/v1/users/{id}", "401"): 3,
        ("GET", "/static/web/{path}", "404"): 3,
        ("other", "other", "404"): 3,
    }
    assert found["http_request_duration_seconds_count", "GET", "/v1/users/{id}"] == 6
    assert found["http_request_duration_seconds_sum", "GET", "/v1/users/{id}"] > 0


def test_the_model_jobs_and_questionnaires_are_reported_as_documented(admin, trained):
    admin.post("/v1/admin/retrain", json={})
    first, _ = (admin.post("/v1/questionnaires").json()["id"] for _ in range(2))
    admin.post(f"/v1/questionnaires/{first}/answers", json={"answers": [{"item": "i1", "rating": 4}]})
    admin.put(f"/v1/questionnaires/{first}/user", json={"user": "new"})
    found = wait_until(lambda: ("active_model_version",) in (found := scrape(admin)) and found)
    assert found["model_version",] == found["active_model_version",] == found["database_up",] == 1
    assert 0 < found["model_age_seconds",] < 3600
    assert found["jobs", "retrain", "queued"] == 1
    assert found["job_workers",] == 0
    assert 0 < found["job_wait_seconds",] < 3600
    stages = ("started", "answered", "finished", "linked")
    assert [found["questionnaires", stage] for stage in stages] == [2, 1, 0, 1]

    page = (DOCS / "reference/operations.md").read_text()
    documented = re.findall(r"^\| `(foretaste_\w+)`", page, re.MULTILINE)
    assert sorted(documented) == sorted(re.findall(r"# TYPE (\w+)", admin.get("/metrics").text))


def test_slots_add_up_and_a_successor_goes_on_counting():
    series = ("GET", "/healthz", 200)
    with shared_memory(2) as memory:
        first = RequestCounters(memory.fileno(), 0)
        first.add(series, BUCKETS[0])
        RequestCounters(memory.fileno(), 1).add(series, 60)
        RequestCounters(memory.fileno(), 1).add(series, 60)
    *counts, seconds = first.totals()[series]
    assert (counts, seconds) == ([1, *[0] * (len(BUCKETS) - 1), 2], 120 + BUCKETS[0])


@pytest.mark.processes
def test_the_counts_of_several_processes_outlive_one_of_them(tmp_path):
    arguments = ("serve", "--workers", "2", "--no-worker")
    with started(tmp_path, *arguments, ADMIN_KEY=ADMIN_KEY) as (parent, printed):
        [address] = printed(r"Listening on (\S+)\n")
        child = int(printed(r"server, process (\d+)\D")[0])
        headers = bearer(ADMIN_KEY) | {"Connection": "close"}
        with httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False) as client:
            wait_until(lambda: scrape(client)["processes", "0"] == 2)
            for paused in (parent.pid, child):  # so that each answers some
                os.kill(paused, signal.SIGSTOP)
                for _ in range(5):
                    client.get("/healthz")
                scrape(client)
                os.kill(paused, signal.SIGCONT)
            os.kill(child, signal.SIGKILL)
            printed(r"server, process (\d+)\D", count=2)
            assert scrape(client)["http_requests_total", "GET", "/healthz", "200"] == 10
            parent.send_signal(signal.SIGSTOP)
            client.get("/healthz")
            assert scrape(client)["http_requests_total", "GET", "/healthz", "200"] == 11
