"""Invented data, and ways to run the real command and a real server."""

import csv
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import sqlalchemy as sa

from app.catalog.tables import items
from app.core.state import lock_state, update_state
from app.ratings.tables import ratings
from app.training.dataset import assemble, read_range
from app.training.interactions import ReadPlan
from app.training.loading import EVERYONE
from models.compute.shards import LocalShards

ADMIN_KEY = "admin-key-for-tests-0123456789abcdef"
API_KEY = "api-key-for-tests-0123456789abcdefgh"
KEYS = {"FORETASTE_ADMIN_KEY": ADMIN_KEY, "FORETASTE_API_KEY": API_KEY}
POSTGRES_URL = os.environ.get("FORETASTE_TEST_POSTGRES_URL")
COMMAND = str(Path(sys.executable).with_name("foretaste"))

USERS = [f"u{number}" for number in range(80)]
ITEMS = [f"i{number}" for number in range(20)]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def invented_ratings():
    """(user, item, rating) on 1 to 5. Even users like the even items, and odd users the odd ones."""
    rng = np.random.default_rng(0)
    return [
        (user, ITEMS[i], float(rng.integers(4, 6) if i % 2 == u % 2 else rng.integers(1, 3)))
        for u, user in enumerate(USERS)
        for i in sorted(rng.choice(len(ITEMS), size=12, replace=False))
    ]


def store_ratings(database, rows, scale=(1, 5, 1)):
    """Fill an empty database with (user, item, rating) rows, their items and the scale."""
    with database.write() as connection:
        state = lock_state(connection)
        revision = state.catalog_revision + 1
        connection.execute(ratings.insert(), [{"user_id": u, "item_id": i, "rating": r} for u, i, r in rows])
        untitled = [{"id": item} for item in sorted({row[1] for row in rows})]
        connection.execute(items.insert().values(revision=revision), untitled)
        update_state(
            connection,
            **dict(zip(("scale_min", "scale_max", "scale_step"), scale, strict=True)),
            catalog_revision=revision,
            ratings_revision=state.ratings_revision + 1,
        )


def write_csv(path, rows, header=("user", "item", "rating")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def wait_until(condition, seconds=90):
    """The first true value of `condition()`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(database_url, env=None):
    """This process's environment with no settings but the given ones, and with the schedule off."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FORETASTE_")}
    inherited["FORETASTE_RETRAIN_EVERY"] = "off"
    return inherited | ({"FORETASTE_DATABASE_URL": database_url} if database_url else {}) | (env or {})


def run_foretaste(*args, database_url=None, env=None, cwd=None):
    """Run the command to its end, and return the `CompletedProcess` with its output as text."""
    return subprocess.run(
        [COMMAND, *map(str, args)],
        env=environment(database_url, env),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=180,
    )


@contextmanager
def running(*command, database_url=None, env=None, cwd=None):
    """A process that is stopped on leaving. Its output is printed, so a failing test shows it."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            list(map(str, command)), env=environment(database_url, env), cwd=cwd, stdout=output, stderr=output
        )
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
                output.seek(0)
                print(output.read())


@contextmanager
def running_server(*args, database_url, env=KEYS):
    """`foretaste serve` on a free loopback port. Gives an HTTP client with the admin key, once ready."""
    port = free_port()
    with (
        running(COMMAND, "serve", "--port", port, *args, database_url=database_url, env=env) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=bearer(ADMIN_KEY), timeout=30, trust_env=False
        ) as client,
    ):

        def is_ready():
            assert process.poll() is None, "the server exited"
            try:
                return client.get("/readyz").status_code == 200
            except httpx.TransportError:
                return False

        wait_until(is_ready)
        yield client


def load_dataset(database):
    """All that training reads."""
    return assemble(
        database, LocalShards([read_range(database, 0, EVERYONE, wanted := ReadPlan.of(database))]), wanted
    )


def load_ratings(database):
    """All of them, as training reads them."""
    ratings = load_dataset(database).ratings
    return ratings.collect(np.ones(ratings.user_count, np.bool_))


@contextmanager
def own_schema(server):
    """The URL of a new, empty schema in the tests' PostgreSQL database."""
    schema = f"test_{uuid.uuid4().hex}"
    with server.write() as connection:
        connection.execute(sa.schema.CreateSchema(schema))
    url = sa.make_url(POSTGRES_URL).update_query_dict({"options": f"-csearch_path={schema}"})
    try:
        yield url.render_as_string(hide_password=False)
    finally:
        with server.write() as connection:
            connection.execute(sa.schema.DropSchema(schema, cascade=True))
