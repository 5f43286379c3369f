"""An experiment on a million users: how quickly its report opens, and how writes fare while it is summed.

    python benchmarks/reports.py [DATABASE_URL] [--users 1000000]

All their lists wait at the start, which is the worst case. Name a scratch database; the default is a
temporary SQLite file.
"""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import numpy as np
from harness import environment_for, parser_for, run, serving

from app.core.database import Database
from app.core.values import now
from app.events.service import EventRow, write_events
from app.events.tables import NEWEST_ARRIVAL
from app.placements.batches import Batch, Record, first_id_at
from app.placements.definitions import read_comparison, write_placement
from app.placements.schemas import Placement
from app.placements.tables import list_batches
from models.data.profile import DAY

_DAYS, _BATCH = 28, 500
_VARIANTS = [{"name": "holdout", "share": 0.1, "kind": "none"}, {"name": "personal", "share": 0.9}]
_PLACEMENT = Placement.model_validate({"goal": "purchase", "measure": "value", "variants": _VARIANTS})
_ITEMS = [f"i{number}" for number in range(10)]
_PATH = "/v1/admin/placements/home"
_LONGEST_SECONDS = 3_600


def fill(database: Database, count: int) -> None:
    """Each user has a list and two views. A third had bought before, and a tenth buys after it."""
    random, start = np.random.default_rng(0), now() - _DAYS * DAY
    with database.write() as connection:
        write_placement(connection, "home", _PLACEMENT)
        comparison = read_comparison(connection, "home", None).id
    for first in range(0, count, _BATCH):
        lists: list[Record] = []
        rows = []
        for number in range(first, min(first + _BATCH, count)):
            user, at = random.bytes(8).hex(), start + _DAYS * DAY * number // count
            chance, is_held_out = random.random(), random.random() < 0.1
            served = ("holdout", user, []) if is_held_out else ("personal", user, _ITEMS)
            lists.append((first_id_at(at) + random.bytes(10).hex(), comparison, *served))
            rows += [EventRow(user, "i1", "view", at + later) for later in (10**6, 10**7)]
            for share, later in ((1 / 3, -30 * DAY), (0.1 + 0.005 * (not is_held_out), 10**8)):
                value = round(random.lognormal(3.5, 1), 2)
                rows += [EventRow(user, "i2", "purchase", at + later, value)] * (chance < share)
        with database.write() as connection:
            write_events(connection, rows)
            content = Batch(lists, []).as_text()
            connection.execute(
                list_batches.insert().values(created_at=now(), content=content, arrival=NEWEST_ARRIVAL)
            )


def timed(call: Callable[[], httpx.Response], pause: float, is_over: Callable[[], bool]) -> str:
    times: list[float] = []
    while not (times and is_over()):
        times.append(1_000 * call().raise_for_status().elapsed.total_seconds())
        time.sleep(pause)
    return " | ".join(f"{each:,.0f} ms" for each in np.percentile(times, [50, 99, 100]))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("database_url", nargs="?")
    parser.add_argument("--users", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = arguments.database_url or f"sqlite:///{folder}/reports.db"
        # By default the server would close a connection just as the next report is asked for.
        environment = environment_for(url, keep_alive_seconds="60")
        with closing(Database(url)) as database:
            database.migrate()
            fill(database, arguments.users)
        with ThreadPoolExecutor(1) as pool, serving(environment) as api:
            event = {"user": "writer", "item": "i1", "type": "view"}
            began, latest = time.monotonic(), {"up_to_date": False}

            def report() -> httpx.Response:
                latest.update((reply := api.get(f"{_PATH}/report")).json())
                return reply

            def measure(name: str, is_over: Callable[[], bool], pause: float) -> None:
                writes = pool.submit(
                    timed, lambda: api.post("/v1/events", json={"events": [event]}), 0.02, is_over
                )
                print(f"| A report, {name} | {timed(report, pause, is_over)} |")
                print(f"| An event, {name} | {writes.result()} |", flush=True)

            print("| | Median | p99 | Slowest |\n|---|---|---|---|")
            measure(
                "while summing",
                lambda: latest["up_to_date"] or time.monotonic() > began + _LONGEST_SECONDS,
                5,
            )
            ended = time.monotonic()
            measure("afterwards", lambda: time.monotonic() > ended + 20, 0.5)
            verdict = report().json()["variants"][1]["verdict"]
            print(f"\nSumming took {ended - began:,.0f} s. {verdict['detail']}")
            estimate = api.post(f"{_PATH}/estimates", json={})
            print(f"{estimate.json()['detail']} ({1_000 * estimate.elapsed.total_seconds():.0f} ms)")
        print(
            "The export:",
            run(environment, "export", "experiment", f"{folder}/rows.csv", "--placement", "home"),
        )


if __name__ == "__main__":
    main()
