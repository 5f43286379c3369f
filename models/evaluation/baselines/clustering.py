"""Bayesian clustering (Breese, Heckerman and Kadie 1998): each user belongs wholly to one class."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from models.compute.arrays import Floats, normalised
from models.data.biases import fit_biases
from models.data.history import History
from models.data.ratings import Ratings
from models.evaluation.baselines.bias import rated_items
from models.evaluation.baselines.em import (
    HISTOGRAM_PRIOR,
    Tables,
    cells_of,
    item_histograms,
    overall,
    run_em,
    smoothed,
)
from models.evaluation.baselines.mixture import Mixture, MixtureUserModel


class Clusters(Mixture):
    """A mixture with one class for each user. `joint` is P(r | x, class), and `prior` is P(class)."""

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
