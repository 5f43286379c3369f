"""Foretaste beside LensKit and implicit, in one run and on equal threads.

.venv/bin/python benchmarks/speed.py RATINGS.csv [--rounds 5] [--env .venv-peers]

It needs Linux and two idle cores. Every library has a process held to one core, and one held to two.
They take turns, because a shared machine's pace changes within seconds. A time is the median of the turns,
and a ratio the median of the turns' ratios.
"""

import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from subprocess import PIPE

import numpy as np
from harness import environment_for, on_cores, parser_for, peers_python, run
from stored import load_ratings

from app.core.database import Database

HERE = Path(__file__).parent
_TRIALS, _GIVEN, _WANTED = 300, 10, 20
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "LK_NUM_THREADS", "LK_NUM_BACKEND_THREADS")

_QUICK_WORKS = (
    *("NumPy sweep", "sweep", "predict", "LensKit predict", "implicit predict"),
    *("top", "LensKit top", "ask", "implicit top"),
)
_QUICK_TURNS = 4  # in each round

Times = dict[tuple[str, int], list[float]]  # each turn's seconds, by work and threads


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


@contextmanager
def stopwatch(
    environment: dict[str, str], peers: Path, job: Path, threads: int
) -> Iterator[Callable[[str], float]]:
    # implicit asks for one BLAS thread beside its own.
    own = environment | dict.fromkeys(_THREAD_SETTINGS, str(threads)) | {"OPENBLAS_NUM_THREADS": "1"}
    with ExitStack() as stack:
        with on_cores(threads):
            ours, theirs = (
                stack.enter_context(
                    subprocess.Popen(
                        [python, HERE / script, job], env=own, stdin=PIPE, stdout=PIPE, text=True
                    )
                )
                for python, script in ((sys.executable, "speed_ours.py"), (peers, "speed_peers.py"))
            )
        for process in (ours, theirs):
            if not process.stdout or process.stdout.readline() != "ready\n":
                sys.exit("a benchmark process failed")

        def time(work: str) -> float:
            if work == "train":
                with on_cores(threads):
                    return run(own, "train").seconds
            process = theirs if work.startswith(("LensKit", "implicit")) else ours
            print(work, file=process.stdin, flush=True)
            assert process.stdout
            return float(process.stdout.readline())

        time("fit")  # loads the kernels
        yield time


def measure(environment: dict[str, str], peers: Path, job: Path, rounds: int) -> Times:
    turns = [("implicit fit", 1), ("train", 1), ("LensKit fit", 1), ("fit", 1)]
    turns += [(work, 2) for work, _ in reversed(turns)] + [(work, 1) for work in _QUICK_WORKS] * _QUICK_TURNS
    times = defaultdict(list)
    with stopwatch(environment, peers, job, 1) as one, stopwatch(environment, peers, job, 2) as two:
        for work, threads in turns * rounds:
            times[work, threads].append((one if threads == 1 else two)(work))
    return times


def print_table(times: Times) -> None:
    def ratio(slower: tuple[str, int], quicker: tuple[str, int]) -> str:
        ratios = np.divide(times[slower], times[quicker])
        return f"{np.median(ratios):.2f} ({ratios.min():.2f}–{ratios.max():.2f})"

    def row(label: str, ours: str, theirs: str, threads: int = 1) -> None:
        works = [(work, threads) for work in (ours, f"LensKit {theirs}", f"implicit {theirs}")]
        unit, factor = ("s", 1) if theirs == "fit" else ("ms", 1000)
        cells = (f"{statistics.median(times[work]) * factor:.3g} {unit}" for work in works)
        print("|", " | ".join([label, *cells, ratio(works[1], works[0])]), "|")

    print("| Work | Foretaste | LensKit | implicit | LensKit ÷ Foretaste (range) |\n|---|---|---|---|---|")
    for threads, name in ((1, "one thread"), (2, "two threads")):
        row(f"Fit the rating model, {name}", "fit", "fit", threads)
        row(f"All of `foretaste train`, {name}, beside their fit", "train", "fit", threads)
    row("Fold in 10 ratings, predict 20 items", "predict", "predict")
    row("Fold in, take the top 10", "top", "top")
    row("Fold in, choose a question, beside their top 10", "ask", "top")
    sweeps = ("NumPy sweep", 1), ("sweep", 1)
    by_numpy, ours = (statistics.median(times[sweep]) * 1000 for sweep in sweeps)
    print(f"\nOne EM sweep: {ours:.1f} ms; in NumPy and SciPy {by_numpy:.0f} ms; ratio {ratio(*sweeps)}")
    for work in ("fit", "train"):
        print(f"One thread ÷ two, {work}: {ratio((work, 1), (work, 2))}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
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


if __name__ == "__main__":
    main()
