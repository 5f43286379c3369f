"""How many events one process acknowledges a second from 32 clients: in batches of 100, and singly.

    python benchmarks/event_writes.py [DATABASE_URL] [--seconds 10]

It needs wrk. It adds events to the database, so name a scratch one; the default is a temporary SQLite file.
"""

import random
import sys
import tempfile
import time

import httpx
from harness import environment_for, parser_for, serving
from wrk import posting

_USERS, _ITEMS = 50_000, 10_000
_TYPES = ["view"] * 8 + ["cart", "purchase"]
_CASES = ((100, 32, 20_000), (1, 32, 1_000))  # events in a request, clients, and the target
_DISTINCT_EVENTS = 200_000


def _bodies(size: int) -> list[object]:
    """With neither id nor time, so that each is new however often it is sent."""
    rng = random.Random(size)

    def event() -> dict[str, str]:
        user, item = rng.randrange(_USERS), rng.randrange(_ITEMS)
        return {"user": f"u{user}", "item": f"i{item}", "type": rng.choice(_TYPES)}

    return [{"events": [event() for _ in range(size)]} for _ in range(min(20_000, _DISTINCT_EVENTS // size))]


def _stored(api: httpx.Client) -> int:
    types = api.get("/v1/admin/event-types").raise_for_status().json()["event_types"]
    return sum(each["count"] for each in types)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("database_url", nargs="?")
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = arguments.database_url or f"sqlite:///{folder}/events.db"
        with serving(environment_for(url)) as api:
            api.post(
                "/v1/items", json={"items": [{"item": f"i{n}"} for n in range(_ITEMS)]}
            ).raise_for_status()
            print("| Events a request | Clients | Events a second | Target | Median | p99 | Slowest |")
            print("|---|---|---|---|---|---|---|")
            for size, clients, target in _CASES:
                before = _stored(api)
                with posting(str(api.base_url.join("/v1/events")), _bodies(size), clients) as load:
                    time.sleep(arguments.seconds)
                if _stored(api) - before < load.requests * size:
                    sys.exit("Fewer events were stored than acknowledged.")
                print(f"| {size} | {clients} | {load.rate * size:,.0f} | {target:,} | {load.cells()} |")


if __name__ == "__main__":
    main()
