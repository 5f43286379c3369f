"""How long `foretaste check` takes on a large store, while all is well and once much is wrong.

    python benchmarks/checks.py [DATABASE_URL] [--events 10000000] [--items 1000000] [--plans]

Name a scratch database; the default is a temporary SQLite file. With --plans it also prints the slowest
statements and how the database runs them.
"""

import argparse
import json
import subprocess
import tempfile
import time
from contextlib import closing
from typing import Any

import numpy as np
import sqlalchemy as sa
from harness import FORETASTE, environment_for

from app.catalog.tables import items
from app.checks.service import run_checks
from app.core.database import Database
from app.core.state import update_state
from app.core.values import now
from app.events.appending import append
from app.events.service import EventRow, write_events
from app.events.types import add_types
from app.placements.batches import new_list_id
from app.placements.definitions import read_comparison, write_placement
from app.placements.schemas import Placement
from app.placements.tables import served_lists
from models.data.profile import DAY

_BATCH, _DAYS, _VISIT, _LISTS, _RUNS = 10_000, 90, 10, 20_000, 3
_HOME = {"where": {"stock": {"gt": 0}}, "boost": [{"where": {"brand": "Brand 7"}, "factor": 2}]}


def fill(database: Database, item_count: int, event_count: int) -> None:
    random, end = np.random.default_rng(0), now()
    for revision, first in enumerate(range(0, item_count, _BATCH), 1):
        with database.write() as connection:
            rows = [_item(number) for number in range(first, min(first + _BATCH, item_count))]
            connection.execute(items.insert().values(revision=revision), rows)
            update_state(connection, catalog_revision=revision)
    with database.write() as connection:
        add_types(connection, ["view", "purchase"])
    for first in range(0, event_count, _BATCH):
        chosen = (item_count * random.random(min(_BATCH, event_count - first)) ** 3).astype(int).tolist()
        events = [
            EventRow(
                f"u{number // _VISIT:09}",
                f"p{item}",
                "purchase" if number % (5 * _VISIT) == _VISIT - 1 else "view",
                end - _DAYS * DAY * (event_count - number) // event_count,
            )
            for number, item in enumerate(chosen, first)
        ]
        with database.write() as connection:
            append(connection, events)
    with database.write() as connection:
        write_placement(connection, "home", Placement.model_validate(_HOME))
        own = {"comparison": read_comparison(connection, "home", None).id, "variant": "default"}
        shown = [f"p{number}" for number in range(10)]
        lists = [{"id": new_list_id(), "item_ids": shown, **own} for _ in range(_LISTS)]
        connection.execute(served_lists.insert(), lists)
        write_events(connection, [EventRow("u", "p1", "click", recommendation=new_list_id())])
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE")  # as autovacuum would soon do


def _item(number: int) -> dict[str, object]:
    return {
        "id": f"p{number}",
        "title": f"Product {number}",
        "url": f"https://shop.example/products/{number}",
        "image_url": f"https://shop.example/images/{number}.jpg",
        "description": "A sentence about it. " * 10,
        "categories": [f"Category {number % 200}"],
        "attributes": {"sku": _sku(number), "stock": number % 9, "brand": f"Brand {number % 100}"},
    }


def _sku(number: int) -> str:
    return f"{number * 2_654_435_761 % 2**32:08X}"


def spoil(database: Database, item_count: int) -> None:
    """The dearest faults: events that name SKUs, and a rule whose word every item is searched for."""
    chosen = np.random.default_rng(1).integers(item_count, size=_LISTS).tolist()
    with database.write() as connection:
        write_events(
            connection, [EventRow(f"v{at // _VISIT}", _sku(item), "view") for at, item in enumerate(chosen)]
        )
        write_placement(connection, "sale", Placement.model_validate({"where": {"on_sael": True}}))


def measure(database: Database, url: str, name: str) -> None:
    """The command's time includes loading the libraries, which the route's does not."""
    commands, routes = [], []
    for _ in range(_RUNS):
        began = time.perf_counter()
        done = subprocess.run(
            [FORETASTE, "check", "--json"], env=environment_for(url), stdout=subprocess.PIPE
        )
        commands.append(time.perf_counter() - began)
        with database.read() as connection:
            run_checks(connection)
        routes.append(time.perf_counter() - began - commands[-1])
    faults = ", ".join(each["name"] for each in json.loads(done.stdout)["checks"] if each["status"] != "ok")
    print(f"| {name} | {np.median(commands):.2f} s | {np.median(routes):.2f} s | {faults} |", flush=True)


def print_plans(database: Database) -> None:
    statements: list[tuple[str, Any]] = []
    with database.read() as connection:
        sa.event.listen(connection, "before_cursor_execute", lambda *call: statements.append(call[2:4]))
        run_checks(connection)
    with database.read() as connection:
        explain, timed = "EXPLAIN QUERY PLAN" if connection.dialect.name == "sqlite" else "EXPLAIN", []
        for statement, parameters in statements:
            began = time.perf_counter()
            connection.exec_driver_sql(statement, parameters).all()
            timed.append((time.perf_counter() - began, statement, parameters))
        for seconds, statement, parameters in sorted(timed, key=lambda each: -each[0])[:15]:
            print(f"\n{1_000 * seconds:.0f} ms: {' '.join(statement.partition('FROM')[2].split())[:100]}")
            for row in connection.exec_driver_sql(f"{explain} {statement}", parameters):
                print(f"    {row[-1][:100]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database_url", nargs="?")
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--plans", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = arguments.database_url or f"sqlite:///{folder}/checks.db"
        with closing(Database(url)) as database:
            database.migrate()
            fill(database, arguments.items, arguments.events)
            print("| Store | Command | Checks alone | Not ok |\n|---|---|---|---|")
            measure(database, url, "Sound data, with no model or worker")
            spoil(database, arguments.items)
            measure(database, url, "Wrong ids and a misspelt rule")
            if arguments.plans:
                print_plans(database)


if __name__ == "__main__":
    main()
