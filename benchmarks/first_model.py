"""Time `foretaste train` on a ratings file, and one prediction in process.

.venv/bin/python benchmarks/first_model.py RATINGS.csv
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from app.database import Database
from app.training.store import load_version
from models.data.profile import Profile

FORETASTE = str(Path(sys.executable).with_name("foretaste"))


def run(url: str, *arguments: str) -> tuple[float, float]:
    """The command's seconds and peak megabytes."""
    began = time.perf_counter()
    environment = os.environ | {"FORETASTE_DATABASE_URL": url}
    process = subprocess.Popen([FORETASTE, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"foretaste {arguments[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main(ratings_file: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/benchmark.db"
        run(url, "import", "ratings", ratings_file)
        seconds, megabytes = zip(*(run(url, "train") for _ in range(3)), strict=True)
        print(f"foretaste train: {statistics.median(seconds):.1f} s, {statistics.median(megabytes):.0f} MB")
        recommender = load_version(Database(url), 1)
    recommender.warm_up()
    ids, values = recommender.items.ids, recommender.scale.values
    profile = Profile({item: values[n % len(values)] for n, item in enumerate(ids[:10])})
    timings = timeit.repeat(lambda: recommender.predict(profile, ids[10:30]), number=1, repeat=2000)
    print(f"20 predictions given 10 ratings: {statistics.median(timings) * 1000:.3f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
