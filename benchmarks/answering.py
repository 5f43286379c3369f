"""Time an answer to a stored questionnaire over loopback, with its write and the next question.

.venv/bin/python benchmarks/answering.py RATINGS.csv [EMPTY_DATABASE_URL]
"""

import os
import random
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

FORETASTE = str(Path(sys.executable).with_name("foretaste"))
QUESTIONNAIRES = 30
DONT_KNOW_SHARE = 0.3


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until_ready(client: httpx.Client, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if client.get("/readyz").is_success:
                return
        time.sleep(0.1)
    sys.exit("the server did not get ready")


def answer_one(client: httpx.Client, rng: random.Random, start: dict[str, str]) -> list[float]:
    """The milliseconds of each answer, sent with the token as a browser would."""
    state = client.post("/v1/questionnaires", json=start).raise_for_status().json()
    path, headers = f"/v1/questionnaires/{state['id']}/answers", {"Authorization": f"Bearer {state['token']}"}
    timings = []
    while not state["done"]:
        rating = None if rng.random() < DONT_KNOW_SHARE else rng.choice(state["scale"]["values"])
        body = {"answers": [{"item": state["questions"][0]["item"], "rating": rating}]}
        began = time.perf_counter()
        state = client.post(path, json=body, headers=headers).raise_for_status().json()
        timings.append((time.perf_counter() - began) * 1000)
    return timings


def measure(client: httpx.Client) -> None:
    rng = random.Random(0)
    answer_one(client, rng, {})  # warms the connection and the statement cache
    for kind in ("anonymous", "linked"):
        starts = [{"user": f"benchmark-{n}"} if kind == "linked" else {} for n in range(QUESTIONNAIRES)]
        timings = [each for start in starts for each in answer_one(client, rng, start)]
        median, slow = statistics.median(timings), statistics.quantiles(timings, n=20)[-1]
        print(f"{kind}: {len(timings)} answers, median {median:.1f} ms, 95th percentile {slow:.1f} ms")


def main(ratings_file: str, database_url: str | None = None) -> None:
    key, port = secrets.token_hex(32), free_port()
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {
            "FORETASTE_DATABASE_URL": database_url or f"sqlite:///{folder}/benchmark.db",
            "FORETASTE_API_KEY": key,
            "FORETASTE_ADDRESS_RATE_LIMIT": "1000000",
        }
        for arguments in (["import", "ratings", ratings_file], ["train"]):
            subprocess.run([FORETASTE, *arguments], env=environment, stdout=subprocess.DEVNULL, check=True)
        serve = [FORETASTE, "serve", "--host", "127.0.0.1", "--port", str(port)]
        headers = {"Authorization": f"Bearer {key}"}
        with (
            subprocess.Popen(serve, env=environment, stdout=subprocess.DEVNULL) as server,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False) as client,
        ):
            try:
                wait_until_ready(client, server)
                measure(client)
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:3])
