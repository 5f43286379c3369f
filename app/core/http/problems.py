"""Every failure as an RFC 9457 problem document. None repeats the input or an exception's text."""

import json
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from app.core.errors import BadField, BadInput, BadJson, ForetasteError, RateLimited, reason_of
from app.core.monitoring.logs import name_of

MEDIA_TYPE = "application/problem+json"

# Why the current request failed, for its line in the log.
failure: ContextVar[str] = ContextVar("failure", default="")

_MAX_ERRORS_SHOWN = 20
_MAX_FIELD_LENGTH = 200
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


class FieldError(BaseModel):
    field: str = Field(examples=["ratings[2].rating"])
    detail: str


class Problem(BaseModel):
    type: str
    title: str
    status: int
    code: str = Field(description="Stable, so a program may test it.")
    detail: str = Field(description="What went wrong and what to do, for a person.")
    errors: list[FieldError] = Field(default_factory=list, description="The fields to blame, if any.")


def problem_response(error: ForetasteError) -> Response:
    fields = [(error.field, error.reason)] if isinstance(error, BadField) else []
    headers = _HEADERS.get(error.status)
    if isinstance(error, RateLimited):
        headers = {"Retry-After": str(error.retry_after)}
    response = _respond(error.status, error.code, error.detail, fields, headers)
    if error.status >= 500 and error.__cause__:
        failure.set(f"{error.code}: {name_of(error.__cause__)}")
    return response


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(ForetasteError)
    async def expected(_request: Request, error: ForetasteError) -> Response:
        return problem_response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        found = error.errors()[:_MAX_ERRORS_SHOWN]
        if found[0]["type"] == "json_invalid":
            where = f"{found[0]['ctx']['error']} (character {found[0]['loc'][1]})"
            return problem_response(BadJson(f"The body is not valid JSON: {where}."))
        fields = [(_field_name(each["loc"]), reason_of(each)) for each in found]
        detail = "; ".join(f"{field}: {reason}" for field, reason in fields)
        return _respond(BadInput.status, BadInput.code, detail, fields)

    @app.exception_handler(HTTPException)
    async def refused_by_framework(request: Request, error: HTTPException) -> Response:
        if error.status_code == BadJson.status:
            return problem_response(BadJson("The body cannot be read as JSON."))
        status = HTTPStatus(error.status_code)
        detail = f"{status.phrase}. The routes are listed at /docs."
        headers = dict(error.headers or {})
        if status is HTTPStatus.METHOD_NOT_ALLOWED and (methods := _methods_of_path(request)):
            headers["Allow"] = methods
        return _respond(status.value, status.name.lower(), detail, headers=headers)

    @app.exception_handler(Exception)
    async def unexpected(_request: Request, _error: Exception) -> Response:
        return problem_response(ForetasteError("Something went wrong. The server's log has the cause."))


def _methods_of_path(request: Request) -> str:
    """The router names only the methods of the first route that it finds at a path."""
    path = getattr(request.scope.get("route"), "path_format", None)
    return ", ".join(sorted(request.app.openapi()["paths"].get(path, ()))).upper()


def _field_name(location: Sequence[str | int]) -> str:
    source, *path = location
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return name.removeprefix(".")[:_MAX_FIELD_LENGTH] or str(source)


def _respond(
    status: int,
    code: str,
    detail: str,
    fields: Sequence[tuple[str, str]] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    failure.set(code)
    problem: dict[str, Any] = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
    }
    if fields:
        problem["errors"] = [{"field": field, "detail": reason} for field, reason in fields]
    return Response(json.dumps(problem), status, headers, MEDIA_TYPE)
