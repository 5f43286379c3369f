"""Time `foretaste import ratings` on invented ratings, while a server answers and takes writes.

.venv/bin/python benchmarks/importing.py [--ratings 1000000] [--postgres URL]

On PostgreSQL it works in a schema of its own, and drops it afterwards.
Times include start-up, which is seconds longer where Python may not keep compiled bytecode.
"""

import argparse
import os
import socket
import statistics
import subprocess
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

from app.database import Database

FORETASTE = str(Path(sys.executable).with_name("foretaste"))
KEY = uuid.uuid4().hex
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
def serving(environment: dict[str, str]) -> Iterator[httpx.Client]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [FORETASTE, "serve", "--host", "127.0.0.1", "--port", str(port), "--no-worker"]
    headers = {"Authorization": f"Bearer {KEY}"}
    with (
        subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False
        ) as api,
    ):
        try:
            while not is_ready(api):
                if server.poll() is not None:
                    sys.exit("foretaste serve failed")
                time.sleep(PAUSE_SECONDS)
            yield api
        finally:
            server.terminate()


def is_ready(api: httpx.Client) -> bool:
    try:
        return api.get("/readyz").is_success
    except httpx.TransportError:
        return False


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


def run(label: str, environment: dict[str, str], *arguments: str | Path) -> None:
    began = time.perf_counter()
    process = subprocess.Popen([FORETASTE, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"foretaste {arguments[0]} failed")
    seconds, busy = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    print(f"  {label}: {seconds:.1f} s, {busy:.1f} s of its own CPU time, {usage.ru_maxrss / 1024:.0f} MB")


def measure(url: str, file: Path, count: int) -> None:
    settings = {"DATABASE_URL": url, "ADMIN_KEY": KEY, "API_KEY": uuid.uuid4().hex}
    environment = os.environ | {f"FORETASTE_{name}": value for name, value in settings.items()}
    users = np.random.default_rng(1)
    with serving(environment) as api:
        api.put("/v1/admin/scale", json={"min": 0.5, "max": 5, "step": 0.5}).raise_for_status()

        def write() -> httpx.Response:
            # Among the file's own users, so that the import meets stored ratings as it goes.
            user = str(users.integers(1 + count // RATINGS_PER_USER))
            return api.post("/v1/ratings", json={"ratings": [{"user": user, "item": "live", "rating": 4}]})

        for label in ("import", "the same again"):
            with calling("writes", write), calling("reads", lambda: api.get("/v1/users/1")):
                run(label, environment, "import", "ratings", file)
    with closing(Database(url)) as database, database.read() as connection:
        stored = connection.scalar(sa.text("SELECT count(*) FROM ratings WHERE item_id <> 'live'"))
    if stored != count:
        sys.exit(f"{stored:,} ratings are stored, not {count:,}")
    for name in ("export.csv", "export.parquet"):
        run(name, environment, "export", "ratings", file.with_name(name))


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
