import json

from fastapi.testclient import TestClient

from app.core.values import MAX_BODY_BYTES, MAX_FIELDS, MAX_LIST_LENGTH

JSON = {"Content-Type": "application/json"}
GOOD = '{"user": "new", "item": "i1", "rating": 4}'


def problem(reply, status):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()


def test_a_bad_value_is_named_and_nothing_is_stored(client, trained):
    bad_ids = [
        '""',
        '"."',
        '".."',
        r'"a\u0000"',
        r'"a\n"',
        r'"\ud800"',
        f'"{"x" * 257}"',
        "1.5",
        "true",
        "null",
    ]
    cases = {
        "rating": ["NaN", "Infinity", "1e999", "9" * 400, "true", '"4"', "6", "3.5", "[]"],
        "item": bad_ids,
        "user": bad_ids,
        "timestamp": ["1700000000", '"1700000000"', '"2025-01-31T09:30:00"', '"0001-01-01T00:00:00+09:00"'],
        "stars": ["4"],
    }
    for field, values in cases.items():
        for value in values:
            fields = {"user": '"new"', "item": '"i2"', "rating": "4", field: value}
            entry = ", ".join(f'"{name}": {text}' for name, text in fields.items())
            reply = client.post("/v1/ratings", content=f'{{"ratings": [{GOOD}, {{{entry}}}]}}', headers=JSON)
            assert problem(reply, 422)["errors"][0]["field"] == f"ratings[1].{field}", value
    assert client.get("/v1/users/new").json()["ratings"] == []


def test_a_body_that_is_not_json_is_refused(client):
    for body, words in [
        (b'{"items": [', "not valid JSON"),
        (b'{"items": ["\xff"]}', "UTF-8"),
        (b'{"items": [\x00]}', "not valid JSON"),
        (b'{"items": [' + b"1" * 5000 + b"]}", "cannot be read"),
        (b"[" * 100_000 + b"]" * 100_000, "nested"),
        (b'{"a":' * 33 + b"1" + b"}" * 33, "nested"),
    ]:
        found = problem(client.post("/v1/predictions", content=body, headers=JSON), 400)
        assert found["code"] == "invalid_json"
        assert words in found["detail"]
    assert "Content-Type" in problem(client.post("/v1/predictions", content=b"{}"), 400)["detail"]
    for body in (b"", b"null", b"[]", rb'{"\ud800": 1}'):
        problem(client.post("/v1/predictions", content=body, headers=JSON), 422)


def test_brackets_in_text_are_not_nesting(client):
    title = '\\"' + "[" * 100 + "\\"
    assert client.put("/v1/items/a", json={"title": title, "subtitle": "{" * 100}).json()["title"] == title


def test_size_limits(client, trained):
    largest = json.dumps({"items": ["i1"]}).ljust(MAX_BODY_BYTES).encode()
    assert client.post("/v1/predictions", content=largest, headers=JSON).status_code == 200
    for body in (largest + b" ", iter([largest, b" "])):
        assert problem(client.post("/v1/predictions", content=body, headers=JSON), 413)["code"] == "too_large"

    items = ["i1"] * MAX_LIST_LENGTH
    assert len(client.post("/v1/predictions", json={"items": items}).json()["predictions"]) == len(items)
    assert "items" in problem(client.post("/v1/predictions", json={"items": [*items, "i1"]}), 422)["detail"]
    for n in (0, 51, True):
        assert problem(client.post("/v1/questions", json={"n": n}), 422)["errors"][0]["field"] == "n"


def test_an_object_of_very_many_fields_is_refused_before_each_is_blamed(client):
    def fields(count):
        return {f"f{number}": {"a:b": [{"c": 1}]} for number in range(count)}

    assert len(problem(client.post("/v1/items", json=fields(MAX_FIELDS)), 422)["errors"]) == 20
    for body in (fields(MAX_FIELDS + 1), {"items": [{"item": "a"}, fields(MAX_FIELDS + 1)]}):
        assert "at most 200 fields" in problem(client.post("/v1/items", json=body), 422)["detail"]
    many = [{"item": number, "title": ":" * 300} for number in range(300)]
    assert client.post("/v1/items", json={"items": many}).json()["added"] == 300


def test_bad_paths_queries_and_text(client):
    for item in ("", "%00", "a%0A", "%2E%2E", "%FF", "x" * 257):
        assert problem(client.put(f"/v1/items/{item}", json={}), 422)["errors"][0]["field"] == "id"
    for query in ("q=%00", "n=0", "offset=" + "9" * 30, "page=2"):
        problem(client.get(f"/v1/items?{query}"), 422)
    for body in (
        r'{"title": "\u0000"}',
        r'{"title": "\ud800"}',
        r'{"categories": ["\u0000"]}',
        '{"hidden": 1}',
    ):
        problem(client.put("/v1/items/a", content=body, headers=JSON), 422)
    assert client.get("/v1/items").json()["items"] == []


def test_unknown_routes_and_methods(client):
    assert problem(client.get("/v1/nothing"), 404)["code"] == "not_found"
    assert problem(client.get("/v1/predictions"), 405)["code"] == "method_not_allowed"
    assert client.post("/v1/items/a/b").headers["Allow"] == "DELETE, GET, PATCH, PUT"
    assert "GET" in client.post("/docs").headers["Allow"]


def test_a_crash_reveals_nothing(client):
    @client.app.get("/crash")
    def crash():
        raise RuntimeError("a secret")

    reply = TestClient(client.app, raise_server_exceptions=False).get("/crash", headers=client.headers)
    assert problem(reply, 500)["code"] == "internal_error"
    assert "secret" not in reply.text
