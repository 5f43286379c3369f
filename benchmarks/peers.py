"""Foretaste beside LensKit and Surprise, on the same split and scored by the same code.

    python benchmarks/peers.py TRAIN.csv TEST.csv

`foretaste evaluate given-n --write-split FOLDER` makes the two files. Each peer's settings are chosen on a
quarter of the training users. The peers are installed into an environment of their own, of several GB.
"""

import json
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from harness import parser_for, peers_python

from app.cli.terminal import note
from app.evaluation.sources import infer_scale, read_file
from app.evaluation.text import describe
from app.imports.options import ImportOptions
from models.compute.arrays import no_progress
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.evaluation.intervals import Row, UserScores, compare
from models.evaluation.scoring import list_scores, rating_scores
from models.evaluation.splitting import Rater, Split, split_users
from models.evaluation.systems import MOST_LIKED, System
from models.ratings.model import Estimate

GIVEN = (5, 10, 20)
METRICS = ("mae", "rmse", "ndcg")
SEED = 0


@dataclass(frozen=True)
class Peer:
    library: str
    model: str
    task: str  # rmse or ndcg: what it is tuned for and scored on
    settings: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.library} {self.model} ({self.task})"


PEERS = [
    *(
        Peer("LensKit", "BiasedMF", "rmse", {"embedding_size": 32, "regularization": reg, "damping": 5})
        for reg in (0.1, 0.2, 0.3, 0.5)
    ),
    *(Peer("LensKit", "ItemKNN", "rmse", {"max_nbrs": 20, "min_nbrs": least}) for least in (2, 5)),
    *(
        Peer("LensKit", "ImplicitMF", "ndcg", {"embedding_size": size, "weight": w, "regularization": reg})
        for size in (8, 32)
        for w, reg in ((1, 10), (5, 50), (20, 100))
    ),
    *(
        Peer("LensKit", "EASE", "ndcg", {"regularization": reg, "likes_only": likes})
        for reg in (100, 400, 1600)
        for likes in (False, True)
    ),
    *(
        Peer("LensKit", "ItemKNN", "ndcg", {"max_nbrs": 20, "feedback": "implicit", "likes_only": likes})
        for likes in (False, True)
    ),
    *(
        Peer("Surprise", "SVD", "rmse", {"n_factors": size, "n_epochs": 50, "lr_all": 0.01, "reg_all": reg})
        for size, reg in ((20, 0.1), (100, 0.1), (100, 0.15))
    ),
    *(
        Peer("Surprise", "BaselineOnly", "rmse", {"bsl_options": {"reg_u": damping, "reg_i": damping}})
        for damping in (3, 10)
    ),
]


def trials(split: Split, given: int) -> list[tuple[Rater, Rater]]:
    return [user.cut(given) for user in split.test if len(user) > given]


def run_peers(python: Path, split: Split, peers: list[Peer]) -> list[list[UserScores]]:
    """Score each peer at each N. The peers are sent numbers for ids, and no hidden rating."""
    ids = sorted({item for user in (*split.train, *split.test) for item in user.items})
    number, scale = {item: place for place, item in enumerate(ids)}, split.scale
    cases = [trials(split, given) for given in GIVEN]
    job = {
        "seed": SEED,
        "range": [scale.min, scale.max],
        "liked_from": scale.least_liked,
        "peers": list(map(asdict, peers)),
        "train": [
            (place, number[item], rating)
            for place, user in enumerate(split.train)
            for item, rating in user.as_dict().items()
        ],
        "trials": [
            [
                {
                    "items": [number[item] for item in shown.items],
                    "ratings": shown.values.tolist(),
                    "hidden": [number[item] for item in hidden.items],
                }
                for shown, hidden in users
            ]
            for users in cases
        ],
    }
    with TemporaryDirectory() as folder:
        asked, answered = Path(folder, "job.json"), Path(folder, "answers.json")
        asked.write_text(json.dumps(job))
        script = Path(__file__).with_name("peer_models.py")
        subprocess.run([python, script, asked, answered], check=True, stdout=sys.stderr)
        results = json.loads(answered.read_text())

    def score(peer: Peer, users: list[tuple[Rater, Rater]], answers: list[list[Any]]) -> UserScores:
        scores = UserScores(len(users))
        for place, ((_, hidden), answer) in enumerate(zip(users, answers, strict=True)):
            if peer.task == "ndcg":
                scores.add(place, list_scores([ids[item] for item in answer], hidden, scale))
            else:
                ratings = np.clip(answer, scale.min, scale.max)
                estimate = Estimate(ratings, ratings, None, np.isfinite(ratings))
                scores.add(place, rating_scores(estimate, hidden.values, scale))
        return scores

    return [
        [score(peer, *pair) for pair in zip(cases, answers, strict=True)]
        for peer, answers in zip(peers, results, strict=True)
    ]


def choose_settings(python: Path, split: Split) -> list[Peer]:
    losses = []
    for peer, by_given in zip(
        PEERS, run_peers(python, split_users(split.train, split.scale, SEED), PEERS), strict=True
    ):
        total, count = np.sum([scores.totals[peer.task].sum(axis=0) for scores in by_given], axis=0)
        losses.append(total / count * (1 if peer.task == "rmse" else -1))
    chosen: dict[str, Peer] = {}
    for place in np.argsort(losses).tolist():
        chosen.setdefault(PEERS[place].name, PEERS[place])
    return sorted(chosen.values(), key=PEERS.index)


def run_ours(name: str, split: Split) -> list[UserScores]:
    model = System.fit(name, split.ratings, SEED, no_progress)
    everything = np.ones(split.ratings.item_count, dtype=np.bool_)
    by_given = []
    for given in GIVEN:
        users = trials(split, given)
        by_given.append(scores := UserScores(len(users)))
        for place, (shown, hidden) in enumerate(users):
            profile = Profile(shown.as_dict())
            scores.add(
                place, rating_scores(model.estimate(profile, hidden.items), hidden.values, split.scale)
            )
            scores.add(place, list_scores(model.recommend(profile, everything), hidden, split.scale))
    return by_given


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--models", default=f"{TrainingOptions.model},{MOST_LIKED}", help="Foretaste's own")
    parser.add_argument("--env", type=Path, default=Path(".venv-peers"), help="the peers' environment")
    options = parser.parse_args()
    train, test = (read_file(path, ImportOptions(), note) for path in (options.train, options.test))
    split = Split(train, test, infer_scale([*train, *test]))
    python = peers_python(options.env)
    peers = choose_settings(python, split)
    for peer in peers:
        print(peer.name, peer.settings)
    results = {name: run_ours(name, split) for name in options.models.split(",")}
    results |= zip((peer.name for peer in peers), run_peers(python, split, peers), strict=True)
    rows: list[Row] = []
    for step, given in enumerate(GIVEN):
        systems = {name: by_given[step] for name, by_given in results.items()}
        users = len(trials(split, given))
        cell = {"given": given, "users": users, "skipped": len(test) - users, "versus": next(iter(systems))}
        rows += [{"model": name, **cell, **found} for name, found in compare(systems, METRICS, SEED).items()]
    print("", *describe(rows, METRICS), sep="\n")


if __name__ == "__main__":
    main()
