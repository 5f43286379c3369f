"""95% confidence intervals by a paired bootstrap over users: all systems share each resample."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from models.compute.arrays import Floats

Scores: TypeAlias = dict[str, tuple[float, float]]  # a metric's sum, and over how many cases
Figures: TypeAlias = dict[str, float | None]
Row: TypeAlias = dict[str, str | int | float | None]

_BATCHES, _BATCH = 20, 100  # resamples, in batches so that their weights stay small


class UserScores:
    """Each user's sum and count for each metric, under one system and condition."""

    def __init__(self, users: int) -> None:
        self.totals: defaultdict[str, Floats] = defaultdict(lambda: np.zeros((users, 2)))
        self.users = users

    def add(self, user: int, scores: Scores) -> None:
        for metric, score in scores.items():
            self.totals[metric][user] += score


def compare(systems: Mapping[str, UserScores], metrics: tuple[str, ...], seed: int) -> dict[str, Figures]:
    """Return each system's metrics, and their differences from the first's. All must cover the same users."""
    users = next(iter(systems.values())).users
    totals = np.array([[scores.totals[metric] for metric in metrics] for scores in systems.values()])
    random = np.random.default_rng(seed)
    measured = _means(totals, np.ones((1, users)), metrics)[..., 0]
    resampled = np.empty((*measured.shape, 0))
    if users > 1:
        draws = (random.multinomial(users, np.full(users, 1 / users), _BATCH) for _ in range(_BATCHES))
        resampled = np.concatenate([_means(totals, 1.0 * draw, metrics) for draw in draws], axis=-1)
    figures: dict[str, Figures] = {name: {} for name in systems}
    for system, own in enumerate(figures.values()):
        for column, metric in enumerate(metrics):
            value, samples = measured[system, column], resampled[system, column]
            own |= _interval(metric, value, samples)
            own |= _interval(f"{metric}_diff", value - measured[0, column], samples - resampled[0, column])
    return figures


def _means(totals: Floats, weights: Floats, metrics: tuple[str, ...]) -> Floats:
    """Return weighted means as [system, metric, resample], with NaN where nothing was counted."""
    sums, counts = totals[..., 0] @ weights.T, totals[..., 1] @ weights.T
    means: Floats = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
    if "rmse" in metrics:
        means[:, metrics.index("rmse")] **= 0.5
    return means


def _interval(name: str, value: float, samples: Floats) -> Figures:
    samples = samples[np.isfinite(samples)]
    low, high = np.quantile(samples, [0.025, 0.975]).tolist() if len(samples) else (None, None)
    return {name: float(value) if np.isfinite(value) else None, f"{name}_low": low, f"{name}_high": high}
