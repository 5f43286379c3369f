"""The given-N protocol of Jin, Si and Zhai (2003): N of a test user's ratings predict all the others."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from models.compute.arrays import part_of
from models.compute.errors import ModelError
from models.data.profile import Profile
from models.evaluation.intervals import Row, UserScores, compare
from models.evaluation.scoring import Calibration, list_scores, pair_scores, rating_scores
from models.evaluation.splitting import Split
from models.evaluation.systems import System

METRICS = ("mae", "mae_median", "rmse", "log_loss", "ndcg", "pair_accuracy", "coverage")


def given_n(
    split: Split, models: Sequence[str], given: Sequence[int], seed: int, report: Callable[[str, float], None]
) -> list[Row]:
    """Return a row for each N and model. If N leaves no user a rating to hide, its rows have no figures."""
    most = max(map(len, split.test))
    if min(given) >= most:
        raise ModelError(
            f"No test user has more than {most:,} ratings, and one must stay hidden. "
            f"Use --given of at most {most - 1:,}, or users with more ratings."
        )
    users = {count: [user for user in split.test if len(user) > count] for count in given}
    scores = {count: {name: UserScores(len(users[count])) for name in models} for count in given}
    pooled: dict[tuple[int, str], Row] = {}
    everything = np.ones(split.ratings.item_count, dtype=np.bool_)
    for name in models:
        progress = partial(report, name)
        progress(0)
        system = System.fit(name, split.ratings, seed, part_of(progress, 0, 0.5))
        # An untimed first call compiles the kernels.
        system.estimate(Profile(split.test[0].as_dict()), split.test[0].items, split.categories)
        for step, count in enumerate(given):
            seconds, calibration = 0.0, Calibration(split.scale)
            for place, user in enumerate(users[count]):
                shown, hidden = user.cut(count)
                profile = Profile(shown.as_dict())
                started = time.perf_counter()
                estimate = system.estimate(profile, hidden.items, split.categories)
                seconds += time.perf_counter() - started
                if estimate.probabilities is not None:
                    calibration.add(estimate.probabilities, hidden.values)
                scores[count][name].add(
                    place,
                    rating_scores(estimate, hidden.values, split.scale)
                    | pair_scores(estimate.order, hidden.values)
                    | list_scores(system.recommend(profile, everything), hidden, split.scale),
                )
                progress(0.5 + (step + (place + 1) / len(users[count])) / len(given) / 2)
            pooled[count, name] = {
                **calibration.figures(),
                "fit_seconds": system.fit_seconds,
                "predict_seconds": seconds,
            }
    return [
        {
            "model": name,
            "given": count,
            "users": len(users[count]),
            "skipped": len(split.test) - len(users[count]),
            "versus": models[0],
            **figures,
            **pooled[count, name],
        }
        for count in given
        for name, figures in compare(scores[count], METRICS, seed).items()
    ]
