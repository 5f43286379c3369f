"""Time trending and the console's events by day, on invented events of which one bot has half.

.venv/bin/python benchmarks/trending.py [--events 2000000] [--database-url URL_OF_AN_EMPTY_DATABASE]
"""

import asyncio
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np
from harness import parser_for

from app.admin.event_days import read_event_days
from app.core.database import Database
from app.core.state import note_changed_history
from app.core.values import now
from app.events import window
from app.events.service import EventRow, write_events
from app.serving.live import Live
from app.trending.schemas import TrendingRequest
from app.trending.service import Trending
from models.data.profile import DAY
from models.version.warm_up import warm_up

_ITEMS = 50_000
_CHUNK = 50_000
_REQUESTS = {
    "Trending": TrendingRequest(),
    "A month": TrendingRequest(hours=30 * 24),
    "Bestsellers": TrendingRequest(hours=30 * 24, types=["purchase"]),
}


def store(database: Database, users: list[str], times: list[int]) -> None:
    rng = np.random.default_rng(len(users))
    items = (_ITEMS ** rng.random(len(users))).astype(int).tolist()
    types = rng.choice(["view", "cart", "purchase"], len(users), p=[0.9, 0.07, 0.03]).tolist()
    rows = list(map(EventRow, users, map(str, items), types, times))
    for start in range(0, len(rows), _CHUNK):
        with database.write() as connection:
            write_events(connection, rows[start : start + _CHUNK])


def timed(name: str, work: Callable[[], object], times: int = 1) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(times):
        work()
    wall, cpu = (time.perf_counter() - wall) / times, (time.process_time() - cpu) / times
    print(f"{name:<44}{wall * 1000:>10.2f}{cpu * 1000:>10.2f}")


def measure(database: Database, size: int) -> None:
    half, end = size // 2, now() - DAY
    times = np.linspace(end - 30 * DAY, end, half).astype(np.int64).tolist()
    store(database, [f"u{n // 10}" for n in range(half)], times)
    store(database, ["bot"] * half, list(range(end, end + half)))
    live, trending = Live(database), Trending(window.Windows(database), is_patient=True)
    live.refresh()
    warm_up(live.snapshot.model)
    window.FRESH_SECONDS, window._SHORT_WAIT_SECONDS, window._REST_PER_FILL = 0, 60, 0

    def ask(body: TrendingRequest) -> None:
        reply = trending.answer(live.snapshot, asyncio.run(trending.recent(live.snapshot, body)), body)
        assert len(reply["items"]) == body.n

    print(f"{'':<44}{'ms':>10}{'CPU ms':>10}")
    for title, body in _REQUESTS.items():
        timed(f"{title}: a server's first request", partial(ask, body))
        counted = asyncio.run(trending.recent(live.snapshot, body))
        timed(f"{title}: a list from memory", partial(trending.answer, live.snapshot, counted, body), 100)
        store(database, [f"{title}{n}" for n in range(1_000)], [now()] * 1_000)
        timed(f"{title}: following 1,000 new events", partial(ask, body))
        with database.write() as connection:
            note_changed_history(connection)
        timed(f"{title}: after an erasure or a merge", partial(ask, body))
    for name in ("first request", "later requests"):
        timed(f"Events by day: {name}", lambda: read_event_days(database, 31, None))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--events", type=int, default=2_000_000)
    parser.add_argument("--database-url", help="by default, SQLite in a temporary folder")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(options.database_url or f"sqlite:///{folder}/events.db")) as database,
    ):
        database.migrate()
        measure(database, options.events)


if __name__ == "__main__":
    main()
