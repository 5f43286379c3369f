"""LensKit's and implicit's times at their default settings, as speed.py runs them: speed_peers.py JOB."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from lenskit.als import BiasedMFScorer
from lenskit.data import ItemList, RecQuery, from_interactions_df
from scipy import sparse
from timing import measure_on_demand, median_seconds, seconds

Job = dict[str, Any]
Works = dict[str, Callable[[], float]]


def lenskit(rows: pd.DataFrame, trials: list[Job]) -> Works:
    data, model = from_interactions_df(rows), BiasedMFScorer()
    model.train(data)
    ids = data.items.ids()
    catalogue = ItemList(item_ids=ids, vocabulary=data.items)

    def scores(trial: Job, wanted: ItemList) -> Any:
        given = ItemList(item_ids=trial["items"], rating=trial["ratings"])
        return model(RecQuery(user_items=given), wanted).scores()

    def predict(trial: Job) -> Any:
        return scores(trial, ItemList(item_ids=trial["wanted"]))

    def top(trial: Job) -> Any:
        """By NumPy, which is quicker than LensKit's own `top_n`. Rated items are not even taken out."""
        found = scores(trial, catalogue)
        leading = np.argpartition(found, -10)[-10:]
        return ids[leading[np.argsort(-found[leading])]]

    return {
        "LensKit fit": lambda: seconds(lambda: BiasedMFScorer().train(data)),
        "LensKit predict": lambda: median_seconds(predict, trials),
        "LensKit top": lambda: median_seconds(top, trials),
    }


def implicit(rows: pd.DataFrame, trials: list[Job]) -> Works:
    table = sparse.csr_matrix((rows.rating.to_numpy(np.float32), (rows.user_id, rows.item_id)))
    model = AlternatingLeastSquares()
    model.fit(table, show_progress=False)

    def recommend(trial: Job, **choice: Any) -> Any:
        given = sparse.csr_matrix((trial["ratings"], trial["items"], [0, 10]), shape=(1, table.shape[1]))
        return model.recommend(0, given, recalculate_user=True, **choice)

    def predict(trial: Job) -> Any:
        return recommend(trial, N=20, items=trial["wanted"], filter_already_liked_items=False)

    return {
        "implicit fit": lambda: seconds(lambda: AlternatingLeastSquares().fit(table, show_progress=False)),
        "implicit predict": lambda: median_seconds(predict, trials),
        "implicit top": lambda: median_seconds(recommend, trials),
    }


def main() -> None:
    with np.load(Path(sys.argv[1])) as job:
        rows = pd.DataFrame({name: job[name] for name in ("user_id", "item_id", "rating")})
        columns = zip(job["items"], job["ratings"], job["wanted"], strict=True)
        trials = [
            {"items": items, "ratings": ratings, "wanted": wanted} for items, ratings, wanted in columns
        ]
    measure_on_demand(lenskit(rows, trials) | implicit(rows, trials))


if __name__ == "__main__":
    main()
