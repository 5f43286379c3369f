"""Questions and lists over HTTP from a catalogue of a million items: with filters, writes and a model swap.

.venv/bin/python benchmarks/catalogue.py [--database FILE] [--items 1000000] [--ratings 3000000]

It needs Linux and wrk. Training takes minutes, so `--database` keeps the SQLite file, or reuses it.
Requests come one after another, and each brings 10 ratings of an invented user.
"""

import itertools
import statistics
import time
import uuid
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from harness import await_version, environment_for, parser_for, server_memory, serving, trained_database
from planted import GENRES, World, fill, item_id
from wrk import during

from app.core.database import Database
from app.training import store

_PROFILES, _GIVEN, _CANDIDATES, _EXCLUDED = 200, 10, 10_000, 1_000
_RUN_SECONDS, _CHANGES, _SEARCHES = 4, 40, 5

Body = dict[str, Any]


def spare_version(url: str) -> int:
    """One to swap the active version for. It is a copy of that, if there is no other yet."""
    with closing(Database(url)) as database:
        versions = store.list_versions(database)
        if spares := [each.version for each in versions if not each.active]:
            return spares[0]
        if not versions:
            raise SystemExit("The database has no model. Train it, or name a new file.")
        packed = store.pack(store.load_version(database, versions[0].version))
        with database.write() as connection:
            return store.add_version(connection, packed)


def invented_profiles(item_count: int) -> list[Body]:
    (users, items, values), random = World(item_count).users(_PROFILES), np.random.default_rng(0)
    picks = (random.permutation(np.flatnonzero(users == user))[:_GIVEN] for user in range(_PROFILES))
    return [
        {"ratings": [{"item": item_id(int(items[n])), "rating": values[n]} for n in rows]} for rows in picks
    ]


def with_filters(profiles: list[Body], item_count: int) -> dict[str, list[Body]]:
    random = np.random.default_rng(0)

    def some(count: int) -> list[str]:
        return [item_id(item) for item in random.choice(item_count, min(count, item_count), replace=False)]

    most_rated = [item_id(item) for item in range(_EXCLUDED)]
    return {
        "no filter": profiles,
        "a category": [each | {"categories": [f"genre{random.integers(GENRES)}"]} for each in profiles],
        f"{_CANDIDATES:,} candidates": [each | {"candidates": some(_CANDIDATES)} for each in profiles],
        f"{_EXCLUDED:,} excluded": [each | {"exclude": most_rated} for each in profiles],
    }


def check_filters(api: httpx.Client, route: str, bodies: list[Body]) -> None:
    for body in bodies[:20]:
        found = api.post(f"/v1/{route}", json=body | {"n": 10}).raise_for_status().json()[route]
        items = {each["item"] for each in found}
        if not (
            len(items) == 10
            and items <= set(body.get("candidates", items))
            and items.isdisjoint([*body.get("exclude", ()), *(each["item"] for each in body["ratings"])])
            and all(each["categories"] == body.get("categories", each["categories"]) for each in found)
        ):
            raise SystemExit(f"/v1/{route} broke a filter: {found}")


def change_items(api: httpx.Client, seconds: list[float]) -> None:
    for item in range(_CHANGES):
        card = {"title": f"Item {uuid.uuid4().hex}", "categories": [f"genre{item % GENRES}"]}
        seconds.append(
            api.put(f"/v1/items/{item_id(item)}", json=card).raise_for_status().elapsed.total_seconds()
        )
        time.sleep(_RUN_SECONDS / _CHANGES)


def swap(api: httpx.Client, url: str, version: int, seconds: list[float]) -> None:
    """As a worker does it."""
    with closing(Database(url)) as database, database.write() as connection:
        store.make_active(connection, version)
    began = time.perf_counter()
    await_version(api, version)
    seconds.append(time.perf_counter() - began)


def print_searches(api: httpx.Client, item_count: int) -> None:
    started = api.post("/v1/questionnaires", json={}).raise_for_status().json()
    for name, words in (("every item matches", "0"), ("one item matches", item_id(item_count - 1))):
        replies = [
            api.get(f"/v1/questionnaires/{started['id']}/items", params={"q": words})
            for _ in range(_SEARCHES)
        ]
        if not all(reply.raise_for_status().json()["items"] for reply in replies):
            raise SystemExit(f"A search for {words} found nothing.")
        seconds = statistics.median(reply.elapsed.total_seconds() for reply in replies)
        print(f"A questionnaire's search that {name}: {seconds * 1000:.0f} ms")


def measure(url: str, item_count: int, other_version: int) -> None:
    profiles, began = invented_profiles(item_count), time.perf_counter()
    with serving(environment_for(url), "--no-worker") as api:
        print(f"From start to ready: {time.perf_counter() - began:.1f} s; {server_memory()}\n")
        print("| Request | Median | p99 | Slowest |\n|---|---|---|---|")
        filtered = with_filters(profiles, item_count).items()
        for route, (name, bodies) in itertools.product(("questions", "recommendations"), filtered):
            check_filters(api, route, bodies)
            load = during(partial(time.sleep, _RUN_SECONDS), f"{api.base_url}/v1/{route}", bodies)
            print(f"| {route.capitalize()}, {name} | {load.cells()} |", flush=True)
        lists = f"{api.base_url}/v1/recommendations"
        changes: list[float] = []
        swaps: list[float] = []
        for name, work in (
            ("while items change", partial(change_items, api, changes)),
            ("during a model swap", partial(swap, api, url, other_version, swaps)),
        ):
            print(f"| Recommendations, {name} | {during(work, lists, profiles).cells()} |", flush=True)
        print(f"\nChanging one item: {statistics.median(changes) * 1000:.0f} ms")
        print(f"The swap: {swaps[0]:.1f} s; {server_memory()}")
        print_searches(api, item_count)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--database", type=Path, help="made if it is missing; else of the same --items")
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--ratings", type=int, default=3_000_000)
    options = parser.parse_args()
    with trained_database(options.database, fill, World(options.items), options.ratings) as url:
        measure(url, options.items, spare_version(url))


if __name__ == "__main__":
    main()
