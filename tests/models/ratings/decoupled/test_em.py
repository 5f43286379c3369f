from dataclasses import asdict, dataclass, replace
from itertools import product

import numpy as np
import pytest

from models.compute.arrays import normalised
from models.compute.lanes import padded
from models.ratings.decoupled import parameters, training
from models.ratings.decoupled.settings import Settings
from models.ratings.features import ItemFeatures
from tests.models.planted import random_ratings

PLAIN = Settings(item_classes=3, tastes=2, styles=4, levels=3, restarts=1, iterations=1, ordered_start=False)


@dataclass
class Parameters:
    tastes: np.ndarray
    styles: np.ndarray
    classes: np.ndarray
    liking: np.ndarray
    emission: np.ndarray


class Run(training.Restart):
    """One restart, with all five tables in view."""

    def __init__(self, ratings, settings, seed, dtype=np.float32):
        (initial,), users = parameters.start(ratings, settings, seed)

        def exact(table):
            return normalised(table.astype(np.float64))

        self.users = users.map(
            lambda own: replace(own, mixes=padded(exact(own.mixes), settings.width, dtype))
        )
        initial = parameters.Parameters(*map(exact, asdict(initial).values()))
        super().__init__(self.users, 0, ItemFeatures(ratings, 0), initial, settings, dtype)

    def now(self):
        tastes, styles = np.concatenate([own.mixes[0] for own in self.users.parts], axis=1)
        mixes = tastes[:, : self._settings.tastes], styles[:, : self._settings.styles]
        return Parameters(
            *(table.astype(np.float64) for table in (*mixes, *asdict(self.parameters).values()))
        )


def triples(ratings):
    return zip(
        np.repeat(np.arange(ratings.user_count), ratings.per_user), ratings.items, ratings.bins, strict=True
    )


def step_by_the_paper(ratings, old, beta):
    """Equations 10 to 16, one posterior table per rating, in the paper's own P(z_X) and P(x | z_X)."""
    joint = old.classes * ratings.per_item[:, None] / len(ratings)
    class_prior, item_given_class = joint.sum(axis=0), normalised(joint, axis=0)
    counts = Parameters(**{name: np.zeros_like(table) for name, table in asdict(old).items()})
    for y, x, r in triples(ratings):
        posterior = np.zeros((old.styles.shape[1], *old.liking.shape))
        for s, p, c, level in product(*map(range, posterior.shape)):
            item = class_prior[c] * item_given_class[x, c]
            user = old.tastes[y, p] * old.styles[y, s]
            posterior[s, p, c, level] = (
                item * user * old.liking[p, c, level] * old.emission[s, level, r]
            ) ** beta
        posterior /= posterior.sum()
        counts.classes[x] += posterior.sum(axis=(0, 1, 3))
        counts.tastes[y] += posterior.sum(axis=(0, 2, 3))
        counts.styles[y] += posterior.sum(axis=(1, 2, 3))
        counts.liking[:] += posterior.sum(axis=0)
        counts.emission[:, :, r] += posterior.sum(axis=(1, 2))
    return {name: normalised(table) for name, table in asdict(counts).items()}


def log_likelihood(ratings, now):
    y, x, r = np.array(list(triples(ratings))).T
    tables = now.tastes[y], now.styles[y], now.classes[x], now.liking, now.emission[..., r]
    return np.log(np.einsum("np,ns,nc,pcl,sln->n", *tables)).sum()


@pytest.mark.parametrize("beta", [1.0, 0.9])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-10), (np.float32, 1e-4)])
def test_one_step_equals_the_papers_equations(beta, dtype, tolerance):
    ratings = random_ratings(1, users=12, items=9)
    restart = Run(ratings, PLAIN, 2, dtype)
    old = restart.now()
    restart.iterate(beta)
    for name, expected in step_by_the_paper(ratings, old, beta).items():
        np.testing.assert_allclose(getattr(restart.now(), name), expected, rtol=tolerance, err_msg=name)


def test_shards_blocks_and_wide_rows_change_nothing(monkeypatch):
    settings = replace(PLAIN, item_classes=17, tastes=1, styles=2, levels=2)
    ratings = random_ratings(3, users=700, items=6)
    old = Run(ratings, settings, 4).now()
    monkeypatch.setattr(parameters, "_RATINGS_PER_SHARD", 900)
    restart = Run(ratings, settings, 4)
    assert len(restart.users.parts) == 2
    assert restart.iterate() == pytest.approx(log_likelihood(ratings, old), rel=1e-6)
    for name, expected in step_by_the_paper(ratings, old, 1).items():
        np.testing.assert_allclose(getattr(restart.now(), name), expected, rtol=1e-4, err_msg=name)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("strength", [0.0, 1.0])
def test_the_objective_never_falls(seed, strength):
    settings = replace(PLAIN, user_prior=strength, item_prior=1.5 * strength, table_prior=0.3 * strength)
    ratings = random_ratings(seed)
    restart = Run(ratings, settings, seed, np.float64)

    def objective():
        now = restart.now()
        pseudo_counts = [
            (now.tastes, settings.user_prior * restart.typical_tastes),
            (now.styles, settings.user_prior * restart.typical_styles),
            (now.classes, settings.item_prior * restart.typical_classes),
            (now.liking, settings.table_prior),
            (now.emission, settings.table_prior),
        ]
        return log_likelihood(ratings, now) + sum(
            (a * np.log(table + 1e-300)).sum() for table, a in pseudo_counts
        )

    objectives = [objective()]
    for _ in range(40):
        restart.iterate()
        objectives.append(objective())
    assert (np.diff(objectives) > -1e-9).all()
    assert objectives[-1] > objectives[0] + 10
