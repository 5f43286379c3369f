"""What large groups, baskets and histories cost: python benchmarks/products.py

An invented shop gets one group, one basket and one customer of each size. Requests are made in this process.
"""

import random
import tempfile
import time
from contextlib import closing

from fastapi.testclient import TestClient
from harness import API_KEY
from timing import median_seconds

from app.catalog.schemas import ItemWrite
from app.catalog.service import write_items
from app.core.database import Database
from app.core.settings import Settings
from app.events.service import EventRow, write_events
from app.main import create_app
from app.training.service import train_and_store
from models.compute.arrays import no_progress
from models.data.options import TrainingOptions
from models.data.profile import DAY, HOUR

_ITEMS, _CUSTOMERS, _START = 6_000, 2_000, 1_600_000_000_000_000
_SIZES = (10, 5, 100), (1_000, 500, 10_000), (10_000, 5_000, 100_000)  # members, lines and purchases
_REQUESTS = {
    "A stranger's list": ("recommendations", {}),
    "Complements of a member": ("similar-items", {"item": "size0", "relation": "complements"}),
    "A list after the basket": ("recommendations", {"user": "wholesaler", "exclude_events": []}),
    "The customer's `buy-again`": ("buy-again", {"user": "regular"}),
}


def fill(database: Database, members: int, lines: int, purchases: int) -> None:
    draw = random.Random(0)

    def item() -> str:
        return (
            f"size{draw.randrange(members)}"
            if draw.random() < 0.05
            else f"i{int(_ITEMS * draw.random() ** 3)}"
        )

    rows = [
        EventRow(f"u{user}", item(), "purchase", _START + (user % 30 + 30 * trip) * DAY)
        for user in range(_CUSTOMERS)
        for trip in range(6)
        for _ in range(5)
    ]
    rows += [EventRow("wholesaler", f"i{n}", "purchase", _START + n, order="1") for n in range(lines)]
    rows += [
        EventRow("regular", item(), "purchase", _START + n // 20 * HOUR + n % 20) for n in range(purchases)
    ]
    with database.write() as connection:
        write_items(connection, [ItemWrite(item=f"size{n}", group="shirt") for n in range(members)])
        write_events(connection, rows)


def measure(members: int, lines: int, purchases: int) -> list[str]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(url := f"sqlite:///{folder}/f.db")) as database,
    ):
        database.migrate()
        fill(database, members, lines, purchases)
        started = time.perf_counter()
        train_and_store(database, TrainingOptions(), no_progress)
        cells = [f"{time.perf_counter() - started:.1f} s"]
        app = create_app(Settings(database_url=url, api_key=API_KEY))
        with TestClient(app, headers={"Authorization": f"Bearer {API_KEY}"}) as client:

            def ask(request: tuple[str, object]) -> None:
                client.post(f"/v1/{request[0]}", json=request[1]).raise_for_status()

            seconds = (median_seconds(ask, [each] * 9) for each in _REQUESTS.values())
            return [*cells, *(f"{1_000 * each:.1f} ms" for each in seconds)]


if __name__ == "__main__":
    print("| Members, lines, purchases | Training |", " | ".join(_REQUESTS), "|")
    for sizes in _SIZES:
        print(
            "|", "; ".join(f"{each:,}" for each in sizes), "|", " | ".join(measure(*sizes)), "|", flush=True
        )
