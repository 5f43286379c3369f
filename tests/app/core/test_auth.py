import re
from itertools import product

import pytest
from fastapi import APIRouter
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from app import main
from app.core.http.routing import RouteTable
from app.core.settings import Settings
from app.main import create_app
from tests.app.support import ADMIN_KEY, API_KEY, bearer

METRICS_KEY = "metrics-key-for-tests-0123456789abcd"
# Who may call what, written out apart from the routes' own declarations.
TOKEN_ROUTES = {
    f"/v1/questionnaires/{{id}}{rest}"
    for rest in ("", "/answers", "/answers/{item}", "/recommendations", "/items")
} | {f"/v1/questionnaires/{{id}}/{rest}" for rest in ("screens/{number}", "interests", "categories")}
SIGN_OUT = ("delete", "/v1/visitor-tokens")
VISITOR_ROUTES = {("post", "/v1/events"), ("post", "/v1/placements/{name}"), ("post", "/v1/pages"), SIGN_OUT}
READ_BY_STAFF = {
    *(("get", f"/v1/{path}") for path in ("items", "items/{id}", "categories")),
    *(("post", f"/v1/admin/{path}") for path in ("item-counts", "placements/{name}/estimates")),
    *(
        ("get", f"/v1/admin/{path}")
        for path in (
            *("me", "changes", "checks", "overview", "onboarding", "event-days", "event-types", "scale"),
            *("schedule", "models", "models/{version}", "attributes", "attribute-values", "synonyms"),
            *("missed-searches", "placements", "placements/{name}", "placements/{name}/report"),
        )
    ),
}
FOR_MARKETERS = {
    ("put", "/v1/admin/placements/{name}"),
    ("delete", "/v1/admin/placements/{name}"),
    ("post", "/v1/admin/placements/{name}/rollout"),
    ("post", "/v1/admin/placement-previews"),
    ("post", "/v1/admin/changes/{id}/revert"),
    ("put", "/v1/admin/synonyms"),
}


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"metrics_key": METRICS_KEY})


def allowed_to(method, template):
    route = method, template
    allowed = {"admin", "owner"}
    if template == "/metrics":
        return allowed | {"metrics", "viewer"}
    for names, may in [
        (("api", "server"), not template.startswith("/v1/admin/")),
        (("marketer", "viewer"), route in READ_BY_STAFF),
        (("marketer",), route in FOR_MARKETERS),
        (("token",), template in TOKEN_ROUTES),
        (("token", "other token"), route == SIGN_OUT),
        (("visitor",), route in VISITOR_ROUTES),
    ]:
        allowed.update(names if may else ())
    return allowed


def undeclared(app):
    table = RouteTable(app.routes)
    return [
        (method, route.path)
        for route in iter_route_contexts(app.routes)
        for method in route.methods or ["GET"]
        if not table.roles_of(method, route.path_format)
    ]


def test_every_route_checks_the_credentials_before_its_input(client, admin):
    def key(role):
        return admin.post("/v1/admin/keys", json={"name": role, "role": role}).json()

    own, other = (client.post("/v1/questionnaires").json() for _ in range(2))
    keys = {"api": API_KEY, "metrics": METRICS_KEY, "admin": ADMIN_KEY}
    keys |= {role: key(role)["key"] for role in ("owner", "server", "marketer", "viewer")}
    known = keys | {"token": own["token"], "other token": other["token"]}
    known["visitor"] = client.post("/v1/visitor-tokens", json={"user": "u1"}).json()["token"]
    admin.put("/v1/admin/placements/home", json={"public": True}).raise_for_status()
    removed = key("owner")
    admin.delete(f"/v1/admin/keys/{removed['id']}").raise_for_status()
    unknown = {
        "none": None,
        "wrong": API_KEY[:-1],
        "removed": removed["key"],
        "made-up token": "ftq_wrong",
        "made-up visitor": "ftv_wrong",
    }
    stranger = TestClient(client.app)
    paths = stranger.get("/openapi.json").json()["paths"]
    assert paths.keys() >= {"/metrics", "/v1/users/{id}/traits", "/v1/admin/keys", *TOKEN_ROUTES}
    assert undeclared(client.app) == []
    for template, operations in paths.items():
        path = re.sub(r"{\w+}", own["id"], template.replace("{name}", "home"))
        for method, (name, secret) in product(operations, (known | unknown).items()):
            headers = bearer(secret) if secret else {}
            status = stranger.request(method, path, headers=headers, content=b"\xff{").status_code
            refusal = 403 if name in known else 401
            # Whoever is let in is told that the body is bad, so nothing changes.
            is_allowed = template in ("/healthz", "/readyz") or name in allowed_to(method, template)
            assert status in ((400, 422) if is_allowed else (refusal,)), (method, template, name)


def test_a_route_that_declares_no_role_is_closed_and_found(database, settings, monkeypatch):
    forgetful = APIRouter()
    forgetful.routes.extend(main._API.routes)
    forgetful.add_api_route("/v1/forgotten", lambda: {"secret": 1})
    monkeypatch.setattr(main, "_API", forgetful)
    with TestClient(create_app(settings)) as client:
        assert undeclared(client.app) == [("GET", "/v1/forgotten")]
        sent = [bearer(ADMIN_KEY), bearer(API_KEY), {}]
        assert [client.get("/v1/forgotten", headers=each).status_code for each in sent] == [403, 403, 401]


def test_the_demos_routes_declare_roles_and_exist_only_there(client, settings):
    assert undeclared(create_app(settings.model_copy(update={"demo": True}))) == []
    assert client.post("/v1/demo/visits").status_code == 404


@pytest.mark.parametrize(
    "path", ["/v1/items/../users/u0", "/v1/items/..%2Fusers%2Fu0", "/v1/users/u0%0A", "/v1/admin/jobs%0A"]
)
def test_an_odd_path_gives_a_viewer_no_more_than_its_route_would(trained, admin, path):
    key = admin.post("/v1/admin/keys", json={"name": "Vi", "role": "viewer"}).json()["key"]
    assert admin.get(path, headers=bearer(key)).status_code in (403, 404)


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


def test_without_keys_nothing_is_served_even_to_this_machine(keyless):
    for path, headers in product(
        ("/v1/items", "/v1/users/u0", "/v1/admin/models", "/metrics"),
        ({}, bearer(ADMIN_KEY), {"Authorization": "Bearer"}, {"Origin": "http://127.0.0.1:8000"}),
    ):
        assert keyless.get(path, headers=headers).status_code == 401


def test_only_listed_origins_pass_a_preflight(keyless):
    def allowed(origin):
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
        reply = keyless.options("/v1/questions", headers={"Origin": origin, **asking})
        return reply.headers.get("access-control-allow-origin")

    assert allowed("https://shop.example") == "https://shop.example"
    assert allowed("https://other.example") is None
