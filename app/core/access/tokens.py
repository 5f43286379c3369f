"""The tokens that browsers hold: a questionnaire's, and a visitor's."""

import hashlib
from typing import NamedTuple

from app.core.errors import Unauthorized

TOKEN_PREFIX = "ftq_"
VISITOR_PREFIX = "ftv_"
VISITOR = "foretaste.visitor"  # in the scope: the `Visitor` whose token the request has
# In the scope of a request that was let in by a token or with no key: the token's hash, or else the address.
FROM_VISITOR = "foretaste.from_visitor"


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
