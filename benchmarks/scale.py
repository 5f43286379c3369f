"""Time and memory of `foretaste train` on planted data in SQLite: in one process, and then on Dask.

.venv/bin/python benchmarks/scale.py [--millions 2,10] [--events] [--workers 2,8] [--kill] [--link 1gbit]

Each Dask worker is held to one core. `--kill` trains once more, and kills a worker half way. `--link` gives
every process a network namespace and a link of that rate, and counts the traffic; it needs Linux and root.
"""

import argparse
import multiprocessing
import os
import signal
import tempfile
from pathlib import Path
from threading import Timer

from dask_hosts import cluster
from harness import environment_for, parser_for, run


def make(url: str, item_count: int, total: int, of_events: bool) -> None:
    # Only here, since a child's peak memory starts from its parent's.
    from planted import World, fill, fill_with_events

    (fill_with_events if of_events else fill)(url, World(item_count), total)


def on_dask(url: str, workers: int, options: argparse.Namespace) -> None:
    with cluster(workers, options.link) as hosts:
        environment = environment_for(url, dask_scheduler=hosts.scheduler)
        command = ("train", "--model", options.model)
        cost = run(environment, *command, prefix=hosts.prefix)
        print(f"  {workers} workers: {cost}; {hosts.usage()}", flush=True)
        if options.kill:
            Timer(cost.seconds / 2, os.kill, (hosts.worker_processes()[0].pid, signal.SIGKILL)).start()
            print(
                f"  one of them killed half way: {run(environment, *command, prefix=hosts.prefix)}",
                flush=True,
            )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--millions", default="2,10")
    parser.add_argument("--items", type=int, default=60_000)
    parser.add_argument("--events", action="store_true")
    parser.add_argument("--model", default="dm")
    parser.add_argument("--workers", default="0", help="such as 0,2,8, where 0 is without Dask")
    parser.add_argument("--kill", action="store_true")
    parser.add_argument("--link", metavar="RATE")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps the databases, or reuses them")
    options = parser.parse_args()
    kind = "events" if options.events else "ratings"
    for millions in map(float, options.millions.split(",")):
        with tempfile.TemporaryDirectory() as folder:
            total = int(millions * 1e6)
            path = Path(options.keep or folder, f"{total}-{kind}-{options.items}.db").absolute()
            url = f"sqlite:///{path}"
            if not path.exists():
                with multiprocessing.get_context("spawn").Pool(1) as apart:
                    apart.apply(make, (url, options.items, total, options.events))
            print(f"{total:,} {kind} of {options.items:,} items", flush=True)
            for workers in map(int, options.workers.split(",")):
                if workers:
                    on_dask(url, workers, options)
                else:
                    print(
                        f"  one process: {run(environment_for(url), 'train', '--model', options.model)}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
