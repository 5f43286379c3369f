"""Time `foretaste import` on invented ratings or events, while a server answers and takes writes.

.venv/bin/python benchmarks/importing.py [--ratings 1000000 | --events 1000000 [--log KIND]] [--postgres URL]

On PostgreSQL it works in a schema of its own, and drops it afterwards.
Times include start-up, which is seconds longer where Python may not keep compiled bytecode.
"""

import statistics
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import numpy as np
import sqlalchemy as sa
from harness import environment_for, parser_for, run, serving

from app.core.database import Database

ITEMS = 50_000
RATINGS_PER_USER = 100
EVENTS_PER_VISIT = 5
EVENTS_PER_USER = 20
LOGS = {
    "visits": "in order of time, a few events to a visit",
    "shuffled": "users and times at random",
    "untimed": "users at random, with no times",
}
PAUSE_SECONDS = 0.1


def write_file(path: Path, count: int) -> None:
    """Distinct pairs in shuffled order, made in parts: a child's peak memory starts from its parent's."""
    rng = np.random.default_rng(0)
    users = -(-count // RATINGS_PER_USER)
    with path.open("w") as file:
        file.write("user,item,rating,timestamp\n")
        for turn, start in enumerate(range(0, count, users)):
            size = min(users, count - start)
            band = ITEMS // RATINGS_PER_USER
            columns = (
                rng.permutation(users)[:size],
                turn * band + rng.integers(band, size=size),
                rng.integers(1, 11, size) / 2,
                rng.integers(1_000_000_000, 1_700_000_000, size),
            )
            rows = zip(*(column.tolist() for column in columns), strict=True)
            file.writelines(f"{user},{item},{rating},{seconds}\n" for user, item, rating, seconds in rows)


def write_log(path: Path, count: int, log: str) -> None:
    """Distinct events, made in parts."""
    rng, part = np.random.default_rng(0), 100_000
    seconds = 1_600_000_000 + 30 * (np.arange(count) if log == "visits" else rng.permutation(count))
    run_length = EVENTS_PER_VISIT if log == "visits" else 1
    with path.open("w") as file:
        file.write("user,item,type,timestamp\n")
        for start in range(0, count, part):
            size = min(part, count - start)
            columns = (
                rng.integers(1 + count // EVENTS_PER_USER, size=size).repeat(run_length)[:size],
                (ITEMS * rng.random(size) ** 3).astype(int),
                rng.choice(["view", "cart", "purchase"], size, p=[0.9, 0.07, 0.03]),
                np.full(size, "") if log == "untimed" else seconds[start : start + size],
            )
            rows = zip(*(column.tolist() for column in columns), strict=True)
            file.writelines(f"{user},{item},{name},{time}\n" for user, item, name, time in rows)


@contextmanager
def scratch_schema(url: str) -> Iterator[str]:
    schema = f"benchmark_{uuid.uuid4().hex}"
    with closing(Database(url)) as server:
        with server.write() as connection:
            connection.execute(sa.schema.CreateSchema(schema))
        try:
            inside = sa.make_url(url).update_query_dict({"options": f"-csearch_path={schema}"})
            yield inside.render_as_string(hide_password=False)
        finally:
            with server.write() as connection:
                connection.execute(sa.schema.DropSchema(schema, cascade=True))


@contextmanager
def calling(name: str, call: Callable[[], httpx.Response]) -> Iterator[None]:
    """Repeat a request meanwhile, then print how it fared."""
    done = threading.Event()
    waits: list[float] = []
    successes: list[bool] = []

    def repeat() -> None:
        while not done.wait(PAUSE_SECONDS):
            began = time.perf_counter()
            try:
                successes.append(call().is_success)
            except httpx.TransportError:
                successes.append(False)
            waits.append(1000 * (time.perf_counter() - began))

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    print(
        f"    {len(waits)} {name}, {successes.count(False)} failed: "
        f"median {statistics.median(waits):.0f} ms, longest {max(waits):.0f} ms"
    )


def measure(url: str, kind: str, file: Path, count: int) -> None:
    environment, users = environment_for(url), np.random.default_rng(1)
    with serving(environment, "--no-worker") as api:
        api.put("/v1/admin/scale", json={"min": 0.5, "max": 5, "step": 0.5}).raise_for_status()

        def write() -> httpx.Response:
            # Among the file's own users, so that the import meets stored rows as it goes.
            user = str(users.integers(1 + count // RATINGS_PER_USER))
            fields = {"rating": 4} if kind == "ratings" else {"type": "view"}
            return api.post(f"/v1/{kind}", json={kind: [{"user": user, "item": "live", **fields}]})

        for label in ("import", "the same again"):
            with calling("writes", write), calling("reads", lambda: api.get("/v1/users/1")):
                print(f"  {label}: {run(environment, 'import', kind, file)}")
    with closing(Database(url)) as database, database.read() as connection:
        stored = connection.scalar(sa.text(f"SELECT count(*) FROM {kind} WHERE item_id <> 'live'"))
    if stored != count:
        sys.exit(f"{stored:,} {kind} are stored, not {count:,}")
    for name in ("export.csv", "export.parquet"):
        print(f"  {name}: {run(environment, 'export', kind, file.with_name(name))}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--ratings", type=int, default=1_000_000)
    parser.add_argument("--events", type=int, help="import this many events instead")
    parser.add_argument("--log", choices=LOGS, default="visits", help=str(LOGS))
    parser.add_argument("--postgres", metavar="URL", help="measure on this server instead of on SQLite")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        kind, count = ("events", arguments.events) if arguments.events else ("ratings", arguments.ratings)
        file = Path(folder, f"{kind}.csv")
        if arguments.events:
            write_log(file, count, arguments.log)
        else:
            write_file(file, count)
        print(f"{count:,} {kind} on {'PostgreSQL' if arguments.postgres else 'SQLite'}")
        if arguments.postgres:
            with scratch_schema(arguments.postgres) as url:
                measure(url, kind, file, count)
        else:
            measure(f"sqlite:///{folder}/benchmark.db", kind, file, count)


if __name__ == "__main__":
    main()
