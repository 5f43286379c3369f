"""Foretaste beside LensKit, implicit and a bare FastAPI route, in one run and on equal threads.

.venv/bin/python benchmarks/speed.py RATINGS.csv [--rounds 3] [--env .venv-peers]

It needs Linux, two idle cores and wrk. Each round runs every library in a process of its own, held to one
core and then to two. A figure is the median of the rounds.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
from harness import environment_for, on_cores, peers_python, run
from speed_http import measure_serving

from app.database import Database
from app.training.loading import load_ratings

HERE = Path(__file__).parent
_TRIALS, _GIVEN, _WANTED = 2_000, 10, 20
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "LK_NUM_THREADS", "LK_NUM_BACKEND_THREADS")

Times = dict[tuple[str, str, int], float]  # seconds, by library, work and threads


def write_job(url: str, path: Path) -> None:
    """The ratings by position, and the same profiles and wanted items for every library."""
    with closing(Database(url)) as database:
        ratings, random = load_ratings(database), np.random.default_rng(0)
    users = random.choice(np.flatnonzero(ratings.per_user >= _GIVEN + _WANTED), _TRIALS)
    picks = [random.choice(ratings.per_user[user], _GIVEN + _WANTED, replace=False) for user in users]
    given, wanted = np.split(ratings.starts[users, None] + picks, [_GIVEN], axis=1)
    np.savez(
        path,
        user_id=np.repeat(np.arange(ratings.user_count), ratings.per_user),
        item_id=ratings.items,
        rating=ratings.values,
        items=ratings.items[given],
        ratings=ratings.values[given],
        wanted=ratings.items[wanted],
    )


def measure(environment: dict[str, str], peers: Path, job: Path, rounds: int) -> Times:
    found = defaultdict(list)
    for _ in range(rounds):
        for threads in (1, 2):
            # implicit asks for one BLAS thread beside its own.
            own = environment | dict.fromkeys(_THREAD_SETTINGS, str(threads)) | {"OPENBLAS_NUM_THREADS": "1"}
            with on_cores(threads):
                found["Foretaste", "train", threads].append(run(own, "train").seconds)
                for python, script in ((sys.executable, "speed_ours.py"), (peers, "speed_peers.py")):
                    printed = subprocess.check_output([python, HERE / script, job], env=own)
                    for library, times in json.loads(printed).items():
                        for work, seconds in times.items():
                            found[library, work, threads].append(seconds)
    return {key: statistics.median(each) for key, each in found.items()}


def print_table(times: Times) -> None:
    def row(label: str, ours: str, theirs: str, threads: int = 1) -> None:
        own, lenskit, implicit = (
            times[library, work, threads]
            for library, work in (("Foretaste", ours), ("LensKit", theirs), ("implicit", theirs))
        )
        unit, factor = ("s", 1) if theirs == "fit" else ("ms", 1000)
        cells = (f"{seconds * factor:.3g} {unit}" for seconds in (own, lenskit, implicit))
        print("|", " | ".join([label, *cells, f"{lenskit / own:.2f}"]), "|")

    print("| Work | Foretaste | LensKit | implicit | LensKit ÷ Foretaste |\n|---|---|---|---|---|")
    for threads, name in ((1, "one thread"), (2, "two threads")):
        row(f"Fit the rating model, {name}", "fit", "fit", threads)
        row(f"All of `foretaste train`, {name}, beside their fit", "train", "fit", threads)
    row("Fold in 10 ratings, predict 20 items", "predict", "predict")
    row("Fold in, take the top 10", "top", "top")
    row("Fold in, choose a question, beside their top 10", "ask", "top")
    sweep, by_numpy = times["Foretaste", "sweep", 1], times["Foretaste", "numpy sweep", 1]
    print(
        f"\nOne EM sweep: {sweep * 1000:.1f} ms; in NumPy {by_numpy * 1000:.0f} ms, {by_numpy / sweep:.1f}×"
    )
    for work in ("fit", "train"):
        print(
            f"Two threads over one, {work}: {times['Foretaste', work, 1] / times['Foretaste', work, 2]:.2f}×"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--env", type=Path, default=Path(".venv-peers"), help="the peers' environment")
    options = parser.parse_args()
    peers = peers_python(options.env)
    with tempfile.TemporaryDirectory() as folder:
        url, job = f"sqlite:///{Path(folder, 'speed.db')}", Path(folder, "job.npz")
        environment = environment_for(url)
        run(environment, "import", "ratings", options.ratings)
        run(environment, "train")  # compiles, if nothing has yet
        write_job(url, job)
        print_table(measure(environment, peers, job, options.rounds))
        measure_serving(url)


if __name__ == "__main__":
    main()
