"""The drill's own databases, and a way into them that bypasses the service."""

import os
import shutil
import signal
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import sqlalchemy as sa
from harness import free_port

from drill.waiting import Failed, wait_for


class Store:
    def __init__(self, url: str) -> None:
        self.url = url
        self._engine = sa.create_engine(url, pool_pre_ping=True)

    def sql(self, statement: str, **values: object) -> list[tuple[Any, ...]]:
        with self._engine.begin() as connection:
            result = connection.execute(sa.text(statement), values)
            return [tuple(row) for row in result] if result.returns_rows else []

    def disconnect(self) -> None:
        self._engine.dispose()

    def close(self) -> None:
        self.disconnect()


class Sqlite(Store):
    def __init__(self, disk: Path) -> None:
        self._path = disk / "foretaste.db"
        super().__init__(f"sqlite:///{self._path}?timeout=60")

    @contextmanager
    def hanging(self) -> Iterator[None]:
        """Another program holds the write lock."""
        with closing(sqlite3.connect(self._path, timeout=60)) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            yield

    def empty_log(self) -> None:
        """So that the next write needs room. A log that has grown is reused, and never feels a full disk."""
        wait_for("the log to be emptied", lambda: self.sql("PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)])


class Postgres(Store):
    def __init__(self, disk: Path, log: Path) -> None:
        self._folder, self._log, self._port = disk / "cluster", log, free_port()
        super().__init__(f"postgresql+psycopg://postgres@127.0.0.1:{self._port}/postgres")
        self._folder.mkdir()
        if os.geteuid() == 0:
            shutil.chown(self._folder, "postgres")
        # With small segments, the write-ahead log soon needs room too.
        if self._spawn("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--wal-segsize=1").wait():
            raise Failed(f"initdb failed: {log.read_text()}")
        self._server = self._start()

    def stop(self, how: signal.Signals) -> None:
        """SIGINT is a fast shutdown. SIGQUIT writes nothing more, so the next start recovers from the log."""
        self._server.send_signal(how)
        self._server.wait(60)

    def ensure_running(self) -> None:
        def is_up() -> bool:
            if self._server.poll() is not None:
                self._server = self._start()
            return self._answers()

        wait_for("PostgreSQL", is_up)

    @contextmanager
    def hanging(self) -> Iterator[None]:
        """Every process is frozen, while the kernel keeps their sockets open."""
        server = psutil.Process(self._server.pid)
        server.suspend()
        children = server.children()
        try:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
            yield
        finally:
            for process in (*children, server):
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def close(self) -> None:
        super().close()
        self.stop(signal.SIGQUIT)

    def _start(self) -> subprocess.Popen[bytes]:
        return self._spawn("postgres", "-h", "127.0.0.1", "-p", str(self._port), "-k", "")

    def _answers(self) -> bool:
        with suppress(sa.exc.OperationalError):
            return bool(self.sql("SELECT 1"))
        return False

    def _spawn(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        debians = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        if not (found := debians[-1] if debians else shutil.which(program)):
            raise Failed(f"Install PostgreSQL: there is no {program}.")
        with self._log.open("ab") as log:
            return subprocess.Popen(
                [found, "-D", self._folder, *arguments],
                user="postgres" if os.geteuid() == 0 else None,  # it refuses to run as root
                cwd="/",
                stdout=log,
                stderr=log,
            )
