"""The requests that a site sends, under wrk, beside a FastAPI route that only validates and echoes.

.venv/bin/python benchmarks/serving.py FILE.csv [--events] [--postgres EMPTY_DATABASE_URL] [--workers 1,2]

The file has ratings, or with `--events` a log. It needs Linux and two idle cores. The routes take turns with
the echo, because a shared machine's pace changes within seconds. Each figure is the median of the turns.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import sqlalchemy as sa
from harness import await_version, environment_for, free_port, parser_for, run, serving
from stored import load_ratings
from wrk import Load, Routed, during

from app.core.database import Database
from app.events.tables import events
from app.ratings.tables import ratings as stored_ratings

_USERS, _GIVEN, _WANTED = 2_000, 10, 20
_TURNS, _SECONDS, _CONNECTIONS = 3, 2.0, 16
_STORED, _ACTIVE = "A stored user's list", "A view, and then that user's list"

Loads = dict[str, list[Routed]]


def requests_for(url: str, *, has_ratings: bool) -> tuple[Loads, list[Routed]]:
    """Each kind of request, and the echo's. Users are drawn evenly, and items by their popularity."""
    random, user = np.random.default_rng(0), (stored_ratings if has_ratings else events).c.user_id
    with closing(Database(url)) as database, database.read() as connection:
        ratings, everyone = load_ratings(database), connection.scalars(sa.select(user).distinct()).all()
    users = random.choice(sorted(everyone), _USERS, replace=len(everyone) < _USERS).tolist()
    items = ratings.vocabulary.at(random.choice(ratings.items, _USERS))
    full: list[dict[str, Any]] = []
    for _ in range(_USERS // 10):
        rows = random.choice(len(ratings), _GIVEN + _WANTED)
        ids, values = ratings.vocabulary.at(ratings.items[rows]), ratings.values[rows[:_GIVEN]].tolist()
        given = [{"item": item, "rating": value} for item, value in zip(ids, values, strict=False)]
        full.append({"ratings": given, "items": ids[_GIVEN:]})
    stored = [Routed("/v1/recommendations", {"user": each}) for each in users]
    loads = {
        _STORED: stored,
        "A user of whom nothing is stored": [
            Routed(path, {"user": f"new-{own['user']}"}) for path, own in stored
        ],
        "Similar items": [Routed("/v1/similar-items", {"item": item}) for item in items],
    }
    if has_ratings:
        loads["Predictions"] = [Routed("/v1/predictions", body) for body in full]
        for name, path in (
            ("A list from 10 ratings", "/v1/recommendations"),
            ("A question", "/v1/questions"),
        ):
            loads[name] = [Routed(path, {"ratings": body["ratings"]}) for body in full]
    views = (
        {"events": [{"user": own, "item": item, "type": "view"}]}
        for own, item in zip(users, items, strict=True)
    )
    loads[_ACTIVE] = [
        each for view, own in zip(views, stored, strict=True) for each in (Routed("/v1/events", view), own)
    ]
    return loads, [Routed("/echo", body) for body in full]


@contextmanager
def echoing() -> Iterator[str]:
    """The yardstick's URL. Its uvicorn has the same loop, parser and options as that of `serve`."""
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "echo:app", "--app-dir", str(Path(__file__).parent)]
    command += ["--port", str(port), "--loop", "uvloop", "--http", "httptools", "--log-level", "warning"]
    with subprocess.Popen(
        [*command, "--no-access-log", "--no-proxy-headers", "--no-server-header"]
    ) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"http://127.0.0.1:{port}", trust_env=False)
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def loaded(url: object, requests: list[Routed], connections: int = _CONNECTIONS) -> Load:
    return during(partial(time.sleep, _SECONDS), str(url), requests, connections)


def print_rates(api: httpx.Client, loads: Loads, echoed: list[Routed]) -> None:
    print(
        "| Request | A second | The echo | Share | p50 | p99 | Alone: p50 | p99 |", "|---" * 8 + "|", sep="\n"
    )
    with echoing() as echo:
        for name, requests in loads.items():
            alone, turns = loaded(api.base_url, requests, 1), []
            for _ in range(_TURNS):
                own, yardstick = loaded(api.base_url, requests), loaded(echo, echoed).rate
                rate = own.rate / (2 if name == _ACTIVE else 1)
                turns.append((rate, yardstick, rate / yardstick, *own.milliseconds[:2]))
            rate, yardstick, share, *waits = np.median(turns, axis=0)
            times = " | ".join(f"{each:.1f} ms" for each in (*waits, *alone.milliseconds[:2]))
            print(f"| {name} | {rate:,.0f} | {yardstick:,.0f} | {share:.1%} | {times} |", flush=True)


def retrain(api: httpx.Client) -> None:
    """Returns once the server answers from the new version."""
    job = api.post("/v1/admin/retrain", json={}).raise_for_status().json()
    while job["status"] in ("queued", "running"):
        time.sleep(0.2)
        job = api.get(f"/v1/admin/jobs/{job['id']}").raise_for_status().json()
    if not job["activated"]:
        sys.exit(f"The retrain activated nothing: {job}")
    await_version(api, job["model_version"])


def seconds_to_ready(environment: dict[str, str]) -> float:
    began = time.perf_counter()
    with serving(environment):
        return time.perf_counter() - began


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--events", action="store_true")
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--workers", default="1", help="each number of server processes to measure")
    parser.add_argument("--stored-only", action="store_true", help="leave out the other requests")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_for(url := given.postgres or f"sqlite:///{Path(folder, 'serving.db')}")
        run(environment, "import", "events" if given.events else "ratings", given.file)
        run(environment, "train")
        loads, echoed = requests_for(url, has_ratings=not given.events)
        for turn, workers in enumerate(given.workers.split(",")):
            wanted = {_STORED: loads[_STORED]} if given.stored_only or turn else loads
            with serving(environment, "--workers", workers) as api:
                while f'model_version="1"}} {workers}' not in api.get("/metrics").text:
                    time.sleep(0.2)
                print(f"\nServer processes: {workers}\n")
                print_rates(api, wanted, echoed)
        if given.stored_only:
            return
        with serving(environment) as api:
            (version,) = api.get("/v1/admin/models").json()["models"]
            print(f"\nItems in a megabyte of stored version: {version['items'] / version['size'] * 1e6:.0f}")
            busy = during(partial(retrain, api), str(api.base_url), loads[_STORED])
            print(f"Stored users' lists, alone, during a retrain (p50, p99, slowest): {busy.cells()}")
        usual = statistics.median(seconds_to_ready(environment) for _ in range(_TURNS))
        first = seconds_to_ready(environment | {"NUMBA_CACHE_DIR": str(Path(folder, "compiled"))})
        print(f"From start to ready: {usual:.1f} s; {first:.1f} s with no compiled kernels on disk")


if __name__ == "__main__":
    main()
