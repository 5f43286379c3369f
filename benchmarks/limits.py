"""Each route at its limits, and how long it makes others wait: a probe, and a writer of one rating.

.venv/bin/python benchmarks/limits.py [--postgres URL]

The PostgreSQL database must be empty. Each request is sent once. The model is of invented ratings.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import httpx
from harness import environment_for, parser_for, run, serving
from planted import World, item_id

from app.core.values import MAX_ID_LENGTH, MAX_LIST_LENGTH, MAX_N, MAX_QUESTIONS
from app.questionnaires.schemas import MAX_ANSWERS

_ITEMS, _RATINGS = MAX_LIST_LENGTH, 200_000
_PAUSE_SECONDS = 0.01


class Case(NamedTuple):
    name: str
    method: str
    path: str
    body: Any = None
    status: int = 200


def cases(api: httpx.Client) -> Iterator[Case]:
    known = [item_id(item) for item in range(_ITEMS)]
    long = [f"{item:05}".ljust(MAX_ID_LENGTH, "x") for item in range(MAX_LIST_LENGTH)]
    profile = {"ratings": [{"item": item, "rating": 4} for item in known[1::2]]}
    filters = {"candidates": known, "exclude": long}
    yield Case("Predictions of 10,000 items", "POST", "/v1/predictions", profile | {"items": known})
    yield Case("50 questions", "POST", "/v1/questions", profile | filters | {"n": MAX_QUESTIONS})
    yield Case("1,000 recommendations", "POST", "/v1/recommendations", profile | filters | {"n": MAX_N})
    yield Case("1,000 similar items", "POST", "/v1/similar-items", filters | {"item": known[0], "n": MAX_N})
    yield Case(
        "400,000 unknown fields",
        "POST",
        "/v1/questions",
        dict.fromkeys(map("{:x}".format, range(400_000)), 0),
        422,
    )
    yield Case("A million empty lists", "POST", "/v1/questions", {"ratings": [[]] * 1_000_000}, 422)

    for name, rating in (("10,000 ratings of new items", 4), ("Changing them", 2)):
        rows = [{"user": "heavy", "item": item, "rating": rating} for item in long]
        yield Case(name, "POST", "/v1/ratings", {"ratings": rows})
    yield Case("Reading their user", "GET", "/v1/users/heavy")
    yield Case("Erasing their user", "DELETE", "/v1/users/heavy", status=204)

    started = api.post("/v1/questionnaires", json={}).raise_for_status().json()
    path = f"/v1/questionnaires/{started['id']}"
    first, second = ({"answers": [{"item": i, "rating": r} for i in known[:MAX_ANSWERS]]} for r in (4, 2))
    yield Case("A questionnaire with 20,000 ids", "POST", "/v1/questionnaires", filters, 201)
    yield Case("1,000 answers", "POST", f"{path}/answers", first)
    yield Case("Linking them", "PUT", f"{path}/user", {"user": "visitor"})
    yield Case("Changing them", "POST", f"{path}/answers", second)
    yield Case("Their 1,000 recommendations", "GET", f"{path}/recommendations?n={MAX_N}")

    titled = [{"item": item, "title": f"L'été à Köln, {item} & more. " * 10} for item in known]
    filed = [{"item": n, "categories": [f"{c:x}" for c in range(MAX_LIST_LENGTH)]} for n in range(50)]
    yield Case("10,000 items with long titles", "POST", "/v1/items", {"items": titled})
    yield Case("50 items of 10,000 categories", "POST", "/v1/items", {"items": filed})
    yield Case("A search that all match", "GET", f"/v1/items?q=e&n={MAX_N}")
    yield Case("Widening the scale", "PUT", "/v1/admin/scale", {"min": 1, "max": 5, "step": 0.5})
    yield Case("Narrowing it", "PUT", "/v1/admin/scale", {"min": 1, "max": 5, "step": 1})


def longest_wait(api: httpx.Client, done: Event, *, writing: bool) -> float:
    longest = 0.0
    for turn in count():
        row = {"user": "light", "item": item_id(0), "rating": 1 + turn % 5}
        reply = api.post("/v1/ratings", json={"ratings": [row]}) if writing else api.get("/healthz")
        longest = max(longest, reply.raise_for_status().elapsed.total_seconds())
        if done.wait(_PAUSE_SECONDS):
            break
    return longest


def measure(api: httpx.Client, case: Case) -> list[float]:
    body = case.body and json.dumps(case.body, ensure_ascii=False, separators=(",", ":")).encode()
    done, began = Event(), time.perf_counter()
    with ThreadPoolExecutor() as others:
        waits = [others.submit(longest_wait, api, done, writing=writing) for writing in (False, True)]
        try:
            reply = api.request(
                case.method, case.path, content=body, headers={"Content-Type": "application/json"}
            )
            seconds = time.perf_counter() - began
        finally:
            done.set()
    if reply.status_code != case.status:
        raise SystemExit(f"{case.name}: {reply.status_code} {reply.text[:300]}")
    return [seconds, *(wait.result() for wait in waits)]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--postgres", metavar="URL")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_for(options.postgres or f"sqlite:///{folder}/limits.db")
        file = Path(folder, "ratings.csv")
        rows = (row for batch in World(_ITEMS).batches(_RATINGS) for row in zip(*batch, strict=True))
        file.write_text("user,item,rating\n" + "".join(f"{u},{item_id(i)},{r}\n" for u, i, r in rows))
        run(environment, "import", "ratings", file)
        run(environment, "train")
        with serving(environment, "--no-worker") as api:
            print("| Request | Takes | A probe waits | A writer waits |\n|---|---|---|---|")
            for case in cases(api):
                print(f"| {case.name} |", *(f"{each:.2f} s |" for each in measure(api, case)), flush=True)


if __name__ == "__main__":
    main()
