"""A real PgBouncer in transaction mode, on loopback, and whole databases to put behind it."""

import os
import shutil
import socket
import uuid
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest
import sqlalchemy as sa

from tests.app.support import POSTGRES_URL, free_port, running, wait_until

# Round robin gives each transaction another server connection, as a busy pooler does.
SETTINGS = """
[databases]
* = host={host} port={port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen_port}
unix_socket_dir =
auth_type = trust
auth_file = {users}
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""


def administer(statement):
    url = sa.make_url(POSTGRES_URL).set(drivername="postgresql").render_as_string(hide_password=False)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def new_database(encoding="UTF8", **defaults):
    name = f"test_{uuid.uuid4().hex}"
    administer(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    try:
        for setting, value in defaults.items():
            administer(f"ALTER DATABASE {name} SET {setting} = '{value}'")
        yield sa.make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def pooled(database_url):
    """Gives the URL of the same database behind the pooler."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("pgbouncer is not installed")
    target, port = sa.make_url(database_url), free_port()

    with TemporaryDirectory() as name:
        folder = Path(name)
        users, settings = folder / "users.txt", folder / "pgbouncer.ini"
        users.write_text(f'"{target.username}" "{target.password or ""}"\n')
        settings.write_text(
            SETTINGS.format(host=target.host, port=target.port or 5432, listen_port=port, users=users)
        )
        as_user = []
        if os.geteuid() == 0:  # it refuses to run as root
            as_user = ["--user", "nobody"]
            for path in (folder, users, settings):
                shutil.chown(path, "nobody")

        with running(program, *as_user, settings) as process:

            def is_listening():
                assert process.poll() is None, "pgbouncer exited"
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            wait_until(is_listening)
            here = target.set(host="127.0.0.1", port=port).update_query_dict({"sslmode": "disable"})
            yield here.render_as_string(hide_password=False)
