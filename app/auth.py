"""Who may do what. Access is decided from the path alone, before routing, and denied by default."""

import hmac
from enum import IntEnum
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from app.errors import Forbidden, ForetasteError, LocalOnly, Unauthorized
from app.http.problems import problem_response
from app.settings import Settings, is_loopback

STATIC_PATH = "/static/docs"
OPEN_PATHS = frozenset({"/healthz", "/readyz", "/docs", "/openapi.json"})

_FORWARDING_HEADERS = (
    b"forwarded",
    b"via",
    b"x-forwarded-for",
    b"x-forwarded-host",
    b"x-forwarded-proto",
    b"x-real-ip",
)


class Role(IntEnum):
    """Each role may do all that the ones before it may."""

    ANYONE = 0
    API = 1
    ADMIN = 2


def role_needed(path: str) -> Role:
    if path in OPEN_PATHS or path.startswith(f"{STATIC_PATH}/"):
        return Role.ANYONE
    return Role.ADMIN if path.startswith("/v1/admin") else Role.API


class AccessGuard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        keys = {Role.API: settings.api_key, Role.ADMIN: settings.admin_key}
        self._keys = {role: key.encode() for role, key in keys.items() if key is not None}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                self._check(scope)
            except ForetasteError as error:
                return await problem_response(error)(scope, receive, send)
        return await self._app(scope, receive, send)

    def _check(self, scope: Scope) -> None:
        needed = role_needed(scope["path"].removeprefix(scope.get("root_path", "")))
        if needed is Role.ANYONE:
            return
        headers = dict(scope["headers"])
        if b"authorization" in headers:
            if self._identify(headers[b"authorization"]) < needed:
                raise Forbidden("This route needs the admin key.")
        elif needed in self._keys:
            raise Unauthorized("Send a key in the header `Authorization: Bearer KEY`.")
        elif needed is Role.ADMIN:
            raise Unauthorized("The admin routes are closed until FORETASTE_ADMIN_KEY is set.")
        elif reason := self._why_not_local(headers, scope["scheme"]):
            raise LocalOnly(f"{reason} Until FORETASTE_API_KEY is set, only local requests are served.")

    def _identify(self, authorization: bytes) -> Role:
        scheme, _, given = authorization.partition(b" ")
        roles = [role for role, key in self._keys.items() if hmac.compare_digest(given.strip(), key)]
        if scheme.lower() != b"bearer" or not roles:
            raise Unauthorized("The key is not known. Send it as `Authorization: Bearer KEY`.")
        return roles[0]

    def _why_not_local(self, headers: dict[bytes, bytes], scheme: str) -> str | None:
        """A proxy, a rebound DNS name or a web page can each bring outsiders to a loopback port."""
        if any(name in headers for name in _FORWARDING_HEADERS):
            return "The request was forwarded."
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if not is_loopback(_without_port(host)):
            return "The request's Host is not loopback."
        if b"origin" in headers:
            origin = headers[b"origin"].decode("latin-1").lower()
            if origin != f"{scheme}://{host}" and origin not in self._settings.cors_origins:
                return "The request's Origin is not in FORETASTE_CORS_ORIGINS."
        return None


def _without_port(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
