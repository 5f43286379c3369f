"""A route class for small JSON requests, where FastAPI's general parsing costs more than the answer does."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, get_type_hints
from weakref import WeakKeyDictionary

from fastapi import FastAPI, Request
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Scope, Send

from app.core.http.guards import JSON_BODY


class JsonRoute(APIRoute):
    """Validates the body straight from its bytes, for an async endpoint of a `body` and the `request`.

    The endpoint returns a `Response`. FastAPI's own handler takes over if the route has a dependency or
    another parameter, and words the error for an invalid body.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._is_plain_in: WeakKeyDictionary[FastAPI, bool] = WeakKeyDictionary()

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if JSON_BODY in scope and scope["method"] in (self.methods or ()) and self._is_plain(scope["app"]):
            try:
                body = self._validate(scope[JSON_BODY])
            except ValidationError:
                pass
            else:
                response = await self.endpoint(body=body, request=Request(scope, receive, send))
                await response(scope, receive, send)
                return
        await super().handle(scope, receive, send)

    @cached_property
    def _validate(self) -> Callable[[bytes], BaseModel]:
        model: type[BaseModel] = get_type_hints(self.endpoint)["body"]
        return model.model_validate_json

    def _is_plain(self, app: FastAPI) -> bool:
        """Asks the application, since a route does not know the dependencies of the routers above it."""
        if (is_plain := self._is_plain_in.get(app)) is None:
            uses = [use for use in iter_route_contexts(app.routes) if use.endpoint is self.endpoint]
            is_plain = self._is_plain_in[app] = (
                get_type_hints(self.endpoint).keys() == {"body", "request", "return"}
                and bool(uses)
                and not any(use.dependant.dependencies for use in uses)
            )
        return is_plain
