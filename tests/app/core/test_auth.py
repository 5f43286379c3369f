import re
from itertools import product

import pytest
from fastapi.testclient import TestClient

from app.core.settings import Settings
from app.main import create_app
from tests.app.support import ADMIN_KEY, API_KEY, bearer

METRICS_KEY = "metrics-key-for-tests-0123456789abcd"
TOKEN_ROUTES = {
    f"/v1/questionnaires/{{id}}{rest}"
    for rest in ("", "/answers", "/answers/{item}", "/recommendations", "/items")
} | {f"/v1/questionnaires/{{id}}/{rest}" for rest in ("screens/{number}", "interests", "categories")}
SIGN_OUT = ("delete", "/v1/visitor-tokens")
VISITOR_ROUTES = {("post", "/v1/events"), ("post", "/v1/placements/{name}"), ("post", "/v1/pages"), SIGN_OUT}


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"metrics_key": METRICS_KEY})


def test_every_route_checks_the_credentials_before_its_input(client, admin):
    own, other = (client.post("/v1/questionnaires").json() for _ in range(2))
    keys = {"api": API_KEY, "metrics": METRICS_KEY, "admin": ADMIN_KEY}
    known = keys | {"token": own["token"], "other token": other["token"]}
    known["visitor"] = client.post("/v1/visitor-tokens", json={"user": "u1"}).json()["token"]
    admin.put("/v1/admin/placements/home", json={"public": True}).raise_for_status()
    unknown = {
        "none": None,
        "wrong": API_KEY[:-1],
        "made-up token": "ftq_wrong",
        "made-up visitor": "ftv_wrong",
    }
    stranger = TestClient(client.app)
    paths = stranger.get("/openapi.json").json()["paths"]
    assert paths.keys() >= {
        "/metrics",
        "/v1/segments",
        "/v1/users/{id}/traits",
        "/v1/admin/audiences",
        *TOKEN_ROUTES,
    }
    for template, operations in paths.items():
        if template in ("/healthz", "/readyz"):
            allowed = {*known, *unknown}
        elif template.startswith("/v1/admin/"):
            allowed = {"admin"}
        elif template == "/metrics":
            allowed = {"admin", "metrics"}
        else:
            allowed = {"admin", "api", "token"} if template in TOKEN_ROUTES else {"admin", "api"}
        path = re.sub(r"{\w+}", own["id"], template.replace("{name}", "home"))
        for method, (name, secret) in product(operations, (known | unknown).items()):
            headers = bearer(secret) if secret else {}
            status = stranger.request(method, path, headers=headers, content=b"\xff{").status_code
            refusal = 403 if name in known else 401
            # Whoever is let in is told that the body is bad, so nothing changes.
            is_allowed = name in allowed or (name == "visitor" and (method, template) in VISITOR_ROUTES)
            is_allowed |= name.endswith("token") and name in known and (method, template) == SIGN_OUT
            assert status in ((400, 422) if is_allowed else (refusal,)), (method, template, name)


def test_old_and_new_keys_both_work_until_the_old_one_is_dropped(database, settings):
    def statuses(api_key):
        with TestClient(create_app(settings.model_copy(update={"api_key": api_key}))) as client:
            return [client.get("/v1/items", headers=bearer(key)).status_code for key in (API_KEY, new, both)]

    new = "n" * 32
    both = f"{API_KEY}, {new}"
    assert statuses(both) == [200, 200, 401]
    assert statuses(new) == [401, 200, 401]


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/docs", "/openapi.json"])
def test_open_routes_need_no_key(client, path):
    assert TestClient(client.app).get(path).status_code == 200


def test_a_key_counts_only_as_a_bearer_header(client):
    stranger = TestClient(client.app)
    refused = stranger.get("/v1/items", params={"key": API_KEY})
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    assert stranger.get("/v1/items", headers={"Authorization": f"Basic {API_KEY}"}).status_code == 401
    assert stranger.get("/v1/items", headers={"Authorization": b"Bearer \xff"}).status_code == 401
    assert stranger.get("/v1/items", headers={"Authorization": f"bearer {API_KEY}"}).status_code == 200
    assert stranger.get("/no/such/route").status_code == 401


@pytest.fixture
def keyless(database, database_url):
    settings = Settings(database_url=database_url, cors_origins="https://shop.example")
    with TestClient(create_app(settings), base_url="http://127.0.0.1:8000") as client:
        yield client


def test_without_keys_local_requests_are_served(keyless):
    for headers in [
        {},
        {"Host": "localhost:8000"},
        {"Host": "[::1]:8000"},
        {"Origin": "http://127.0.0.1:8000"},
        {"Origin": "https://shop.example"},
    ]:
        assert keyless.get("/v1/items", headers=headers).status_code == 200, headers


def test_without_keys_other_requests_are_refused(keyless):
    for headers in [
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
        {"Via": "1.1 proxy"},
        {"X-Forwarded-Prefix": "/foretaste"},
        {"CF-Connecting-IP": "192.0.2.1"},
        {"Host": "localhost.example"},
        {"Host": "127.0.0.1.example:8000"},
        {"Host": "[::1"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
    ]:
        reply = keyless.get("/v1/items", headers=headers)
        assert (reply.status_code, reply.json()["code"]) == (403, "local_only"), headers


def test_without_keys_a_sender_from_elsewhere_is_refused(keyless):
    outsider = TestClient(keyless.app, base_url="http://127.0.0.1:8000", client=("192.0.2.1", 1))
    assert outsider.get("/v1/items").json()["code"] == "local_only"


def test_without_an_admin_key_admin_routes_are_closed(keyless):
    for headers in ({}, bearer(ADMIN_KEY), {"Authorization": "Bearer"}):
        assert keyless.get("/v1/admin/models", headers=headers).status_code == 401
        assert keyless.get("/metrics", headers=headers).status_code == 401


def test_only_listed_origins_pass_a_preflight(keyless):
    def allowed(origin):
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
        reply = keyless.options("/v1/questions", headers={"Origin": origin, **asking})
        return reply.headers.get("access-control-allow-origin")

    assert allowed("https://shop.example") == "https://shop.example"
    assert allowed("https://other.example") is None
