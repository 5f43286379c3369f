"""The flexible mixture model: a rating depends only on the user's class and the item's class.

It is equation 3 of Jin and Si (2004), and also the decoupled model without styles and levels.
"""

import numpy as np

from models.compute.arrays import Ints, normalised
from models.data.ratings import Ratings
from models.evaluation.baselines.bias import rated_items
from models.evaluation.baselines.em import Tables, noise, overall, run_em, smoothed, sums, users_of
from models.evaluation.baselines.mixture import Mixture


def fit_flexible(
    ratings: Ratings,
    seed: int,
    *,
    user_classes: int,
    item_classes: int,
    smoothing: float,
    user_prior: float,
    iterations: int = 100,
) -> Mixture:
    """P(r | x, y) = Σ P(user class | y) P(item class | x) P(r | user class, item class)"""
    random, users, values = np.random.default_rng(seed), users_of(ratings), len(ratings.scale.values)

    def expect(tables: Tables, rows: slice) -> Tables:
        return expected_counts(tables, users[rows], ratings.items[rows], ratings.bins[rows])

    def maximise(counts: Tables) -> Tables:
        return {
            "mixes": smoothed(counts["mixes"], user_prior),
            "classes": smoothed(counts["classes"], smoothing),
            "emission": smoothed(counts["emission"], 1.0),
        }

    # Order user classes from harsh to generous and item classes from bad to good: noise separates slowly.
    appeal = (np.linspace(0, 1, user_classes)[:, None] + np.linspace(0, 1, item_classes)) / 2
    initial_emission = np.exp(-4 * np.abs(np.linspace(0, 1, values) - appeal[..., None]))
    start = {
        "mixes": noise(random, ratings.user_count, user_classes),
        "classes": noise(random, ratings.item_count + 1, item_classes),
        "emission": normalised(initial_emission * noise(random, user_classes, item_classes, values)),
    }
    tables = run_em(start, len(ratings), expect, maximise, iterations)
    joint = np.einsum("xc,pcr->xrp", tables["classes"], tables["emission"])
    return Mixture(ratings.scale, joint, user_prior * overall(tables["mixes"]), rated_items(ratings))


def expected_counts(tables: Tables, users: Ints, items: Ints, bins: Ints) -> Tables:
    """The E-step. It takes one rating value at a time, which avoids a posterior over pairs of classes."""
    counts = {name: np.zeros_like(table) for name, table in tables.items()}
    for value in np.unique(bins):
        chosen = bins == value
        mixes, classes = tables["mixes"][users[chosen]], tables["classes"][items[chosen]]
        emission = tables["emission"][..., value]
        by_user = classes @ emission.T
        mixes /= np.einsum("np,np->n", mixes, by_user)[:, None]
        counts["mixes"] += sums(users[chosen], mixes * by_user, len(tables["mixes"]))
        counts["classes"] += sums(items[chosen], classes * (mixes @ emission), len(tables["classes"]))
        counts["emission"][..., value] = emission * (mixes.T @ classes)
    return counts
