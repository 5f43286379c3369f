"""The keys, and which of them a request carries."""

import hashlib
import hmac
from enum import Enum, auto
from typing import NamedTuple

from starlette.types import Scope

from app.core.errors import Unauthorized
from app.core.settings import Settings, keys_in

TOKEN_PREFIX = "ftq_"
VISITOR_PREFIX = "ftv_"
VISITOR = "foretaste.visitor"  # in the scope: the `Visitor` whose token the request has
# In the scope of a request that was let in by a token or with no key: the token's hash, or else the address.
FROM_VISITOR = "foretaste.from_visitor"

_CREDENTIALS = "foretaste.credentials"


class Visitor(NamedTuple):
    token_hash: str
    user: str
    is_merged: bool  # into an account, of which the token must learn nothing


class TokenEnded(Unauthorized):
    def __init__(self) -> None:
        super().__init__("The token is not known. It may have expired or been ended, or its user was erased.")


def hash_token(token: str) -> str:
    # 256 random bits cannot be guessed, so they need no salt and no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()


class Role(Enum):
    ANYONE = auto()
    API = auto()
    METRICS = auto()
    ADMIN = auto()  # may do all that the others may


class Keys:
    def __init__(self, settings: Settings) -> None:
        listed = {
            Role.API: settings.api_key,
            Role.METRICS: settings.metrics_key,
            Role.ADMIN: settings.admin_key,
        }
        self._keys = [(key.encode(), role) for role, value in listed.items() for key in keys_in(value)]

    def credentials(self, scope: Scope) -> tuple[bytes | None, Role | None]:
        """The bearer secret, or None with no `Authorization`, and its role if it is a key."""
        found: tuple[bytes | None, Role | None] | None = scope.get(_CREDENTIALS)
        if found is None:
            found = scope[_CREDENTIALS] = self._read(dict(scope["headers"]).get(b"authorization"))
        return found

    def _read(self, authorization: bytes | None) -> tuple[bytes | None, Role | None]:
        if authorization is None:
            return None, None
        scheme, _, given = authorization.partition(b" ")
        secret = given.strip() if scheme.lower() == b"bearer" else b""
        matched = None
        for key, role in self._keys:  # all of them, in constant time
            if hmac.compare_digest(secret, key):
                matched = role
        return secret, matched
