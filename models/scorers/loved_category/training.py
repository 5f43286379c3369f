"""Learning how common and how strong the love of each category is, by EM on the training users."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.compute.arrays import Floats, Ints, normalised
from models.compute.top import best
from models.data.biases import fit_biases
from models.data.profile import Profile
from models.data.ratings import Ratings
from models.scorers.loved_category.model import BONUS, Affinities, Statistics

MOST_CATEGORIES = 64  # the most rated; an item has a bit for each
_MOST_USERS, _ITERATIONS = 3_000, 15
_MOST_RATINGS = 60  # a longer history counts as so many, or every slight leaning would be a certain love
_WELL_KNOWN = 300
_SMOOTHING = 0.2


def fit_affinities(ratings: Ratings, onboarded: Sequence[Profile]) -> tuple[Affinities, Ints]:
    """Also gives the categories that it covers, as positions in the ratings' own."""
    biases, users = fit_biases(ratings), ratings.user_count
    offsets, categories = biases.of_users(ratings), ratings.categories.as_matrix() > 0
    item_means = (biases.mean + biases.items).astype(np.float32)
    residuals = ratings.values - item_means[ratings.items]
    noise = max(float(np.std(residuals - np.repeat(offsets, ratings.per_user))), ratings.scale.span / 20)
    rating_shares = ratings.per_item @ categories / len(ratings)
    covered = np.sort(best(rating_shares, MOST_CATEGORIES))
    membership = categories[:, covered].astype(np.float32)
    well_known = best(ratings.per_item.astype(np.float64), _WELL_KNOWN)
    least_like = ratings.scale.least_liked - (ratings.scale.step or 0) / 2
    model = Affinities(
        item_means=item_means,
        item_shares=(ratings.per_item / users).astype(np.float32),
        like_shares=(ratings.likes_per_item / users).astype(np.float32),
        members=membership.astype(np.uint64) @ (np.uint64(1) << np.arange(len(covered), dtype=np.uint64)),
        prior=np.zeros((len(covered), len(BONUS))),
        rating_shares=rating_shares[covered],
        noise=np.array(noise),
        offset_variance=np.array(np.var(offsets) / noise**2 + 0.01),
        like_margin=np.array((item_means[well_known].mean() - least_like) / noise),
    )
    if not len(covered):
        return model, covered
    some = slice(None, None, users // _MOST_USERS + 1)
    ones, values = (ratings.as_matrix(each)[some] for each in (np.ones_like(residuals), residuals / noise))
    shrink = np.minimum(_MOST_RATINGS / ratings.per_user[some], 1)[:, None]
    count, total = (each.sum(axis=1)[:, None] * shrink for each in (ones, values))
    count_in, total_in = ((each @ membership).toarray() * shrink for each in (ones, values))
    ratios = model.log_ratios(Statistics(count, total, count_in, total_in, count, count_in))
    names = ratings.categories.names.at(covered)
    stated = np.array(
        [sum(name in own.interests and 1 / len(own.interests) for own in onboarded) for name in names]
    )
    return replace(model, prior=_mixture_weights(ratios, stated)), covered


def _mixture_weights(log_ratios: Floats, stated: Floats) -> Floats:
    """P(any love) × P(category) × P(strength). A user who stated interests counts for those categories."""
    highest = log_ratios.max(axis=(1, 2), initial=0)
    ratios, of_none = np.exp(log_ratios - highest[:, None, None]), np.exp(-highest)
    prior = np.full(ratios.shape[1:], 0.5 / ratios[0].size)
    flat = ratios.reshape(len(ratios), -1)
    for _ in range(_ITERATIONS):
        likelihoods = flat @ prior.ravel() + (1 - prior.sum()) * of_none
        counts = prior * ((1 / likelihoods) @ flat).reshape(prior.shape)
        by_category, by_strength = counts.sum(axis=1) + stated, counts.sum(axis=0)
        # Each is smoothed toward an even spread, so that no love is ruled out.
        spread = [normalised(each + 1 + _SMOOTHING * each.mean()) for each in (by_category, by_strength)]
        prior = (counts.sum() + 1) / (len(ratios) + 2) * np.outer(*spread)
    return prior
