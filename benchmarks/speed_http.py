"""One server process under wrk, beside a FastAPI route that only validates and echoes. Part of speed.py.

.venv/bin/python benchmarks/speed_http.py RATINGS.csv

A rate is the median of short runs, in which the routes take turns. Every route gets the same real profiles.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from harness import environment_for, free_port, run, serving
from stored import load_ratings
from wrk import during

from app.core.database import Database

_PROFILES, _GIVEN, _WANTED = 1_000, 10, 20
_ROUNDS, _RUN_SECONDS, _CONNECTIONS = 7, 1.0, 16
_STARTS, _CALM_SECONDS = 3, 4

Bodies = list[dict[str, Any]]


def real_bodies(url: str) -> Bodies:
    """Requests for predictions, each from one user's ratings."""
    with closing(Database(url)) as database:
        ratings, random = load_ratings(database), np.random.default_rng(0)
    bodies = []
    for user in random.choice(np.flatnonzero(ratings.per_user >= _GIVEN + _WANTED), _PROFILES):
        rows = ratings.starts[user] + random.choice(ratings.per_user[user], _GIVEN + _WANTED, replace=False)
        items, values = ratings.vocabulary.at(ratings.items[rows]), ratings.values[rows[:_GIVEN]].tolist()
        given = [{"item": item, "rating": value} for item, value in zip(items, values, strict=False)]
        bodies.append({"ratings": given, "items": items[_GIVEN:]})
    return bodies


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
            yield f"http://127.0.0.1:{port}/echo"
        finally:
            server.terminate()


def print_rates(api: httpx.Client, bodies: Bodies) -> None:
    profiles, rates = [{"ratings": body["ratings"]} for body in bodies], defaultdict(list)
    with echoing() as echo:
        routes = {"Validate and echo": (echo, bodies)}
        for name, sent in (("predictions", bodies), ("questions", profiles), ("recommendations", profiles)):
            routes[f"`POST /v1/{name}`"] = (f"{api.base_url}/v1/{name}", sent)
        for _ in range(_ROUNDS):
            for name, (url, sent) in routes.items():
                rates[name].append(during(partial(time.sleep, _RUN_SECONDS), url, sent, _CONNECTIONS).rate)
    print("\n| Route | Requests a second | Of the echo's |\n|---|---|---|")
    yardstick = statistics.median(rates["Validate and echo"])
    for name, each in rates.items():
        print(f"| {name} | {statistics.median(each):,.0f} | {statistics.median(each) / yardstick:.0%} |")


def retrain(api: httpx.Client) -> None:
    """Returns once the server answers from the new version."""
    job = api.post("/v1/admin/retrain", json={}).raise_for_status().json()
    while job["status"] in ("queued", "running"):
        time.sleep(0.2)
        job = api.get(f"/v1/admin/jobs/{job['id']}").raise_for_status().json()
    if not job["activated"]:
        sys.exit(f"The retrain activated nothing: {job}")
    await_version(api, job["model_version"])


def await_version(api: httpx.Client, version: int) -> None:
    while api.post("/v1/questions", json={}).raise_for_status().json()["model_version"] != version:
        time.sleep(0.2)


def print_latencies(api: httpx.Client, bodies: Bodies) -> None:
    url, profiles = f"{api.base_url}/v1/recommendations", [{"ratings": body["ratings"]} for body in bodies]
    print("\n| Lists, one after another | Median | p99 | Slowest |\n|---|---|---|---|")
    print(
        f"| With nothing else to do | {during(partial(time.sleep, _CALM_SECONDS), url, profiles).cells()} |"
    )
    print(f"| During a retrain and its swap | {during(partial(retrain, api), url, profiles).cells()} |")


def seconds_to_ready(environment: dict[str, str]) -> float:
    began = time.perf_counter()
    with serving(environment):
        return time.perf_counter() - began


def measure_serving(url: str) -> None:
    """For a database that holds ratings and a model."""
    environment, bodies = environment_for(url), real_bodies(url)
    with serving(environment) as api:
        print_rates(api, bodies)
        print_latencies(api, bodies)
    usual = statistics.median(seconds_to_ready(environment) for _ in range(_STARTS))
    with tempfile.TemporaryDirectory() as empty:
        first = seconds_to_ready(environment | {"NUMBA_CACHE_DIR": empty})
    print(f"\nFrom start to ready: {usual:.1f} s; {first:.1f} s with no compiled kernels on disk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ratings", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{Path(folder, 'speed.db')}"
        run(environment_for(url), "import", "ratings", options.ratings)
        run(environment_for(url), "train")
        measure_serving(url)


if __name__ == "__main__":
    main()
