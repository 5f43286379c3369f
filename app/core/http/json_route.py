"""A route class for small JSON requests, where FastAPI's general parsing costs more than the answer does."""

from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic import ValidationError

from app.core.http.guards import JSON_BODY


class JsonRoute(APIRoute):
    """Validates the body straight from its bytes, for an async endpoint of a `body` and the `request`.

    The endpoint returns a `Response`. FastAPI's own handler takes over if the route has a dependency or
    another parameter, and words the error for an invalid body.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general = super().get_route_handler()
        endpoint = self.endpoint
        parameters = get_type_hints(endpoint)
        if parameters.keys() != {"body", "request", "return"}:
            return general
        validate = parameters["body"].model_validate_json
        direct: bool | None = None

        async def handle(request: Request) -> Response:
            nonlocal direct
            if direct is None:
                direct = self._has_no_dependencies(request)
            if direct and JSON_BODY in request.scope:
                try:
                    body = validate(request.scope[JSON_BODY])
                except ValidationError:
                    pass
                else:
                    response: Response = await endpoint(body=body, request=request)
                    return response
            return await general(request)

        return handle

    def _has_no_dependencies(self, request: Request) -> bool:
        """Asks the application, since the route itself does not know those of the routers above it."""
        uses = [use for use in iter_route_contexts(request.app.routes) if use.endpoint is self.endpoint]
        return bool(uses) and not any(use.dependant.dependencies for use in uses)
