"""Time `foretaste import ratings` on invented ratings, while a server answers and takes writes.

.venv/bin/python benchmarks/importing.py [--ratings 1000000] [--postgres URL]

On PostgreSQL it works in a schema of its own, and drops it afterwards.
Times include start-up, which is seconds longer where Python may not keep compiled bytecode.
"""

import argparse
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
from harness import environment_for, run, serving

from app.core.database import Database

ITEMS = 50_000
RATINGS_PER_USER = 100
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


def measure(url: str, file: Path, count: int) -> None:
    environment, users = environment_for(url), np.random.default_rng(1)
    with serving(environment, "--no-worker") as api:
        api.put("/v1/admin/scale", json={"min": 0.5, "max": 5, "step": 0.5}).raise_for_status()

        def write() -> httpx.Response:
            # Among the file's own users, so that the import meets stored ratings as it goes.
            user = str(users.integers(1 + count // RATINGS_PER_USER))
            return api.post("/v1/ratings", json={"ratings": [{"user": user, "item": "live", "rating": 4}]})

        for label in ("import", "the same again"):
            with calling("writes", write), calling("reads", lambda: api.get("/v1/users/1")):
                print(f"  {label}: {run(environment, 'import', 'ratings', file)}")
    with closing(Database(url)) as database, database.read() as connection:
        stored = connection.scalar(sa.text("SELECT count(*) FROM ratings WHERE item_id <> 'live'"))
    if stored != count:
        sys.exit(f"{stored:,} ratings are stored, not {count:,}")
    for name in ("export.csv", "export.parquet"):
        print(f"  {name}: {run(environment, 'export', 'ratings', file.with_name(name))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=1_000_000)
    parser.add_argument("--postgres", metavar="URL", help="measure on this server instead of on SQLite")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "ratings.csv")
        write_file(file, arguments.ratings)
        print(f"{arguments.ratings:,} ratings on {'PostgreSQL' if arguments.postgres else 'SQLite'}")
        if arguments.postgres:
            with scratch_schema(arguments.postgres) as url:
                measure(url, file, arguments.ratings)
        else:
            measure(f"sqlite:///{folder}/benchmark.db", file, arguments.ratings)


if __name__ == "__main__":
    main()
