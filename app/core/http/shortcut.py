"""Takes a valid request straight to its route: FastAPI's way there costs more than a small answer does.

Any other request goes on to FastAPI, so routes are declared, described and refused in the usual way.
"""

from collections.abc import Awaitable, Iterable
from typing import get_type_hints

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.errors import ForetasteError
from app.core.http.guards import JSON_BODY
from app.core.http.problems import problem_response


class Shortcut:
    """For routes with a fixed path that take just a `body` and the `request`, and return a `Response`."""

    def __init__(self, app: ASGIApp, routes: Iterable[APIRoute]) -> None:
        self._app = app
        self._routes = {
            (method, route.path): (get_type_hints(route.endpoint)["body"].model_validate_json, route.endpoint)
            for route in routes
            for method in route.methods or ()
        }

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if JSON_BODY in scope and (route := self._routes.get((scope["method"], scope["path"]))):
            validate, endpoint = route
            try:
                body = validate(scope[JSON_BODY])
            except ValidationError:
                return self._app(scope, receive, send)
            return _reply(endpoint(body=body, request=Request(scope)), scope, receive, send)
        return self._app(scope, receive, send)


async def _reply(answer: Awaitable[Response], scope: Scope, receive: Receive, send: Send) -> None:
    try:
        response = await answer
    except ForetasteError as error:
        response = problem_response(error)
    await response(scope, receive, send)
