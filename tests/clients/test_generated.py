import json
import shutil
import sys

from app.core.http.openapi import describe_defaults
from clients.generate import DOCUMENT, PYTHON, REPEATABLE, operations, python_files, typescript_files
from tests.clients.installing import run


def stale(files):
    return [path.name for path, text in files.items() if path.read_text(encoding="utf-8") != text]


def test_the_python_client_is_current():
    assert stale(python_files(DOCUMENT)) == [], "Run `make clients`."


def test_the_typescript_client_is_current(typescript_source):
    assert stale(typescript_files(DOCUMENT, typescript_source / "node_modules")) == [], "Run `make clients`."


def test_every_repeatable_operation_exists():
    assert {each.name for each in operations(json.loads(DOCUMENT.read_bytes()))} >= REPEATABLE


def test_a_new_operation_gets_a_method_that_compiles(typescript_source, tmp_path):
    document = json.loads(DOCUMENT.read_bytes())
    text, inline = {"type": "string"}, {"content": {"application/json": {"schema": {"type": "object"}}}}
    parameters = [("query", "from"), ("query", "timeout"), ("query", "timeout"), ("header", "X-Visitor")]
    document["paths"]["/v1/shelves/{shelf_name}"] = {
        "post": {
            "operationId": "fill_shelf",
            "parameters": [
                {"in": place, "name": name, "schema": text, "required": True} for place, name in parameters
            ],
            "requestBody": inline,
            "responses": {"200": {"description": "Full", **inline}, "204": {"description": "Empty"}},
        }
    }
    assert not operations(document)[-1].repeatable
    (changed := tmp_path / "openapi.json").write_text(json.dumps(document))

    python = shutil.copytree(PYTHON, tmp_path / "foretaste_client")
    for path, content in python_files(changed).items():
        (python / path.name).write_text(content)
    assert "def fill_shelf(" in (python / "_operations.py").read_text()
    run(sys.executable, "-m", "mypy", "--strict", python, cwd=tmp_path)

    typescript = shutil.copytree(
        typescript_source, tmp_path / "ts", ignore=shutil.ignore_patterns("node_modules")
    )
    for path, content in typescript_files(changed, typescript_source / "node_modules").items():
        (typescript / "src" / path.name).write_text(content)
    assert "async fillShelf(" in (typescript / "src/operations.ts").read_text()
    run(typescript_source / "node_modules/.bin/tsc", "--noEmit", "--skipLibCheck", cwd=typescript)


def test_only_the_defaults_of_requests_become_words():
    def schema(**properties):
        return {"properties": properties}

    request = {"$ref": "#/components/schemas/Request"}
    schemas = {
        "Request": schema(
            default={"default": 10, "description": "A size."}, more={"anyOf": [{"items": request}]}
        ),
        "Reply": schema(n={"default": 0}),
    }
    body = {"content": {"application/json": {"schema": schema(flag={"default": False}, rest=request)}}}
    describe_defaults({"paths": {"/": {"post": {"requestBody": body}}}, "components": {"schemas": schemas}})
    assert body["content"]["application/json"]["schema"]["properties"]["flag"] == {
        "description": "Default: `false`."
    }
    assert schemas["Request"]["properties"]["default"] == {"description": "A size. Default: `10`."}
    assert schemas["Reply"] == schema(n={"default": 0})
