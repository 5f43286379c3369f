"""A Dask cluster on this machine: on loopback, or with each process in a network namespace of its own."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from harness import free_port

_DASK = str(Path(sys.executable).with_name("dask"))
_WAIT = "import distributed, sys; distributed.Client(sys.argv[1]).wait_for_workers(int(sys.argv[2]), 120)"


@dataclass(frozen=True)
class Hosts:
    scheduler: str
    prefixes: list[list[str]]  # that run a command on the host of the training, the scheduler and each worker
    nannies: list[subprocess.Popen[bytes]]

    @property
    def prefix(self) -> list[str]:
        return self.prefixes[0]

    def worker_processes(self) -> list[psutil.Process]:
        children = (child for nanny in self.nannies for child in psutil.Process(nanny.pid).children())
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    def usage(self) -> str:
        workers = self.worker_processes()
        peak = max(
            int(Path(f"/proc/{each.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            for each in workers
        )
        busy = sum(sum(each.cpu_times()[:2]) for each in workers)
        said = f"the workers {busy:.0f} s of CPU time, at most {peak / 1024:.0f} MB"
        if not self.prefix:
            return said
        training, scheduler, *others = map(_traffic, self.prefixes)
        return f"{said}; GB: training {training:.2f}, scheduler {scheduler:.3f}, a worker {max(others):.2f}"


@contextmanager
def cluster(workers: int, link: str | None) -> Iterator[Hosts]:
    cores, port = sorted(os.sched_getaffinity(0)), free_port()
    with ExitStack() as stack:
        hosts = (
            stack.enter_context(_network(workers + 2, link)) if link else [([], "127.0.0.1")] * (workers + 2)
        )

        def start(host: int, *command: str) -> subprocess.Popen[bytes]:
            prefix, address = hosts[host]
            whole = [
                *prefix,
                *command,
                "--host",
                address,
                "--no-dashboard",
                "--dashboard-address",
                f"{address}:0",
            ]
            process = stack.enter_context(subprocess.Popen(whole, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        scheduler = f"tcp://{hosts[1][1]}:{port}"
        start(1, _DASK, "scheduler", "--port", str(port))
        flags = "--nworkers=1", "--nthreads=1", "--memory-limit=0"
        nannies = [
            start(2 + n, "taskset", "-c", str(cores[n % len(cores)]), _DASK, "worker", scheduler, *flags)
            for n in range(workers)
        ]
        subprocess.run([*hosts[0][0], sys.executable, "-c", _WAIT, scheduler, str(workers)], check=True)
        yield Hosts(scheduler, [prefix for prefix, _ in hosts], nannies)


@contextmanager
def _network(count: int, rate: str) -> Iterator[list[tuple[list[str], str]]]:
    """Hosts on one switch, which is in a namespace too. Each link is limited in both directions."""
    limit = f"tbf rate {rate} burst 512kb latency 100ms"
    switch, *names = (f"foretaste-{os.getpid()}-{n}" for n in range(count + 1))
    with ExitStack() as stack:
        for name in (switch, *names):
            _ip(f"netns add {name}")
            stack.callback(_ip, f"netns delete {name}")
        _ip(f"-n {switch} link add switch up type bridge")
        for n, name in enumerate(names, 1):
            _ip(f"-n {switch} link add port{n} type veth peer name eth0 netns {name}")
            _ip(f"-n {switch} link set port{n} master switch up")
            for command in (f"address add 10.77.0.{n}/24 dev eth0", "link set eth0 up", "link set lo up"):
                _ip(f"-n {name} {command}")
            for space, device in ((switch, f"port{n}"), (name, "eth0")):
                _ip(f"netns exec {space} tc qdisc add dev {device} root {limit}")
        yield [(["ip", "netns", "exec", name], f"10.77.0.{n}") for n, name in enumerate(names, 1)]


def _ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)


def _traffic(prefix: list[str]) -> float:
    """Sent and received."""
    files = [f"/sys/class/net/eth0/statistics/{way}_bytes" for way in ("rx", "tx")]
    return sum(map(int, subprocess.check_output([*prefix, "cat", *files]).split())) / 1e9
