"""Training on events and listing from them: python benchmarks/events.py EVENTS.csv [--items FILE]

The file has the header user,item,type,timestamp, with times in seconds. `--copies 10` makes a log of ten
times the users, items and events from it. `--env FOLDER` also times implicit's ALS, which it installs there.
"""

import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from itertools import islice
from pathlib import Path

from harness import environment_for, open_text, parser_for, peers_python, run
from timing import median_seconds

_EVENTS, _PROFILES = 20, 1_000


def write_copies(source: Path, target: Path, copies: int) -> None:
    """Each copy has users and items of its own."""
    with open_text(source) as given, target.open("w", newline="") as written:
        rows, writer = csv.reader(given), csv.writer(written)
        writer.writerow(next(rows))
        for user, item, *rest in rows:
            writer.writerows([f"{user}{tag}", f"{item}{tag}", *rest] for tag in _tags(copies))


def _tags(copies: int) -> list[str]:
    return ["", *(f"/{copy}" for copy in range(1, copies))]


def list_seconds(url: str, log: Path) -> float:
    """From a request's JSON to its reply's, with reasons, on one thread."""
    # Only now, since a child's peak memory starts from its parent's.
    from pydantic_core import to_json

    from app.core.database import Database
    from app.core.values import from_microseconds
    from app.recommendations import service
    from app.recommendations.schemas import RecommendationsRequest
    from app.serving.live import Live
    from models.compute.threads import one_blas_thread
    from models.data.profile import Profile

    histories = defaultdict(list)
    with log.open(newline="") as file:
        for row in islice(csv.DictReader(file), 2_000_000):
            time = from_microseconds(int(row["timestamp"]) * 1_000_000)
            histories[row["user"]].append({"item": row["item"], "type": row["type"], "timestamp": time})
    bodies = [to_json({"events": own[:_EVENTS]}) for own in histories.values() if len(own) >= _EVENTS]
    del histories
    with closing(Database(url)) as database, one_blas_thread():
        live = Live(database)
        live.refresh()

        def answer(body: bytes) -> bytes:
            request, snapshot = RecommendationsRequest.model_validate_json(body), live.snapshot
            profile = service.build_profile(
                snapshot, request, Profile(), request.excluding(), is_visitor=False
            )
            return to_json(service.recommend(snapshot, profile, request))

        return median_seconds(answer, bodies[:_PROFILES])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("events", type=Path)
    parser.add_argument("--items", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--env", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log, url = Path(folder, "events.csv"), f"sqlite:///{folder}/events.db"
        write_copies(given.events, log, given.copies)
        environment = environment_for(url)
        print("import:", run(environment, "import", "events", log), flush=True)
        if given.items:
            run(environment, "import", "items", given.items)
        print("train:", run(environment, "train"), flush=True)
        if given.env:
            script = Path(__file__).with_name("events_peer.py")
            python = peers_python(given.env, without=("lenskit", "scikit-surprise"))
            subprocess.run([python, script, log], check=True, stdout=sys.stdout)
        print(f"a list from {_EVENTS} events: {list_seconds(url, log) * 1e3:.2f} ms")


if __name__ == "__main__":
    main()
