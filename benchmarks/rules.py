"""Lists with filters and rules over HTTP from a million items, also while their stock changes.

.venv/bin/python benchmarks/rules.py [--database FILE] [--items 1000000] [--ratings 3000000]

It needs Linux and wrk. Training takes minutes, so `--database` keeps the SQLite file, or reuses it.
"""

import time
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx
import numpy as np
from catalogue import invented_profiles
from harness import environment_for, parser_for, server_memory, serving, trained_database
from planted import World, fill, item_id
from wrk import during

from app.core.database import Database

_SECONDS, _BATCH, _CHANGES_A_SECOND = 10, 100, 1_000
_WHERE = {"where": {"stock": {"gt": 0}, "price": {"lte": 30}, "language": "en"}}
_RULES = {"boost": [{"where": {"brand": "Own"}, "factor": 2}], "at_most": {"author": 2}}
_ATTRIBUTES = """
    UPDATE items SET attributes = json_object(
        'stock', abs(random()) % 10, 'price', abs(random()) % 5000 / 100.0, 'number', cast(id AS integer),
        'language', iif(random() % 4, 'en', 'de'), 'brand', iif(random() % 20, 'Other', 'Own'),
        'author', 'Author ' || (cast(id AS integer) % 20) || '-' || (cast(id AS integer) / 200)
    )
"""


def make(url: str, item_count: int, rating_count: int) -> None:
    fill(url, World(item_count), rating_count)
    with closing(Database(url)) as database, database.write() as connection:
        connection.exec_driver_sql(_ATTRIBUTES)


def change_stock(api: httpx.Client, item_count: int, rates: list[float]) -> None:
    random = np.random.default_rng()
    began = time.perf_counter()
    batches = _SECONDS * _CHANGES_A_SECOND // _BATCH
    for number in range(batches):
        time.sleep(max(began + number * _BATCH / _CHANGES_A_SECOND - time.perf_counter(), 0))
        changes = zip(
            random.integers(item_count, size=_BATCH), random.integers(10, size=_BATCH).tolist(), strict=True
        )
        items = [{"item": item_id(item), "attributes": {"stock": stock}} for item, stock in changes]
        api.patch("/v1/items", json={"items": items}).raise_for_status()
    rates.append(batches * _BATCH / (time.perf_counter() - began))


def measure(url: str, item_count: int) -> None:
    profiles, began = invented_profiles(item_count), time.perf_counter()
    with serving(environment_for(url), "--no-worker") as api:
        print(f"From start to ready: {time.perf_counter() - began:.1f} s; {server_memory()}\n")
        few = {"where": {"number": {"gte": item_count - 20}}}
        found = api.post("/v1/recommendations", json=few | _RULES | {"n": 50}).json()["recommendations"]
        if sorted(each["item"] for each in found) != [item_id(item_count + n) for n in range(-20, 0)]:
            raise SystemExit(f"A filter that leaves 20 items gave others: {found}")
        wait, rates = partial(time.sleep, _SECONDS), list[float]()
        print("| A list with | Median | p99 | Slowest |\n|---|---|---|---|")
        for name, fields, work in (
            ("Nothing", {}, wait),
            ("Three conditions", _WHERE, wait),
            ("Those, a boost and `at_most`", _WHERE | _RULES, wait),
            ("Those and `variety`", _WHERE | _RULES | {"variety": 0.3}, wait),
            ("A filter that leaves 20 items", few, wait),
            ("Three conditions, while stock changes", _WHERE, partial(change_stock, api, item_count, rates)),
        ):
            load = during(work, f"{api.base_url}/v1/recommendations", [each | fields for each in profiles])
            print(f"| {name} | {load.cells()} |", flush=True)
        print(f"\n{rates[0]:,.0f} changes of stock a second; {server_memory()}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--database", type=Path, help="made if it is missing; else of the same --items")
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--ratings", type=int, default=3_000_000)
    options = parser.parse_args()
    with trained_database(options.database, make, options.items, options.ratings) as url:
        measure(url, options.items)


if __name__ == "__main__":
    main()
