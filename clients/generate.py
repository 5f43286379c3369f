"""Writes the clients' types and methods from `docs/openapi.json`. Run it with `make clients`."""

import json
import keyword
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DOCUMENT = ROOT / "docs/openapi.json"
PYTHON = ROOT / "clients/python/src/foretaste_client"
TYPESCRIPT = ROOT / "clients/typescript"
MARK = "Generated from docs/openapi.json by `make clients`. Do not edit."

# Safe to send twice, as every GET, PUT and DELETE is. A new POST or PATCH is unsafe until it is listed here.
REPEATABLE = {
    *("predict", "ask", "recommend", "find_similar", "buy_again", "list_trending", "preview_placement"),
    *(
        "get_placement_list",
        "get_page",
        "create_visitor_token",
    ),  # at worst, something goes unused
    *("write_events", "write_ratings", "write_items", "patch_item", "patch_items", "merge_users"),
    *("rank_segments", "patch_traits"),
    *("answer_questionnaire", "activate_model", "pause_schedule", "resume_schedule"),
    *("estimate_experiment", "undo_import", "write_segment_messages"),
}
_JSON = "application/json"
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}

Json = dict[str, Any]


@dataclass
class Operation:
    name: str
    method: str
    path: str
    summary: str
    in_path: dict[str, Json]  # the schema of each parameter
    named: dict[str, list[Json]]  # the parameters of the `query` and of the `header`
    body: Json | None
    body_required: bool
    is_upload: bool
    replies: list[Json]  # the schema of each kind of success
    is_text: bool

    @property
    def repeatable(self) -> bool:
        return self.method in ("GET", "PUT", "DELETE") or self.name in REPEATABLE


def operations(document: Json) -> list[Operation]:
    def resolved(node: Json) -> Json:
        if "$ref" not in node:
            return node
        *_, section, name = node["$ref"].split("/")
        return dict(document["components"][section][name])

    def read(path: str, method: str, spec: Json) -> Operation:
        # `openapi_extra` may declare a parameter a second time, and a route may leave one of its path out.
        parameters = {(each["in"], each["name"]): each for each in map(resolved, spec.get("parameters", []))}
        body = resolved(spec.get("requestBody", {}))
        sent = body.get("content", {})
        replies = [
            resolved(each).get("content", {}) for code, each in spec["responses"].items() if code[0] == "2"
        ]
        return Operation(
            name=spec["operationId"],
            method=method.upper(),
            path=path,
            summary=(spec.get("summary") or spec["operationId"]).rstrip(".") + ".",
            in_path={
                name: parameters.get(("path", name), {}).get("schema", {"type": "string"})
                for name in re.findall(r"{(\w+)}", path)
            },
            named={
                place: found
                for place in ("query", "header")
                if (found := [each for each in parameters.values() if each["in"] == place])
            },
            body=sent[_JSON].get("schema", {}) if _JSON in sent else None,
            body_required=body.get("required", False),
            is_upload=bool(sent) and _JSON not in sent,
            replies=[
                each[_JSON].get("schema", {}) if _JSON in each else {"type": "string" if each else "null"}
                for each in replies
            ],
            is_text=any(each and _JSON not in each for each in replies),
        )

    return [read(path, *each) for path, methods in document["paths"].items() for each in methods.items()]


def python_type(schema: Json) -> str:
    if "$ref" in schema:
        return "types." + re.sub(r"\W", "", schema["$ref"].rpartition("/")[2])
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(map(python_type, branches)))
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        return f"Literal{values!r}"
    if schema.get("type") == "array":
        return f"list[{python_type(schema.get('items', {}))}]"
    return (_SCALARS | {"object": "dict[str, Any]"}).get(str(schema.get("type")), "Any")


def python_name(name: str) -> str:
    name = re.sub(r"\W", "_", name).lower()
    return name + "_" if keyword.iskeyword(name) or name in ("self", "body", "file", "timeout") else name


def python_method(operation: Operation) -> str:
    def argument(name: str, schema: Json, required: bool) -> str:
        kind = python_type(schema)
        return f"{name}: {kind}" if required else f"{name}: {kind.removesuffix(' | None')} | None = None"

    taken = [argument(python_name(name), schema, True) for name, schema in operation.in_path.items()]
    path = re.sub(r"{(\w+)}", lambda match: f"{{segment({python_name(match[1])})}}", operation.path)
    passed = [repr(operation.method), ("f" if operation.in_path else "") + repr(path)]
    if operation.is_upload:
        taken.append("file: bytes | IO[bytes]")
        passed.append("file=file")
    elif operation.body is not None:
        taken.append(argument("body", operation.body, operation.body_required))
        passed.append("body=with_event_ids(body)" if operation.name == "write_events" else "body=body")
    taken.append("*")
    for place, parameters in operation.named.items():
        names = {each["name"]: python_name(each["name"]) for each in parameters}
        taken += [
            argument(names[p["name"]], p.get("schema", {}), p.get("required", False)) for p in parameters
        ]
        passed.append(f"{place}={{{', '.join(f'{key!r}: {name}' for key, name in names.items())}}}")
    passed += ["text=True"] * operation.is_text + [f"repeatable={operation.repeatable}", "timeout=timeout"]
    reply, call = python_type({"anyOf": operation.replies}), f"self._send({', '.join(passed)})"
    summary = "\n        ".join(textwrap.wrap(operation.summary, 95))
    return f'''
    def {operation.name}(self, {", ".join(taken)}, timeout: float | None = None) -> {reply}:
        """{summary}

        `{operation.method} {operation.path}`
        """
        {call if reply == "None" else f"return cast({reply!r}, {call})"}
'''


def camel(name: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), name)


def typescript_method(operation: Operation) -> str:
    key = json.dumps(operation.name)
    taken = [
        f"{camel(name)}: {'number' if schema.get('type') == 'integer' else 'string | number'}"
        for name, schema in operation.in_path.items()
    ]
    path = re.sub(r"{(\w+)}", lambda match: f"${{segment({camel(match[1])})}}", operation.path)
    passed = [f'method: "{operation.method}"', f"path: `{path}`"]
    inputs = []
    if operation.is_upload:
        inputs.append(("file", "Upload", True))
    elif operation.body is not None:
        inputs.append(("body", f"Body<{key}>", operation.body_required))
    for place, parameters in operation.named.items():
        inputs.append((place, f"{place.title()}<{key}>", any(each.get("required") for each in parameters)))
    for position, (name, kind, required) in enumerate(inputs):
        is_last = not any(later for _, _, later in inputs[position:])
        taken.append(f"{name}{'?' * is_last}: {kind}{'' if required or is_last else ' | undefined'}")
        gets_ids = (operation.name, name) == ("write_events", "body")
        passed.append("body: withEventIds(body)" if gets_ids else name)
    passed += ["text: true"] * operation.is_text + [f"repeatable: {json.dumps(operation.repeatable)}"]
    return f"""
  /** {operation.summary} `{operation.method} {operation.path}` */
  async {camel(operation.name)}({", ".join([*taken, "options?: CallOptions"])}): Promise<Reply<{key}>> {{
    return this.send({{ {", ".join(passed)} }}, options);
  }}
"""


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True, cwd=ROOT
    ).stdout


def python_files(document: Path) -> dict[Path, str]:
    def tidy(path: Path, text: str) -> str:
        ruff, name = [sys.executable, "-m", "ruff"], f"--stdin-filename={path}"
        text = run(*ruff, "check", "--quiet", "--fix-only", name, text=text)
        return run(*ruff, "format", name, text=text)

    types = run(
        *(sys.executable, "-m", "datamodel_code_generator", "--input", document, "--input-file-type=openapi"),
        *("--output-model-type=typing.TypedDict", "--target-python-version=3.10", "--formatters=builtin"),
        "--no-use-closed-typed-dict",  # older type checkers do not know `closed`
        *("--collapse-root-models", "--use-field-description", f"--custom-file-header=# {MARK}"),
    )
    methods = f"""# {MARK}

from typing import IO, Any, Literal, cast

from . import types
from ._events import with_event_ids
from ._transport import Transport, segment


class Operations(Transport):
{"".join(map(python_method, operations(json.loads(document.read_bytes()))))}"""
    files = {PYTHON / "types.py": types, PYTHON / "_operations.py": methods}
    return {path: tidy(path, text) for path, text in files.items()}


def typescript_files(document: Path, node_modules: Path) -> dict[Path, str]:
    # With the default options, so that the types are those that a customer would generate.
    types = run(node_modules / ".bin/openapi-typescript", document)
    methods = f"""// {MARK}

import {{ withEventIds }} from "./events.js";
import type {{ Body, Header, Query, Reply }} from "./shapes.js";
import {{ type CallOptions, segment, Transport, type Upload }} from "./transport.js";

export class Operations extends Transport {{\
{"".join(map(typescript_method, operations(json.loads(document.read_bytes()))))}}}
"""
    return {TYPESCRIPT / "src/schema.ts": f"// {MARK}\n\n{types}", TYPESCRIPT / "src/operations.ts": methods}


if __name__ == "__main__":
    for file, content in (
        python_files(DOCUMENT) | typescript_files(DOCUMENT, TYPESCRIPT / "node_modules")
    ).items():
        file.write_text(content, encoding="utf-8")
