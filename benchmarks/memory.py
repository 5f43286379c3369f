"""A server's memory over many sessions of one event each, and over repeated swaps of version.

.venv/bin/python benchmarks/memory.py FILE.csv [--events] [--sessions 1000000] [--swaps 30]

The file has ratings, or with `--events` a log. Every session has an id of its own, and one in twenty also
asks for its list. Memory is the server's resident size, a while after each tenth of the work. It ends with
status 1 if that grows by more than 10% after the first four, by when the window of recent events is full.
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import psutil
from harness import await_version, environment_for, parser_for, run, serving

_BATCH, _LISTS_IN_BATCH = 500, 25
_STEPS, _GROWTH = 10, 1.1
_REST_SECONDS = 6  # a server hands free memory back every five


def is_flat(name: str, count: int, step: Callable[[range], None]) -> bool:
    (server,), sizes = psutil.Process().children(), list[float]()
    for done in range(_STEPS):
        step(range(count * done // _STEPS, count * (done + 1) // _STEPS))
        time.sleep(_REST_SECONDS)
        sizes.append(server.memory_info().rss / 1e6)
    print(f"MB after each tenth of {count:,} {name}:", ", ".join(f"{each:.0f}" for each in sizes), flush=True)
    return sizes[-1] <= _GROWTH * sizes[_STEPS // 3]


def visit(api: httpx.Client, items: list[str], sessions: range) -> None:
    draw = random.Random(sessions.start)
    for first in range(0, len(sessions), _BATCH):
        users = [f"session-{each}" for each in sessions[first : first + _BATCH]]
        views = [{"user": user, "item": draw.choice(items), "type": "view"} for user in users]
        api.post("/v1/events", json={"events": views}).raise_for_status()
        for user in users[:_LISTS_IN_BATCH]:
            api.post("/v1/recommendations", json={"user": user}).raise_for_status()


def swap(api: httpx.Client, turns: range) -> None:
    for version in (1 + turn % 2 for turn in turns):
        api.post(f"/v1/admin/models/{version}/activate").raise_for_status()
        await_version(api, version)
        api.post("/v1/recommendations", json={"user": "session-0"}).raise_for_status()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--events", action="store_true")
    parser.add_argument("--sessions", type=int, default=1_000_000)
    parser.add_argument("--swaps", type=int, default=30)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_for(f"sqlite:///{Path(folder, 'memory.db')}")
        run(environment, "import", "events" if given.events else "ratings", given.file)
        for seed in "01":
            run(environment, "train", "--seed", seed)
        with serving(environment) as api:
            listed = api.post("/v1/recommendations", json={"n": 1_000}).json()["recommendations"]
            items = [each["item"] for each in listed]
            verdicts = [
                is_flat("sessions", given.sessions, partial(visit, api, items)),
                is_flat("swaps", given.swaps, partial(swap, api)),
            ]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
