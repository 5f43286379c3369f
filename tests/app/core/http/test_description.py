import re
from pathlib import Path
from threading import Event

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed
from hypothesis import settings as hypothesis_settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from app.imports import feeds
from app.jobs.worker import run_next_job
from tests.app.support import ADMIN_KEY, bearer

DOCS = Path(__file__).parents[4] / "docs"
API_PAGES = (DOCS / "reference/api.md").read_text()
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def operations(client):
    document = client.get("/openapi.json").json()
    return [
        (method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]


def test_the_docs_page_needs_no_other_host(client):
    page = client.get("/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(links) == 3
    assert "://" not in page
    assert all(client.get(link, headers={"Authorization": ""}).status_code == 200 for link in links)


def test_every_request_has_an_example_that_works(admin, trained):
    schemas = admin.get("/openapi.json").json()["components"]["schemas"]
    with_body = [each for each in operations(admin) if "application/json" in str(each[2].get("requestBody"))]
    assert with_body
    admin.put("/v1/items/42", json={})
    admin.put("/v1/admin/placements/home", json={})
    admin.put("/v1/admin/placements/home", json={"n": 3})
    change = admin.get("/v1/admin/changes").json()["changes"][0]
    started = admin.post("/v1/questionnaires").json()
    file = {"params": {"kind": "items", "name": "items.csv", "dry_run": True}, "content": "item,title\na,A\n"}
    upload = admin.post("/v1/admin/imports", **file).json()
    run_next_job(admin.app.state.database, feeds.HANDLERS, Event())
    for method, path, operation in with_body:
        name = re.search(r"schemas/([\w-]+)", str(operation["requestBody"]))[1]
        key = started["id"] if path.startswith("/v1/questionnaires") else "42"
        key = upload["id"] if path.startswith("/v1/admin/imports") else key
        key = str(change["id"]) if path.startswith("/v1/admin/changes") else key
        reply = admin.request(
            method, path.replace("{id}", key).replace("{name}", "home"), json=schemas[name]["examples"][0]
        )
        assert reply.is_success, (method, path, reply.text)


def test_every_route_is_documented(client):
    for method, path, _ in operations(client):
        assert f"`{method.upper()} {path}`" in API_PAGES


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode), ids=lambda mode: mode.value)
def test_generated_requests_get_the_described_replies(client, trained, mode):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    for result in schema.get_all_operations():
        operation = result.ok()
        if mode is schemathesis.GenerationMode.NEGATIVE and not (operation.body or operation.query):
            continue

        @seed(0)
        @hypothesis_settings(
            max_examples=15,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def check(case):
            request = case.as_transport_kwargs(base_url="http://127.0.0.1", headers=bearer(ADMIN_KEY))
            sent = requests.Request(**request).prepare()
            reply = client.request(sent.method, sent.url, content=sent.body, headers=dict(sent.headers))
            case.validate_response(reply, checks=CHECKS)

        check()
