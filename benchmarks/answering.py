"""Time an answer to a stored questionnaire over loopback, with its write and the next question.

.venv/bin/python benchmarks/answering.py RATINGS.csv [EMPTY_DATABASE_URL]
"""

import random
import statistics
import sys
import tempfile
import time

import httpx
from harness import environment_for, run, serving

QUESTIONNAIRES = 30
DONT_KNOW_SHARE = 0.3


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
    with tempfile.TemporaryDirectory() as folder:
        url = database_url or f"sqlite:///{folder}/benchmark.db"
        environment = environment_for(url, address_rate_limit="1000000")
        run(environment, "import", "ratings", ratings_file)
        run(environment, "train")
        with serving(environment) as client:
            measure(client)


if __name__ == "__main__":
    main(*sys.argv[1:3])
