"""The aspect models of Jin, Si and Zhai (2003), equations 4 and 5."""

import numpy as np

from models.compute.arrays import normalised
from models.data.ratings import Ratings
from models.evaluation.baselines.bias import rated_items
from models.evaluation.baselines.em import (
    HISTOGRAM_PRIOR,
    Tables,
    cells_of,
    item_histograms,
    noise,
    overall,
    run_em,
    smoothed,
    sums,
    users_of,
)
from models.evaluation.baselines.mixture import Mixture


def fit_aspects(
    ratings: Ratings,
    seed: int,
    *,
    per_item: bool,
    classes: int,
    smoothing: float,
    user_prior: float,
    iterations: int = 60,
) -> Mixture:
    """P(x, r | y) = Σ_z P(z | y) P(x | z) P(r | z), or with `per_item` P(r | z, x) as the last factor."""
    random, users, cells = np.random.default_rng(seed), users_of(ratings), cells_of(ratings)
    histograms = item_histograms(ratings)
    item_count, values = histograms.shape
    typical = smoothed(histograms, HISTOGRAM_PRIOR)[..., None]

    def expect(tables: Tables, rows: slice) -> Tables:
        shares = normalised(tables["mixes"][users[rows]] * tables["joint"].reshape(-1, classes)[cells[rows]])
        return {
            "mixes": sums(users[rows], shares, ratings.user_count),
            "joint": sums(cells[rows], shares, histograms.size).reshape(item_count, values, classes),
        }

    def maximise(counts: Tables) -> Tables:
        joint = counts["joint"]
        items = normalised(joint.sum(axis=1) + smoothing * overall(joint), axis=0)
        if per_item:
            emission = normalised(joint + smoothing * typical, axis=1)
        else:
            emission = smoothed(joint.sum(axis=0).T, 1.0).T
        return {"mixes": smoothed(counts["mixes"], user_prior), "joint": items[:, None] * emission}

    # Classes start from low ratings to high ones.
    initial_emission = np.exp(-2 * np.abs(np.linspace(0, 1, values)[:, None] - np.linspace(0, 1, classes)))
    start = {
        "mixes": noise(random, ratings.user_count, classes),
        "joint": noise(random, item_count, 1, classes) * normalised(initial_emission, axis=0),
    }
    tables = run_em(start, len(ratings), expect, maximise, iterations)
    return Mixture(
        ratings.scale, tables["joint"], user_prior * overall(tables["mixes"]), rated_items(ratings)
    )
