"""Serves the API's reference and the files in `static/`, which hold no data and are open to anyone.

Every address in a page is relative, so that the pages work under a proxy's path prefix.
"""

import gzip
import hashlib
from functools import partial
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import RedirectResponse
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from app.core.access.roles import Role, allow
from app.web import demo_shop
from app.web.bundle import bundle

STATIC_PATH, WEB_PATH = "/static/docs", "/static/web"

_FOLDER = Path(__file__).with_name("static")
_ENTRY_POINTS = {"/": "index.html", "/admin": "admin.html"}
_SHOP_ENTRY_POINTS = {"/": "shop/welcome.html", "/shop": "shop/shop.html"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src http: https:",  # items' images may be anywhere
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # Revalidated on every use, so that a browser never mixes the modules of two releases.
    "Cache-Control": "no-cache",
    # The widget loads on any site, where it can then say that the API refuses that origin.
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


class _Script:
    """The one file that a page with lists loads. Each of a site's pages asks for it, so it is kept ready."""

    def __init__(self, entry: Path) -> None:
        self._plain = bundle(entry).encode()
        self._gzipped = gzip.compress(self._plain, mtime=0)
        self._tag = f'"{hashlib.sha256(self._plain).hexdigest()[:32]}"'

    async def serve(self, request: Request) -> Response:
        headers = _HEADERS | {"ETag": f"W/{self._tag}", "Vary": "Accept-Encoding"}
        if self._tag in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return Response(self._gzipped, 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")
        return Response(self._plain, 200, headers, "text/javascript")


def serve_pages(app: FastAPI, *, with_shop: bool) -> None:
    files = _Files(directory=_FOLDER)

    async def entry_point(name: str, request: Request) -> Response:
        return await files.get_response(name, request.scope)

    pages = _ENTRY_POINTS | (_SHOP_ENTRY_POINTS if with_shop else {})
    endpoints = {path: partial(entry_point, name) for path, name in pages.items()}
    endpoints["/embed/v1.js"] = partial(_Script(_FOLDER / "embed.js").serve)
    endpoints["/docs"] = partial(_reference)
    endpoints |= {f"{path}/": partial(_without_slash, path) for path in ("/admin", "/docs")}
    to_anyone = allow(Role.ANYONE)
    for path, endpoint in endpoints.items():
        app.add_route(path, to_anyone(endpoint), name=path, include_in_schema=False)
    app.mount(WEB_PATH, to_anyone(files))
    app.mount(STATIC_PATH, to_anyone(StaticFiles(packages=[("fastapi_offline", "static")])))  # Swagger UI's
    for route in app.routes:
        if isinstance(route, Route) and route.path == app.openapi_url:  # FastAPI has added it
            to_anyone(route.endpoint)
    if with_shop:
        app.include_router(demo_shop.router)


async def _reference(request: Request) -> Response:
    return get_swagger_ui_html(
        title=f"{request.app.title} - Swagger UI",
        openapi_url="openapi.json",
        swagger_js_url=f".{STATIC_PATH}/swagger-ui-bundle.js",
        swagger_css_url=f".{STATIC_PATH}/swagger-ui.css",
        swagger_favicon_url=f".{STATIC_PATH}/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


async def _without_slash(path: str, _request: Request) -> Response:
    return RedirectResponse(f"..{path}")
