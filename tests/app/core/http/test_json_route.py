import fastapi.routing
import pytest
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.testclient import TestClient

from app.core.http.guards import InputGuard
from app.core.http.json_route import JsonRoute, Shortcut
from app.main import create_app
from app.recommendations.schemas import QuestionsRequest
from tests.app.support import API_KEY, bearer

RATINGS = '"ratings": [{"item": "i0", "rating": 5}, {"item": 7, "rating": 1.0}]'
ODD_IDS = '"a b/c", ".a", "-1", -1, "é", "\\ud83c\\udf7f", 123456789012345678901234567890'


def reply(client, path, body, content_type):
    response = client.post(f"/v1/{path}", content=body.encode(), headers={"Content-Type": content_type})
    return response.status_code, response.headers["content-type"], response.content


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_it_answers_as_fastapi_does(trained, client):
    cases = [
        (200, "predictions", f'{{{RATINGS}, "items": ["i2", {ODD_IDS}, "{"a" * 256}"]}}'),
        (200, "predictions", '{"user": "u1", "items": ["i1"], "items": ["i2"]}'),
        (200, "questions", f'{{{RATINGS}, "answers": [{{"item": "i1", "rating": null}}], "n": 3}}'),
        (200, "questions", '\ufeff{"n": 2, "n": 3}'),
        (200, "recommendations", f'{{{RATINGS}, "exclude": ["i2"], "candidates": null, "n": 2, "n": 3}}'),
        (200, "similar-items", '{"item": "i0"}'),
        (400, "questions", '{"n": 1,}'),
        *((422, "questions", body) for body in ("", "null", "[]", '{"n": 1.0}', '{"n": "1"}', '{"m": 1}')),
        *(
            (422, "questions", f'{{"ratings": [{{"item": "i0", "rating": {rating}}}]}}')
            for rating in ("6", "4.5", "NaN", "1e999", "true", '"5"', "null")
        ),
        *(
            (422, "predictions", f'{{"items": [{item}]}}')
            for item in (
                '""',
                '"."',
                '".."',
                '"a\\n"',
                '"a\\u007f"',
                '"\\ud800"',
                f'"{"a" * 257}"',
                "1.0",
                "true",
            )
        ),
    ]
    for status, path, body in cases:
        direct = reply(client, path, body, "application/json")
        assert direct[0] == status, body
        assert direct == reply(client, path, body, "application/any+json"), body


def test_only_an_invalid_request_is_parsed_by_fastapi(client, monkeypatch):
    solve, solved = fastapi.routing.solve_dependencies, []
    monkeypatch.setattr(fastapi.routing, "solve_dependencies", lambda **a: solved.append(a) or solve(**a))
    assert client.post("/v1/questions", json={"n": 1}).status_code == 200
    assert not solved
    assert client.post("/v1/questions", json={"n": 0}).status_code == 422
    assert solved


@pytest.mark.parametrize("place", ["route", "router", "inclusion", "app"])
def test_a_dependency_runs_for_a_valid_request(place):
    calls = []

    def at(here):
        return [Depends(lambda: calls.append(here))] if here == place else []

    router = APIRouter(route_class=JsonRoute, dependencies=at("router"))

    @router.post("/v1/questions", dependencies=at("route"))
    async def ask(body: QuestionsRequest, request: Request) -> Response:
        return Response(str(body.n))

    app = FastAPI(dependencies=at("app"))
    app.include_router(router, dependencies=at("inclusion"))
    app.add_middleware(Shortcut, routes=app.routes)
    app.add_middleware(InputGuard)
    for _ in range(2):
        assert TestClient(app).post("/v1/questions", json={"n": 3}).text == "3"
    assert calls == [place, place]


def test_an_earlier_route_hides_a_later_one(database, settings):
    async def teapot(request):
        return Response(status_code=418)

    (app := create_app(settings)).add_route("/v1/questions", teapot, methods=["POST"])
    app.router.routes.insert(0, app.router.routes.pop())
    assert TestClient(app, headers=bearer(API_KEY)).post("/v1/questions", json={"n": 1}).status_code == 418
