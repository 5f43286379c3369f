"""LensKit and Surprise, as peers.py runs them in their own environment: peer_models.py JOB ANSWERS."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import surprise
from lenskit import als, basic, knn
from lenskit.data import ItemList, RecQuery, from_interactions_df
from lenskit.training import TrainingOptions

Job = dict[str, Any]  # train: rows; trials: for each N, each user's given ratings and hidden items
Answers = list[list[list[Any]]]  # for each N and user: predicted ratings, or a list of items


def run_lenskit(job: Job, peer: dict[str, Any]) -> Answers:
    settings = dict(peer["settings"])
    rows = pd.DataFrame(job["train"], columns=["user_id", "item_id", "rating"])
    catalogue = ItemList(item_ids=np.unique(rows.item_id))
    least = job["liked_from"] if settings.pop("likes_only", False) else -np.inf
    data = from_interactions_df(rows[rows.rating >= least].reset_index(drop=True))
    name = f"{peer['model']}Scorer"
    model, fallback = getattr(als if "MF" in name else knn, name)(**settings), basic.BiasScorer(damping=5)
    for scorer in (model, fallback):
        scorer.train(data, TrainingOptions(rng=job["seed"]))

    def answer(trial: dict[str, Any]) -> list[Any]:
        items, ratings = np.array(trial["items"]), np.array(trial["ratings"], dtype=np.float32)
        usable = (ratings >= least) & np.isin(items, data.items.ids())
        query = RecQuery(user_items=ItemList(item_ids=items[usable], rating=ratings[usable]))
        wanted = ItemList(item_ids=np.array(trial["hidden"])) if peer["task"] == "rmse" else catalogue
        scores = model(query, wanted).scores() if usable.any() else np.full(len(wanted), np.nan)
        if peer["task"] == "rmse":
            return list(np.where(np.isnan(scores), fallback(query, wanted).scores(), scores).tolist())
        ranked = catalogue.ids()[np.lexsort((-popularity, -np.nan_to_num(scores, nan=-np.inf)))]
        return list(ranked[~np.isin(ranked, items)][:10].tolist())

    popularity = (rows.rating >= job["liked_from"]).groupby(rows.item_id).sum().to_numpy()
    return [[answer(trial) for trial in trials] for trials in job["trials"]]


def run_surprise(job: Job, peer: dict[str, Any]) -> Iterator[list[list[float]]]:
    """Surprise cannot fold a user in, so it is trained anew with all test users' given ratings."""
    for trials in job["trials"]:
        given = [
            (-1 - user, *rating)
            for user, trial in enumerate(trials)
            for rating in zip(trial["items"], trial["ratings"], strict=True)
        ]
        rows = pd.DataFrame([*job["train"], *given])
        data = surprise.Dataset.load_from_df(rows, surprise.Reader(rating_scale=job["range"]))
        model = getattr(surprise, peer["model"])(**peer["settings"], verbose=False)
        model.random_state = job["seed"]
        model.fit(data.build_full_trainset())
        yield [
            [float(model.predict(-1 - user, item).est) for item in trial["hidden"]]
            for user, trial in enumerate(trials)
        ]


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    libraries = {"LensKit": run_lenskit, "Surprise": run_surprise}
    answers = [list(libraries[peer["library"]](job, peer)) for peer in job["peers"]]
    Path(sys.argv[2]).write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
