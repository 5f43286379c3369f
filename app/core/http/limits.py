"""Rate limits on requests that carry no key. Each process keeps its own counts, in memory."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, ip_address

from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.access.keyring import Keyring
from app.core.errors import RateLimited
from app.core.http.problems import problem_response
from app.core.settings import Settings

MAX_CLIENTS = 100_000
_START = ("POST", "/v1/questionnaires")

_MINUTE = 60.0
_PROBES = frozenset({"/healthz", "/readyz"})


class TokenBuckets:
    """A token bucket for each client: `size` at once, refilled evenly in `seconds`.

    The `limits` package has no cap on the clients that it remembers, and keeps scanning them all.
    """

    def __init__(
        self, size: int, what: str, clock: Callable[[], float] = time.monotonic, seconds: float = _MINUTE
    ) -> None:
        self._size, self._seconds = size, seconds
        self._what = what
        self._clock = clock
        self._lock = threading.Lock()
        # What each client had left, and when; the longest unseen first.
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, client: str) -> None:
        """A refused request costs nothing, so waiting for `Retry-After` is always enough."""
        per_second = self._size / self._seconds
        with self._lock:
            now = self._clock()
            left, then = self._buckets.pop(client, (self._size, now))
            left = min(self._size, left + (now - then) * per_second)
            self._buckets[client] = (left - 1 if left >= 1 else left, now)
            if len(self._buckets) > MAX_CLIENTS:
                self._buckets.popitem(last=False)
        if left < 1:
            raise RateLimited(f"Too many {self._what}.", retry_after=math.ceil((1 - left) / per_second))


class RateLimits:
    def __init__(self, settings: Settings, keyring: Keyring) -> None:
        self._addresses = TokenBuckets(settings.address_rate_limit, "requests from this address")
        self._starts = TokenBuckets(settings.start_rate_limit, "new questionnaires from this address")
        self._tokens = TokenBuckets(settings.token_rate_limit, "requests with this token")
        self._keyring = keyring

    def check_address(self, scope: Scope) -> None:
        if self._keyring.credentials(scope)[1]:
            return
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if path in _PROBES:
            return
        network = network_of(scope)
        self._addresses.spend(network)
        if (scope["method"], path) == _START:
            self._starts.spend(network)

    def check_token(self, token_hash: str) -> None:
        self._tokens.spend(token_hash)


class AddressGuard:
    def __init__(self, app: ASGIApp, limits: RateLimits) -> None:
        self._app = app
        self._limits = limits

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "http":
            try:
                self._limits.check_address(scope)
            except RateLimited as error:
                return problem_response(error)(scope, receive, send)
        return self._app(scope, receive, send)


def network_of(scope: Scope) -> str:
    """One IPv6 subscriber holds a whole /64. Whatever is not an address shares one bucket."""
    try:
        address = ip_address(scope["client"][0] if scope.get("client") else "")
    except ValueError:
        return ""
    if isinstance(address, IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or address.packed[:8].hex())
