"""What the shortlist costs in quality, on the ratings and events in FORETASTE_DATABASE_URL.

.venv/bin/python benchmarks/shortlist.py [--profiles 300]

It trains a version and asks its trial, which has not seen the held-out people, for each kind of list. Their
top 10 is compared with the one that comes of scoring every item with the full ranker.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from unittest.mock import patch

import numpy as np
from harness import parser_for
from stored import load_dataset

from app.core.database import Database
from app.core.settings import Settings
from models.compute.arrays import Floats, Ints, Mask
from models.compute.threads import one_blas_thread
from models.data.options import TrainingOptions
from models.ranking.pipeline import Scoring
from models.scorers.base import SHORTLIST
from models.training.cases import Case
from models.training.measuring import ndcg, served
from models.training.trainer import train
from models.version.recommender import Recommender


def every_item(scoring: Scoring, eligible: Mask) -> Ints:
    return np.flatnonzero(eligible[: len(scoring.best_first)])


def quality(lists: Sequence[list[str]], cases: Sequence[Case]) -> Floats:
    pairs = zip(lists, cases, strict=True)
    return np.array([ndcg(np.isin(own, list(case.wanted)), len(case.wanted)) for own, case in pairs])


def describe(model: Recommender, cases: Sequence[Case]) -> str:
    short = [served(model, case) for case in cases]
    with patch.object(Scoring, "candidates", every_item):
        exact = [served(model, case) for case in cases]
    found, best = quality(short, cases), quality(exact, cases)
    margin = 1.96 * np.std(found - best) / len(cases) ** 0.5
    same = np.concatenate([np.isin(*pair) for pair in zip(short, exact, strict=True)]).mean()
    return (
        f"{len(cases)} profiles: nDCG@10 {found.mean():.4f} with the shortlist and {best.mean():.4f} without "
        f"({np.mean(found - best):+.4f} ± {margin:.4f}); {same:.1%} of the entries are the same"
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--profiles", type=int, default=300, help="at most, for each kind of list")
    options = parser.parse_args()
    with closing(Database(Settings().database_url)) as database:
        _, trial, cases = train(load_dataset(database), TrainingOptions())
    if trial is None:
        parser.exit(1, "The database has too few people to hold any out.\n")
    by_kind = defaultdict(list)
    for case in cases:
        by_kind[case.kind].append(case)
    print(f"A shortlist of {SHORTLIST}, of {len(trial.items):,} items")
    with one_blas_thread():
        for kind, own in by_kind.items():
            print(f"{kind}, {describe(trial, own[: options.profiles])}", flush=True)


if __name__ == "__main__":
    main()
