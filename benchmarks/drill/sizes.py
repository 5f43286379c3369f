"""How much the drill does, in full and in its quick form."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    users: int
    items: int
    imported: int
    swaps: int
    visitors: int
    stateless_pause: float  # the seconds that a client waits between requests
    outage_seconds: float = 0
    warm_up_requests: int = 0
    requests: int = 0
    is_quick: bool = False


FULL = Size(500, 2_000, 200_000, 20, 4, 0.02, outage_seconds=22, warm_up_requests=10_000, requests=100_000)
QUICK = Size(200, 200, 100_000, 2, 1, 0.2, is_quick=True)
