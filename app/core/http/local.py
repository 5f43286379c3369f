"""Whether a request shows any sign of coming from outside this machine. Without an API key, none may."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import Scope

from app.core.settings import is_loopback

# How the names of the headers that proxies add begin.
_FORWARDING_HEADERS = (
    b"cdn-loop",
    b"cf-connecting-ip",
    b"forwarded",
    b"true-client-ip",
    b"x-client-ip",
    b"x-envoy-",
    b"x-forwarded-",
    b"x-original-",
    b"x-real-ip",
)


def why_not_local(scope: Scope, origins: Collection[str]) -> str | None:
    """A proxy, a rebound DNS name or a web page can each bring outsiders to a loopback port.

    A tunnel, or a proxy that speaks HTTP/1.1 and adds no header, leaves no sign.
    """
    headers: dict[bytes, bytes] = dict(scope["headers"])
    if b"via" in headers or any(name.startswith(_FORWARDING_HEADERS) for name in headers):
        return "The request was forwarded."
    if scope["http_version"] == "1.0":
        return "The request came over HTTP/1.0, as those that nginx forwards do."
    if scope.get("client") and _is_remote(scope["client"][0]):
        return "The request's sender is not loopback."
    host = headers.get(b"host", b"").decode("latin-1").lower()
    if not is_loopback(_without_port(host)):
        return "The request's Host is not loopback."
    if b"origin" in headers:
        origin = headers[b"origin"].decode("latin-1").lower()
        if origin != f"{scope['scheme']}://{host}" and origin not in origins:
            return "The request's Origin is not in FORETASTE_CORS_ORIGINS."
    return None


def _is_remote(sender: str) -> bool:
    try:
        return not ip_address(sender).is_loopback
    except ValueError:
        return False  # a caller in this process has no address


def _without_port(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
