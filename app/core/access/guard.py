"""Lets a request in or refuses it, by the roles that its route declares and before its body is read."""

from collections.abc import Awaitable, Callable, Mapping

from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.access.keyring import Caller, Keyring
from app.core.access.keys import KEY_PREFIX
from app.core.access.roles import Role
from app.core.access.tokens import (
    FROM_VISITOR,
    TOKEN_PREFIX,
    VISITOR,
    VISITOR_PREFIX,
    TokenEnded,
    Visitor,
    hash_token,
)
from app.core.changes import author
from app.core.errors import Forbidden, ForetasteError, Unauthorized
from app.core.http.limits import RateLimits, network_of
from app.core.http.problems import problem_response
from app.core.http.queues import Queues
from app.core.http.routing import Route, RouteTable

NOT_FOR_VISITORS = "A visitor's token only opens public placements, sends events and ends itself."

_KEYS = Role.OWNER, Role.SERVER, Role.MARKETER, Role.VIEWER, Role.METRICS
_NO_ROUTE = Route("", frozenset(_KEYS))  # the router then answers 404 or 405
_SIGN_OUT = "/v1/visitor-tokens"  # it must work even for a token that is over its limit


class AccessGuard:
    """Given a token's hash, `opened_by` finds its questionnaire and `visitor_of` its visitor.

    `is_public` says whether visitors may ask for a placement. A page's own route checks its rows.
    """

    def __init__(
        self,
        app: ASGIApp,
        routes: RouteTable,
        keyring: Keyring,
        opened_by: Callable[[str], str | None],
        visitor_of: Callable[[str], Visitor | None],
        is_public: Callable[[str], bool],
        admits_keyless: bool,
        limits: RateLimits,
        queues: Queues,
    ) -> None:
        self._app, self._routes, self._keyring = app, routes, keyring
        self._opened_by, self._visitor_of, self._is_public = opened_by, visitor_of, is_public
        self._admits_keyless = admits_keyless
        self._limits, self._queues = limits, queues

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "http":
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            route, parameters = self._routes.find(scope["method"], path) or (_NO_ROUTE, {})
            caller = self._keyring.credentials(scope)[1]
            if caller and caller.role in route.roles:
                author.set(caller.author)
            elif Role.ANYONE not in route.roles:
                return self._without_its_key(scope, receive, send, route, parameters)
        return self._app(scope, receive, send)

    async def _without_its_key(
        self, scope: Scope, receive: Receive, send: Send, route: Route, parameters: Mapping[str, str]
    ) -> None:
        secret, caller = self._keyring.credentials(scope)
        try:
            if secret is None:
                self._check_keyless(scope, route)
            elif caller is None and secret.startswith((TOKEN_PREFIX, VISITOR_PREFIX)):
                token_hash = hash_token(secret)
                async with self._queues.turn_of(network_of(scope)):  # anyone can make up tokens to look up
                    if secret.startswith(TOKEN_PREFIX):
                        await self._check_questionnaire(token_hash, route, parameters)
                    else:
                        scope[VISITOR] = await self._check_visitor(token_hash, route, parameters)
                scope[FROM_VISITOR] = token_hash
            else:
                _check_role(caller or await self._new_key(scope, secret), route)
        except ForetasteError as error:
            return await problem_response(error)(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _new_key(self, scope: Scope, secret: str) -> Caller:
        """One that another process has just made must work at once."""
        if self._keyring.has_expired(secret):
            raise Unauthorized("The key has expired. An owner can make another.")
        if secret.startswith(KEY_PREFIX):
            async with self._queues.turn_of(network_of(scope)):
                await self._queues.with_database(self._keyring.refresh)
        if (caller := self._keyring.credentials(scope, anew=True)[1]) is None:
            raise Unauthorized("The key is not known. Send it as `Authorization: Bearer KEY`.")
        return caller

    async def _check_questionnaire(self, token_hash: str, route: Route, path: Mapping[str, str]) -> None:
        opened = await self._queues.with_database(lambda: self._opened_by(token_hash))
        if opened is None:
            raise Unauthorized("The token is not known. It may have expired or been replaced.")
        self._spend(token_hash, route)
        if Role.QUESTIONNAIRE not in route.roles or path.get("id", opened) != opened:
            raise Forbidden("A token opens only its own questionnaire, and neither its `user` nor `token`.")

    async def _check_visitor(self, token_hash: str, route: Route, path: Mapping[str, str]) -> Visitor:
        visitor = await self._queues.with_database(lambda: self._visitor_of(token_hash))
        if visitor is None:
            raise TokenEnded
        self._spend(token_hash, route)
        if Role.VISITOR not in route.roles or ("name" in path and not self._is_public(path["name"])):
            raise Forbidden(NOT_FOR_VISITORS)
        return visitor

    def _spend(self, token_hash: str, route: Route) -> None:
        """Only real tokens are counted, so made-up ones cannot push them out of the limit's memory."""
        if route.template != _SIGN_OUT:
            self._limits.check_token(token_hash)

    def _check_keyless(self, scope: Scope, route: Route) -> None:
        if Role.KEYLESS not in route.roles:
            raise Unauthorized(
                "Send a key in the header `Authorization: Bearer KEY`. `foretaste keys add` makes one."
            )
        if not self._admits_keyless:
            raise Unauthorized(
                "Start the questionnaire from your server with the API key, "
                "or set FORETASTE_PUBLIC_QUESTIONNAIRES=true."
            )
        scope[FROM_VISITOR] = network_of(scope)


def _check_role(caller: Caller, route: Route) -> None:
    if not route.roles:
        raise Forbidden("This route is closed.")
    if caller.role not in route.roles:
        needed = " or ".join(each for each in _KEYS if each in route.roles)
        raise Forbidden(f"This key has the role {caller.role}, and the route needs {needed}.")
    author.set(caller.author)
