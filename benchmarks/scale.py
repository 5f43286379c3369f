"""Time and memory of `foretaste train` on ratings from a planted model, in SQLite.

.venv/bin/python benchmarks/scale.py [--millions 1,10,100] [--items 60000] [--model dm] [--dask WORKERS]
"""

import argparse
import multiprocessing
import resource
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import environment_for, run
from planted import World, fill


@contextmanager
def local_cluster(workers: int) -> Iterator[dict[str, str]]:
    """The setting that points at it. Afterwards it prints each worker's peak memory."""
    if not workers:
        yield {}
        return
    from distributed import Client, LocalCluster

    sizes = {"n_workers": workers, "threads_per_worker": 2, "memory_limit": 0}
    with (
        LocalCluster(**sizes, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield {"dask_scheduler": cluster.scheduler_address}
        for usage in client.run(resource.getrusage, resource.RUSAGE_SELF).values():
            busy = usage.ru_utime + usage.ru_stime
            print(f"  a worker: {busy:.1f} s of CPU time, {usage.ru_maxrss / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--millions", default="1,10,100")
    parser.add_argument("--items", type=int, default=60_000)
    parser.add_argument("--model", default="dm")
    parser.add_argument("--dask", type=int, default=0, metavar="WORKERS")
    options = parser.parse_args()
    for millions in map(float, options.millions.split(",")):
        with tempfile.TemporaryDirectory() as folder:
            url, total = f"sqlite:///{Path(folder, 'planted.db')}", int(millions * 1e6)
            with multiprocessing.get_context("spawn").Pool(1) as apart:
                apart.apply(fill, (url, World(options.items), total))
            with local_cluster(options.dask) as settings:
                cost = run(environment_for(url, **settings), "train", "--model", options.model)
                print(f"{total:,} ratings of {options.items:,} items: {cost}", flush=True)


if __name__ == "__main__":
    main()
