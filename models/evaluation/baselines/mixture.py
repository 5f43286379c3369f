"""Latent class models, such as the aspect models of Jin, Si and Zhai (2003), equations 4 and 5."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from models.compute.arrays import Floats, Ints, Mask, normalised
from models.data.biases import fit_biases
from models.data.history import History
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.evaluation.baselines.bias import rated_items
from models.evaluation.baselines.em import (
    HISTOGRAM_PRIOR,
    Tables,
    cells_of,
    fold_in_counts,
    item_histograms,
    noise,
    overall,
    run_em,
    smoothed,
    sums,
    users_of,
)
from models.ratings.model import Estimate


@dataclass(frozen=True)
class Mixture:
    """P(r, x | user) = Σ_z θ[z] joint[x,r,z], up to a factor that depends on the item alone."""

    scale: Scale
    joint: Floats  # [item, value, class], with a last row for UNKNOWN
    prior: Floats  # a new user's pseudo-counts
    rated: Mask

    def fold_in(self, history: History) -> "MixtureUserModel":
        likelihoods = self.joint[history.items, self.scale.bins(history.values)]
        return MixtureUserModel(self, normalised(fold_in_counts(likelihoods, self.prior)))


@dataclass(frozen=True)
class MixtureUserModel:
    model: Mixture
    mix: Floats

    def estimate(self, items: Ints) -> Estimate:
        model = self.model
        probabilities = normalised(np.einsum("xrz,z->xr", model.joint[items], self.mix))
        return Estimate.of(probabilities, model.scale, model.rated[items])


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


class Clusters(Mixture):
    """Bayesian clustering (Breese, Heckerman and Kadie 1998): each user belongs wholly to one class."""

    def fold_in(self, history: History) -> MixtureUserModel:
        likelihoods = self.joint[history.items, self.scale.bins(history.values)]
        return MixtureUserModel(self, softmax(np.log(self.prior) + np.log(likelihoods).sum(axis=0)))


def fit_clusters(
    ratings: Ratings, seed: int, *, classes: int, smoothing: float, iterations: int = 20
) -> Clusters:
    histograms = item_histograms(ratings)
    typical = smoothed(histograms, HISTOGRAM_PRIOR)[..., None]
    given = sparse.csr_array(
        (np.ones(len(ratings)), cells_of(ratings), ratings.starts),
        shape=(ratings.user_count, histograms.size),
    )

    def counted(members: Floats, users: slice) -> Tables:
        joint = np.asarray(given[users].T @ members).reshape(*histograms.shape, classes)
        return {"prior": members.sum(axis=0), "joint": joint}

    def expect(tables: Tables, users: slice) -> Tables:
        log_likelihoods = given[users] @ np.log(tables["joint"]).reshape(-1, classes)
        return counted(softmax(np.log(tables["prior"]) + log_likelihoods, axis=1), users)

    def maximise(counts: Tables) -> Tables:
        # A class that is harsh on the whole is expected to be harsh on an item that it has hardly rated.
        class_ratios = smoothed(counts["joint"].sum(axis=0).T, 1.0).T / overall(histograms)[:, None]
        expected = normalised(typical * class_ratios, axis=1)
        return {
            "prior": overall(counts["prior"]),
            "joint": normalised(counts["joint"] + smoothing * expected, axis=1),
        }

    # Memberships harden at once, so a random start stays random. Start from users sorted by their bias.
    offsets = fit_biases(ratings).of_users(ratings)
    offsets = offsets + np.random.default_rng(seed).normal(0, offsets.std() / 4, len(offsets))
    members = np.eye(classes)[offsets.argsort().argsort() * classes // len(offsets)]
    start = maximise(counted(members, slice(None)))
    tables = run_em(start, ratings.user_count, expect, maximise, iterations)
    return Clusters(ratings.scale, tables["joint"], tables["prior"], rated_items(ratings))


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
    """The flexible mixture model (Jin and Si 2004, equation 3): the decoupled one without styles and levels.

    P(r | x, y) = Σ P(user class | y) P(item class | x) P(r | user class, item class)
    """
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
