"""FastAPI with the outermost middleware (monitoring, CORS, trusted proxies) and the full OpenAPI document."""

from functools import cached_property
from typing import Any

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from app.core.http.openapi import add_keys_and_problems
from app.core.http.routing import RouteTable
from app.core.monitoring.counters import RequestCounters
from app.core.monitoring.logs import RequestLog
from app.core.monitoring.requests import Observer
from app.core.settings import Settings

_PREFLIGHT_SECONDS = 7200


class Application(FastAPI):
    def __init__(
        self, settings: Settings, counters: RequestCounters, log: RequestLog, **options: Any
    ) -> None:
        super().__init__(**options)
        self._settings = settings
        self._counters = counters
        self._log = log

    @cached_property
    def route_table(self) -> RouteTable:
        return RouteTable(self.routes)

    def build_middleware_stack(self) -> ASGIApp:
        """Wraps the whole stack, since `add_middleware` would leave a 500 unreadable to a browser."""
        settings = self._settings
        stack: Any = super().build_middleware_stack()  # uvicorn and Starlette type ASGI differently
        if settings.trusted_proxies:
            stack = ProxyHeadersMiddleware(stack, list(settings.trusted_proxies))
        if settings.cors_origins:
            # Preflights end here, uncounted: a page could not read a 429 that answered one.
            stack = CORSMiddleware(
                stack,
                allow_origins=settings.cors_origins,
                allow_methods=["*"],
                allow_headers=["Authorization"],
                allow_private_network=True,
                expose_headers=["Retry-After", "X-Request-Id"],
                max_age=_PREFLIGHT_SECONDS,
            )
        return Observer(stack, self.route_table, self._counters, self._log)

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        if "securitySchemes" not in document["components"]:  # FastAPI caches the document
            add_keys_and_problems(document, self.route_table)
        return document
