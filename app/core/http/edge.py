"""What a request meets first: monitoring, the listed origins and the trusted proxies."""

from typing import Any

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from app.core.monitoring.counters import RequestCounters
from app.core.monitoring.logs import RequestLog
from app.core.monitoring.requests import Observer
from app.core.settings import Settings

_PREFLIGHT_SECONDS = 7200


def surround(app: FastAPI, settings: Settings, counters: RequestCounters, log: RequestLog) -> None:
    """Wraps the whole stack, since `add_middleware` would leave a 500 unreadable to a browser."""
    build_inner = app.build_middleware_stack

    def build() -> ASGIApp:
        stack: Any = build_inner()  # uvicorn and Starlette type ASGI differently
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
        return Observer(stack, app.routes, counters, log)

    app.build_middleware_stack = build  # type: ignore[method-assign]
