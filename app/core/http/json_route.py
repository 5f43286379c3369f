"""A short way to the routes for small JSON requests. FastAPI's general one costs more than the answer."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, get_type_hints

from fastapi import Request, Response
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic import BaseModel, ValidationError
from starlette.routing import BaseRoute, compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.errors import ForetasteError
from app.core.http.guards import JSON_BODY
from app.core.http.problems import problem_response


class JsonRoute(APIRoute):
    """Marks an async endpoint of a `body` and the `request`, which returns a `Response`."""


class JsonReply(Response):
    """Of JSON that is ready. A general `Response` works out what this one knows."""

    def __init__(self, body: bytes) -> None:
        self.status_code, self.body, self.background = 200, body, None
        self.raw_headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]


class _Direct(NamedTuple):
    validate: Callable[[bytes], BaseModel]
    endpoint: Callable[[BaseModel, Request], Awaitable[Response]]
    pattern: re.Pattern[str]


class Shortcut:
    """Validates a POST to a `JsonRoute` straight from its bytes, and calls the endpoint.

    FastAPI still gets a route that has a dependency or another parameter, or that an earlier route hides.
    It also words the error for an invalid body.
    """

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._by_path: dict[str, _Direct] = {}
        self._with_parameters: list[_Direct] = []
        earlier: list[re.Pattern[str]] = []
        for route in iter_route_contexts(routes):
            if route.path is None or "POST" not in (route.methods or ()):
                continue
            pattern, path, parameters = compile_path(route.path)
            if isinstance(route.original_route, JsonRoute) and not any(each.match(path) for each in earlier):
                hints = get_type_hints(route.original_route.endpoint)
                if list(hints) == ["body", "request", "return"] and not route.dependant.dependencies:
                    validate = hints["body"].__pydantic_validator__.validate_json
                    direct = _Direct(validate, route.original_route.endpoint, pattern)
                    if parameters:
                        self._with_parameters.append(direct)
                    else:
                        self._by_path[path] = direct
            earlier.append(pattern)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if JSON_BODY in scope and scope["method"] == "POST" and (direct := self._find(scope)):
            try:
                body = direct.validate(scope[JSON_BODY])
            except ValidationError:
                return await app(scope, receive, send)
            try:
                app = await direct.endpoint(body, Request(scope, receive, send))
            except ForetasteError as error:
                app = problem_response(error)
        return await app(scope, receive, send)

    def _find(self, scope: Scope) -> _Direct | None:
        if direct := self._by_path.get(scope["path"]):
            return direct
        for direct in self._with_parameters:
            if found := direct.pattern.match(scope["path"]):
                scope["path_params"] = found.groupdict()
                return direct
        return None
