"""A placement beside the plain route under wrk, with recording on and the worker summing.

.venv/bin/python benchmarks/placements.py RATINGS.csv

It needs wrk. A rate is the median of runs in which the routes take turns, and each run waits for its sums.
"""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import environment_for, parser_for, run, serving
from serving import requests_for
from wrk import during

_ROUNDS, _SECONDS, _CONNECTIONS = 5, 4, 16
_ROUTES = ("recommendations", "placements/home")
_REPORT = "/v1/admin/placements/home/report"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("ratings", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_for(url := f"sqlite:///{folder}/placements.db")
        run(environment, "import", "ratings", parser.parse_args().ratings)
        run(environment, "train")
        profiles = {
            "10 ratings in the request": [
                body for _, body in requests_for(url, has_ratings=True)[0]["A question"]
            ],
            "A stored user": [{"user": str(number)} for number in range(1, 2_000)],
        }
        with serving(environment) as api:
            variants = [{"name": name, "share": 0.5} for name in "ab"]
            api.put("/v1/admin/placements/home", json={"variants": variants}).raise_for_status()
            print("| Profile | Plain, a second | Placement | Ratio (range) |\n|---|---|---|---|")
            served = 0
            for name, bodies in profiles.items():
                rates = []
                for _ in range(_ROUNDS):
                    loads = [
                        during(
                            partial(time.sleep, _SECONDS), f"{api.base_url}/v1/{route}", bodies, _CONNECTIONS
                        )
                        for route in _ROUTES
                    ]
                    rates.append([each.rate for each in loads])
                    served += loads[1].requests
                    while not api.get(_REPORT).json()["up_to_date"]:
                        pass
                plain, placed = map(statistics.median, zip(*rates, strict=True))
                ratios = sorted(own / other for other, own in rates)
                spread = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f}–{ratios[-1]:.2f})"
                print(f"| {name} | {plain:,.0f} | {placed:,.0f} | {spread} |", flush=True)
            reply = api.get(_REPORT)
            recorded, dropped = (
                sum(each[name] for each in reply.json()["variants"]) for name in ("lists", "dropped")
            )
            print(f"\n{served:,} lists were counted by wrk, {recorded:,} recorded and {dropped:,} dropped.")
            print(f"The report took {reply.elapsed.total_seconds() * 1000:.0f} ms.")


if __name__ == "__main__":
    main()
