"""Adds to the generated API description what the guards do outside the routes."""

import json
from typing import Any

from app.core.access.roles import Role
from app.core.http.problems import MEDIA_TYPE, Problem
from app.core.http.routing import RouteTable

DESCRIPTION = """
Predicts ratings for people you know nothing about, and chooses what to ask them next.

Send a key as `Authorization: Bearer KEY`. Each operation's `x-roles` says who may call it.
A questionnaire's token opens that questionnaire alone.
A visitor's token opens public placements, sends events, and can end itself.
Errors are RFC 9457 problem documents with a stable `code`.
"""

_SCHEMAS = "#/components/schemas/"
_SCHEMES = {"key": Role.OWNER, "token": Role.QUESTIONNAIRE, "visitor": Role.VISITOR}
_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}


def add_keys_and_problems(document: dict[str, Any], routes: RouteTable) -> None:
    components = document["components"]
    components["securitySchemes"] = {name: {"type": "http", "scheme": "bearer"} for name in _SCHEMES}
    problem = Problem.model_json_schema(ref_template=_SCHEMAS + "{model}")
    components["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            responses = operation["responses"]
            responses.pop("422", None)
            responses["503"] = {"description": "Not available now; `code` says why", "content": _PROBLEM}
            roles = routes.roles_of(method.upper(), path)
            operation["x-roles"] = [each.value for each in Role if each in roles]
            if Role.ANYONE not in roles:
                operation["security"] = [{scheme: []} for scheme, role in _SCHEMES.items() if role in roles]
                responses["4XX"] = {"description": "Refused; `code` says why", "content": _PROBLEM}

    describe_defaults(document)


def describe_defaults(document: dict[str, Any]) -> None:
    """Moves the default of each field of a request body into its description.

    openapi-typescript takes a field with a `default` to be always present, and so makes callers send it.
    """
    schemas = document["components"]["schemas"]
    seen: set[str] = set()
    pending = [
        content.get("schema")
        for operations in document["paths"].values()
        for operation in operations.values()
        for content in operation.get("requestBody", {}).get("content", {}).values()
    ]
    while pending:
        if not isinstance(schema := pending.pop(), dict):
            continue
        if (name := schema.get("$ref", "").removeprefix(_SCHEMAS)) in schemas and name not in seen:
            seen.add(name)
            pending.append(schemas[name])
        if "default" in schema:
            default = json.dumps(schema.pop("default"))
            schema["description"] = f"{schema.get('description', '')} Default: `{default}`.".lstrip()
        pending += [schema.get("items"), schema.get("additionalProperties")]
        pending += schema.get("properties", {}).values()
        for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            pending += schema.get(key, [])
