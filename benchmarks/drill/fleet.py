"""The servers and workers, as real processes, and what an admin does with them."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psutil
from harness import ADMIN_KEY, FORETASTE, environment_for, free_port

from drill.databases import Postgres, Sqlite
from drill.waiting import Failed, wait_for


class Command:
    def __init__(self, url: str, log: Path, *arguments: str) -> None:
        self.log, self._arguments = log, arguments
        self._environment = environment_for(url, log_requests="true") | {"TMPDIR": str(log.parent)}
        self._groups: list[int] = []
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [FORETASTE, *self._arguments],
                env=self._environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._groups.append(self.process.pid)

    def kill(self, *, children: bool = True) -> None:
        self.process.kill()
        while children and self._groups:
            with suppress(ProcessLookupError):
                os.killpg(self._groups.pop(), signal.SIGKILL)
        self.process.wait()

    def events(self, text: str) -> list[dict[str, Any]]:
        lines = self.log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if text in line and line.startswith("{")]

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise Failed(f"{self.log.stem} ended by itself: {self.log.read_text()[-1000:]}")


class Server(Command):
    def __init__(self, url: str, log: Path, *flags: str) -> None:
        self.port, self.kills, self.is_up = free_port(), 0, False
        self.api = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}",
            headers={"Authorization": f"Bearer {ADMIN_KEY}", "Connection": "close"},
            timeout=60,
            trust_env=False,
        )
        super().__init__(url, log, "serve", "--host", "127.0.0.1", "--port", str(self.port), *flags)

    def kill(self, *, children: bool = True) -> None:
        self.is_up = False
        self.kills += 1
        super().kill(children=children)

    def wait_until_ready(self) -> None:
        def is_ready() -> bool:
            self.check_running()
            with suppress(httpx.TransportError):
                return self.api.get("/readyz").is_success
            return False

        wait_for(f"{self.log.stem} to be ready", is_ready)
        self.is_up = True

    def version(self) -> int | None:
        version: int | None = (
            self.api.post("/v1/questions", json={}).raise_for_status().json()["model_version"]
        )
        return version

    def megabytes(self) -> float:
        return float(psutil.Process(self.process.pid).memory_info().rss / 2**20)


class Fleet:
    """Two replicas and two workers on PostgreSQL; on SQLite, one server with its own worker."""

    def __init__(self, store: Postgres | Sqlite, folder: Path) -> None:
        self.store, self.folder = store, folder
        self.servers: list[Server] = []
        self.workers: list[Command] = []
        self._commands: list[Command] = []

    def start_at_once(self) -> None:
        """On an empty database, so that all of them want to create its tables."""
        url, folder = self.store.url, self.folder
        if isinstance(self.store, Postgres):
            self.servers += [Server(url, folder / f"server-{n}.log", "--no-worker") for n in (1, 2)]
            self.workers += [Command(url, folder / f"worker-{n}.log", "worker") for n in (1, 2)]
        else:
            self.servers.append(Server(url, folder / "server.log"))
            for rival in [self.run("migrate") for _ in range(3)]:
                if rival.process.wait(120):
                    raise Failed(f"A first start failed: {rival.log.read_text()}")
        for server in self.servers:
            server.wait_until_ready()
        expected = len(self.workers) or 1
        wait_for("the workers", lambda: self.admin("GET", "overview")["workers"] == expected)

    def wait_for_workers(self) -> None:
        """One that is still starting would end at the next outage, as it should."""

        def is_up(worker: Command) -> bool:
            worker.check_running()
            return any(event["process"] == worker.process.pid for event in worker.events("Waiting for jobs"))

        wait_for("the workers to start", lambda: all(map(is_up, self.workers)))

    def settled_megabytes(self) -> list[float]:
        """Each server's least over eight seconds, since it takes up to five to hand back an old model."""
        samples = []
        for _ in range(80):
            samples.append([server.megabytes() for server in self.servers])
            time.sleep(0.1)
        return [min(each) for each in zip(*samples, strict=True)]

    def run(self, *arguments: str) -> Command:
        log = self.folder / f"{arguments[0]}-{len(self._commands)}.log"
        self._commands.append(Command(self.store.url, log, *arguments))
        return self._commands[-1]

    def close(self) -> None:
        for each in (*self.servers, *self.workers, *self._commands):
            each.kill()

    def call(self, method: str, path: str, **request: Any) -> httpx.Response:
        """Sent again while the answer is 503, as the API asks."""

        def answered() -> httpx.Response | None:
            reply = self.servers[-1].api.request(method, path, **request)
            return None if reply.status_code == 503 else reply

        return wait_for(f"{method} {path}", answered)

    def admin(self, method: str, path: str, **request: Any) -> Any:
        return self.call(method, f"/v1/admin/{path}", **request).raise_for_status().json()

    def finished(self, job: str) -> dict[str, Any]:
        def ended() -> dict[str, Any] | None:
            for each in (*self.servers, *self.workers):
                each.check_running()
            found: dict[str, Any] = self.admin("GET", f"jobs/{job}")
            return found if found["finished_at"] else None

        return wait_for(f"job {job} to end", ended)

    def activate(self, version: int) -> None:
        self.admin("POST", f"models/{version}/activate")
        wait_for(f"version {version}", lambda: all(each.version() == version for each in self.servers))

    def worker_of(self, job: str) -> int:
        """The id of the process that has started the job."""

        def started() -> list[dict[str, Any]]:
            return [event for each in self.workers or self.servers for event in each.events(f"Job {job} (")]

        return int(wait_for(f"job {job} to start", started, pause=0.02)[0]["process"])

    def kill_worker(self, process_id: int) -> None:
        """`serve` starts its own worker again. For the others, this stands in for a supervisor."""
        os.kill(process_id, signal.SIGKILL)
        for worker in self.workers:
            if worker.process.pid == process_id:
                worker.kill()
                worker.start()
