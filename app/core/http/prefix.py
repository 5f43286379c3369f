"""Addresses in replies, when a proxy serves Foretaste under a path such as `/foretaste`.

Only a new job's `Location` needs `X-Forwarded-Prefix`, since the pages use relative addresses.
"""

import re

from fastapi import Request

# A path alone: with `//` or `\`, a client would take it for another host.
_PREFIX = re.compile(r"(/[\w.~%!$&'()*+;=:@-]+)*", re.ASCII)


def public_path(request: Request, path: str) -> str:
    """The path as the caller reaches it. Any sender is believed, since only its own reply changes."""
    prefix = request.headers.get("x-forwarded-prefix", "").rstrip("/")
    return prefix + path if _PREFIX.fullmatch(prefix) else path
