"""What the benchmarks share: their command line, and running and watching the installed command."""

import argparse
import gzip
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
import venv
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import httpx

FORETASTE = str(Path(sys.executable).with_name("foretaste"))
ADMIN_KEY, API_KEY = uuid.uuid4().hex, uuid.uuid4().hex
_PEERS = ("lenskit==2025.8.1", "implicit==0.7.3", "scikit-surprise==1.1.5", "numpy==2.4.6", "pandas==2.3.3")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # a child's peak starts from its parent's, so keep the parent small

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU time, {self.megabytes:.0f} MB"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    """Its help keeps the lines of the script's docstring."""
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def open_text(path: Path) -> IO[str]:
    """A CSV file, which may be gzipped."""
    if path.suffix == ".gz":
        return gzip.open(path, "rt", encoding="utf-8", newline="")
    return path.open(encoding="utf-8", newline="")


@contextmanager
def trained_database(kept: Path | None, fill: Callable[..., None], *arguments: object) -> Iterator[str]:
    """The URL of an SQLite file, temporary unless `kept`. If it is missing, it is filled and trained."""
    with tempfile.TemporaryDirectory() as folder:
        path = kept or Path(folder, "benchmark.db")
        url = f"sqlite:///{path}"
        if not path.exists():
            with ProcessPoolExecutor(1) as apart:  # so that its memory is not counted as training's
                apart.submit(fill, url, *arguments).result()
            print(f"Training: {run(environment_for(url), 'train')}")
        yield url


def environment_for(database_url: str, **settings: str) -> dict[str, str]:
    named = {"database_url": database_url, "admin_key": ADMIN_KEY, "api_key": API_KEY}
    named |= {"retrain_every": "off", **settings}  # a scheduled training would spoil the timings
    return os.environ | {f"FORETASTE_{name.upper()}": value for name, value in named.items()}


def run(environment: Mapping[str, str], *arguments: str | Path, prefix: Sequence[str] = ()) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen([*prefix, FORETASTE, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"foretaste {arguments[0]} failed")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """This process, and those that it starts meanwhile."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def serving(environment: Mapping[str, str], *flags: str) -> Iterator[httpx.Client]:
    """A ready server on loopback, and a client that holds the admin key."""
    port, headers = free_port(), {"Authorization": f"Bearer {ADMIN_KEY}"}
    command = [FORETASTE, "serve", "--host", "127.0.0.1", "--port", str(port), *flags]
    with (
        subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False
        ) as api,
    ):
        try:
            while not _is_ready(api):
                if server.poll() is not None:
                    sys.exit("foretaste serve failed")
                time.sleep(0.05)
            yield api
        finally:
            server.terminate()


def await_version(api: httpx.Client, version: int) -> None:
    while api.post("/v1/questions", json={}).raise_for_status().json()["model_version"] != version:
        time.sleep(0.2)


def server_memory() -> str:
    """Of this process's only child."""
    (child,) = " ".join(path.read_text() for path in Path("/proc/self/task").glob("*/children")).split()
    status = dict(line.split(":", 1) for line in Path(f"/proc/{child}/status").read_text().splitlines())
    now, peak = (int(status[name].split()[0]) / 1024 for name in ("VmRSS", "VmHWM"))
    return f"{now:.0f} MB, at most {peak:.0f} MB"


def peers_python(folder: Path, without: tuple[str, ...] = ()) -> Path:
    """An environment of its own for the libraries that we compare with, made on first use."""
    python = folder / "bin" / "python"
    if not (folder / "bin" / "pip").exists():
        venv.create(folder, with_pip=True, symlinks=True)
    wanted = [pin for pin in _PEERS if not pin.startswith(without)]
    subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True, stdout=sys.stderr)
    return python


def _is_ready(api: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return api.get("/readyz").is_success
    return False
