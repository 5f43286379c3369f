"""The given-N protocol of Jin, Si and Zhai (2003): N of a test user's ratings predict all the others.

The same shows what the rule of variety costs in nDCG, and gains in the share of the items that are listed.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from models.compute.arrays import Progress, part_of
from models.compute.errors import ModelError
from models.data.dataset import Dataset
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.data.texts import ItemText
from models.evaluation.intervals import Row, UserScores, compare
from models.evaluation.scoring import Calibration, list_scores, pair_scores, rating_scores
from models.evaluation.splitting import Split
from models.evaluation.systems import System
from models.ranking.rules import Rules
from models.training.measuring import LIST_LENGTH
from models.training.trainer import train
from models.version.pages import Page

VARIETY_METRICS = ("ndcg", "coverage", "kinds")
METRICS = ("mae", "mae_median", "rmse", "log_loss", "ndcg", "pair_accuracy", "coverage")


def label(name: str, variety: float) -> str:
    return f"{name}, variety {variety:g}" if variety else name


def coverage(listed: set[str], item_count: int) -> Row:
    """The share of the items that were listed. It grows with the users, so it has no bootstrap interval."""
    return {"coverage": len(listed) / item_count, "coverage_low": None, "coverage_high": None}


def compare_varieties(
    split: Split,
    texts: Mapping[str, ItemText],
    values: Sequence[float],
    given: int,
    seed: int,
    progress: Progress,
) -> list[Row]:
    """A row for no variety, and then one for each value. Each test user gives their first ratings."""
    if not (users := [user.cut(given) for user in split.test if len(user) > given]):
        raise ModelError(f"No test user has more than {given:,} ratings. Use a lower --given.")
    options = TrainingOptions(seed=seed)
    model = train(Dataset.of_ratings(split.ratings, texts), options, part_of(progress, 0, 0.5)).version
    everything = np.ones(len(model.items), np.bool_)
    varieties = {label(options.model, each): each for each in (0.0, *values)}
    scores = {name: UserScores(len(users)) for name in varieties}
    listed: dict[str, set[str]] = {name: set() for name in varieties}
    for place, (shown, hidden) in enumerate(users):
        for name, variety in varieties.items():
            found = model.recommend(
                Profile(shown.as_dict()), Page(everything, LIST_LENGTH, rules=Rules(variety=variety))
            )
            scores[name].add(place, list_scores(found.items, hidden, split.scale))
            kinds = {each for item in found.items if (own := texts.get(item)) for each in own.kinds}
            scores[name].add(place, {"kinds": (len(kinds), 1)} if texts else {})
            listed[name].update(found.items)
        progress(0.5 + (place + 1) / len(users) / 2)
    shared: Row = {"given": given, "users": len(users), "versus": options.model}
    return [
        {
            "model": name,
            "variety": varieties[name],
            **shared,
            **figures,
            **coverage(listed[name], len(everything)),
        }
        for name, figures in compare(scores, ("ndcg", "kinds"), seed).items()
    ]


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
