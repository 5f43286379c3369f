"""Who may do what. Access is decided from the path alone, before routing, and denied by default."""

import re
from collections.abc import Awaitable, Callable

from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.errors import Forbidden, ForetasteError, LocalOnly, Unauthorized
from app.core.http.keys import (
    FROM_VISITOR,
    TOKEN_PREFIX,
    VISITOR,
    VISITOR_PREFIX,
    Keys,
    Role,
    TokenEnded,
    Visitor,
    hash_token,
)
from app.core.http.limits import START, RateLimits, network_of
from app.core.http.local import why_not_local
from app.core.http.problems import problem_response
from app.core.http.queues import Queues
from app.core.settings import Settings

STATIC_PATH = "/static/docs"
WEB_PATH = "/static/web"
OPEN_PATHS = frozenset(
    {
        "/",
        "/admin",
        "/admin/",
        "/docs",
        "/docs/",
        "/embed/v1.js",
        "/healthz",
        "/readyz",
        "/openapi.json",
        "/shop",
    }
)
NOT_FOR_VISITORS = "A visitor's token only opens public placements, sends events and ends itself."

_TOKEN_PATH = re.compile(
    r"/v1/questionnaires/([^/]+)(?:/answers(?:/.*)?|/screens/[^/]*|/interests|/categories|/recommendations|/items)?",
    re.DOTALL,
)
_VISITOR_PATH = re.compile(r"/v1/events|/v1/pages|/v1/placements/([^/]+)")
_SIGN_OUT = ("DELETE", "/v1/visitor-tokens")  # it must work even for a token that is over its limit
_KEY_NEEDED = {
    Role.API: "This route needs the API key.",
    Role.METRICS: "This route needs the metrics key.",
    Role.ADMIN: "This route needs the admin key.",
}


def role_needed(path: str) -> Role:
    if path in OPEN_PATHS or path.startswith((f"{STATIC_PATH}/", f"{WEB_PATH}/")):
        return Role.ANYONE
    if path == "/metrics":
        return Role.METRICS
    return Role.ADMIN if path.startswith("/v1/admin") else Role.API


def questionnaire_in(path: str) -> str | None:
    """The id of the questionnaire whose token opens this path, if any does."""
    found = _TOKEN_PATH.fullmatch(path)
    return found[1] if found else None


def is_for_questionnaires(method: str, path: str) -> bool:
    return (method, path) == _SIGN_OUT or questionnaire_in(path) is not None


def is_for_visitors(method: str, path: str) -> bool:
    return (method, path) == _SIGN_OUT or (method == "POST" and _VISITOR_PATH.fullmatch(path) is not None)


class AccessGuard:
    """Lets a request in by its key, by a questionnaire's or a visitor's token, or as a keyless one.

    Given a token's hash, `opened_by` finds its questionnaire and `visitor_of` its visitor.
    `is_public` says whether visitors may ask for a placement. A page's own route checks its rows.
    """

    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        opened_by: Callable[[str], str | None],
        visitor_of: Callable[[str], Visitor | None],
        is_public: Callable[[str], bool],
        limits: RateLimits,
        keys: Keys,
        queues: Queues,
    ) -> None:
        self._app = app
        self._opened_by, self._visitor_of, self._is_public = opened_by, visitor_of, is_public
        self._limits = limits
        self._settings = settings
        self._keys = keys
        self._queues = queues

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "http":
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            needed = role_needed(path)
            if needed is not Role.ANYONE and self._keys.credentials(scope)[1] not in (needed, Role.ADMIN):
                return self._without_its_key(scope, receive, send, needed, path)
        return self._app(scope, receive, send)

    async def _without_its_key(
        self, scope: Scope, receive: Receive, send: Send, needed: Role, path: str
    ) -> None:
        try:
            await self._check(scope, needed, path)
        except ForetasteError as error:
            return await problem_response(error)(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _check(self, scope: Scope, needed: Role, path: str) -> None:
        secret, role = self._keys.credentials(scope)
        if role is not None:
            raise Forbidden(_KEY_NEEDED[needed])
        if secret is None:
            self._check_keyless(scope, needed, path)
        elif secret.startswith((TOKEN_PREFIX.encode(), VISITOR_PREFIX.encode())):
            token_hash = hash_token(secret.decode("latin-1"))
            async with self._queues.turn_of(network_of(scope)):  # anyone can make up tokens to look up
                if secret.startswith(TOKEN_PREFIX.encode()):
                    await self._check_token(token_hash, scope["method"], path)
                else:
                    scope[VISITOR] = await self._check_visitor(token_hash, scope["method"], path)
            scope[FROM_VISITOR] = token_hash
        else:
            raise Unauthorized("The key is not known. Send it as `Authorization: Bearer KEY`.")

    async def _check_token(self, token_hash: str, method: str, path: str) -> None:
        opened = await self._queues.with_database(lambda: self._opened_by(token_hash))
        if opened is None:
            raise Unauthorized("The token is not known. It may have expired or been replaced.")
        if (method, path) == _SIGN_OUT:
            return
        # Only real tokens are counted, so made-up ones cannot push them out of the limit's memory.
        self._limits.check_token(token_hash)
        if questionnaire_in(path) != opened:
            raise Forbidden("A token opens only its own questionnaire, and neither its `user` nor `token`.")

    async def _check_visitor(self, token_hash: str, method: str, path: str) -> Visitor:
        visitor = await self._queues.with_database(lambda: self._visitor_of(token_hash))
        if visitor is None:
            raise TokenEnded
        if (method, path) == _SIGN_OUT:
            return visitor
        self._limits.check_token(token_hash)
        found = _VISITOR_PATH.fullmatch(path) if method == "POST" else None
        if found is None or (found[1] and not self._is_public(found[1])):
            raise Forbidden(NOT_FOR_VISITORS)
        return visitor

    def _check_keyless(self, scope: Scope, needed: Role, path: str) -> None:
        if needed is Role.ADMIN and self._settings.admin_key is None:
            raise Unauthorized("The admin routes are closed until FORETASTE_ADMIN_KEY is set.")
        if needed is Role.METRICS and self._settings.metrics_key is None:
            raise Unauthorized("Set FORETASTE_METRICS_KEY, and send it as `Authorization: Bearer KEY`.")
        if needed is Role.API and self._settings.api_key is None:
            if reason := why_not_local(scope, self._settings.cors_origins):
                raise LocalOnly(f"{reason} Until FORETASTE_API_KEY is set, only local requests are served.")
            return
        if (scope["method"], path) != START:
            raise Unauthorized("Send a key in the header `Authorization: Bearer KEY`.")
        if not self._settings.public_questionnaires:
            raise Unauthorized(
                "Start the questionnaire from your server with the API key, "
                "or set FORETASTE_PUBLIC_QUESTIONNAIRES=true."
            )
        scope[FROM_VISITOR] = network_of(scope)
