"""A posterior over hypotheses: the user loves one category at one of a few strengths, or none.

A rating is the item's mean, plus the user's own offset, plus a bonus within the loved category, plus noise.
The offset is integrated out, so only ratings relative to the user's others count. A lover also comes across
the category's items more often.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from models.compute.arrays import Floats, Ints, Mask, Progress, normalised
from models.compute.top import best, best_eligible
from models.data.biases import fit_biases
from models.data.dataset import Dataset
from models.data.interactions import DONT_KNOW, NO_PICK, PICK
from models.data.matrix import chosen_ratings
from models.data.profile import Profile
from models.data.query import Query
from models.data.ratings import Ratings
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.scorers.base import SHORTLIST, Feature, Scorer

MOST_CATEGORIES = 64  # the most rated; an item has a bit for each
_MOST_USERS, _ITERATIONS = 3_000, 15
_MOST_RATINGS = 60  # a longer history counts as so many, or every slight leaning would be a certain love
_WELL_KNOWN = 300
_SMOOTHING = 0.2
# For each strength: the bonus within the category and the penalty outside it, both in units of the noise,
# and the factor on exposure. How common each is, is learned.
_STRENGTHS = [(up, down * up, more) for up, down, more in product((0.4, 0.9, 1.8), (0, 0.5), (1.3, 2.5))]
BONUS, PENALTY, EXPOSURE = np.array(_STRENGTHS).T
_GAP = BONUS + PENALTY
_BEFORE_PICKS = 3.0  # pseudo-picks that pull a user's activity toward the usual one
_STATED_SHARE = 0.7  # of the prior, for the categories that the user named
_SURE = 0.8
_PROBES, _PROPOSED = 15, 100  # of each category


class Statistics(NamedTuple):
    """Sufficient statistics. Leading axes, if any, are users; the last is the category's, or has length 1."""

    rated: Floats
    total: Floats  # of the residuals, in units of the noise
    count_in: Floats
    total_in: Floats
    chosen: Floats  # how many were volunteered
    chosen_in: Floats


@dataclass(frozen=True, eq=False)
class Loves:
    item_means: Floats
    item_shares: Floats  # [item]: of users who rated it
    like_shares: Floats
    members: Ints  # [item]: a bit for each category that it is in
    prior: Floats  # [category, strength]; what is missing to 1 is "none"
    rating_shares: Floats  # [category]: of all ratings
    noise: Floats  # the standard deviation of a rating about its expectation
    offset_variance: Floats  # of users, in units of the noise
    like_margin: Floats  # how far a well-known item's mean is above the least like, in units of the noise

    @property
    def item_count(self) -> int:
        return len(self.members)

    def membership(self, items: Ints) -> Floats:
        """[item, category]"""
        bits = np.unpackbits(self.members[items].view(np.uint8), bitorder="little").reshape(len(items), 64)
        return bits[:, : len(self.prior)].astype(np.float32)

    def log_ratios(self, seen: Statistics) -> Floats:
        """log P(ratings | hypothesis) / P(ratings | none), as [..., category, strength]."""
        count, total, count_in, total_in, chosen, chosen_in = (each[..., None] for each in seen)
        shrink = self.offset_variance / (1 + count * self.offset_variance)
        moved = _GAP * count_in - PENALTY * count  # the sum of the hypothesis's shifts
        squares = BONUS**2 * count_in + PENALTY**2 * (count - count_in)
        of_values = _GAP * total_in - PENALTY * total - squares / 2 - shrink * moved * (total - moved / 2)
        of_choice = chosen_in * np.log(EXPOSURE) - chosen * np.log1p(
            (EXPOSURE - 1) * self.rating_shares[:, None]
        )
        ratios: Floats = of_values + of_choice
        return ratios

    def response_log_ratios(self, yeses: Ints, noes: Ints, shares: Floats, factors: Floats) -> Floats:
        """The same for yes-or-no responses, whose chance p a hypothesis raises to 1 − (1 − p)^factor."""
        items = np.concatenate([yeses, noes])
        if not len(items):
            return np.zeros_like(self.prior)
        activity = (len(yeses) + _BEFORE_PICKS) / (shares[items].sum() + _BEFORE_PICKS)
        of_no = np.log1p(-np.clip(shares[items] * activity, 1e-3, 0.9))[:, None]
        ratios = (factors - 1) * of_no
        ratios[: len(yeses)] = np.log(np.expm1(factors * of_no[: len(yeses)]) / np.expm1(of_no[: len(yeses)]))
        summed: Floats = self.membership(items).T @ ratios
        return summed

    def like_ratios(self, offset: Floats | float) -> Floats:
        """For each strength, how much likelier a known item is liked within the category than outside it."""
        outside = self.like_margin + offset - PENALTY
        ratios: Floats = (ndtr(outside + _GAP) + 0.02) / (ndtr(outside) + 0.02)
        return ratios


class LovePosterior:
    def __init__(self, model: Loves, prior: Floats, seen: Statistics, of_responses: Floats) -> None:
        logs = np.log(prior) + model.log_ratios(seen) + of_responses
        highest = logs.max(initial=0)
        chances = np.exp(logs - highest)
        self.chances: Floats = chances / (chances.sum() + (1 - prior.sum()) * np.exp(-highest))
        moved = _GAP * seen.count_in[:, None] - PENALTY * seen.rated
        offsets = (seen.total - moved) * model.offset_variance / (1 + seen.rated * model.offset_variance)
        # For each category: the expected excess of P(likes) over an item outside it, as a share of that.
        self.lifts: Floats = (self.chances * (EXPOSURE * model.like_ratios(offsets) - 1)).sum(axis=1)

    def information(self, membership: Floats) -> Floats:
        """What a rating of each item would teach about the hypothesis: ½ log(1 + its bonus's variance)."""
        mean, square = membership @ (self.chances @ _GAP), membership @ (self.chances @ _GAP**2)
        gains: Floats = np.log1p(np.maximum(square - mean**2, 0)) / 2
        return gains


def fit_loves(ratings: Ratings, onboarded: Sequence[Profile]) -> tuple[Loves, Ints]:
    """EM learns how common each love is. Also gives the positions of the categories that it covers."""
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
    model = Loves(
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


@dataclass(frozen=True, eq=False)
class LovedCategoryScorer(Scorer):
    """`loved_category` is the log of the expected factor by which the love raises P(likes)."""

    name = "loved_category"
    provides = (Feature("loved_category", is_fixed=True, for_responses=1.0),)
    turns = 2

    model: Loves
    names: Vocabulary
    reads_values: bool  # false if it was fitted on no scale that ratings are on

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if not len(data.categories.names):
            return None
        # It learns from the ratings' values, which events would blur.
        ratings = data.ratings if data.event_count else None
        sample = data.sampled(chosen_ratings(ratings)) if ratings else data.sample
        model, covered = fit_loves(sample, data.onboarded)
        return cls(model, Vocabulary(data.categories.names.at(covered)), data.ratings is not None)

    def posterior(self, query: Query) -> LovePosterior:
        history, model, prior = query.ratings, self.model, self.model.prior
        stated = self.names.positions(query.interests)
        if len(stated := stated[stated != UNKNOWN]):
            prior = prior * (1 - _STATED_SHARE)
            prior[stated] += _STATED_SHARE / len(stated) * model.prior.sum(axis=0) / model.prior.sum()
        inside, chosen = model.membership(history.items), ~history.asked
        residuals = (history.values - model.item_means[history.items]) / model.noise * self.reads_values
        count, total, chosen_count = np.array([[len(residuals)], [residuals.sum()], [chosen.sum()]])
        seen = Statistics(count, total, inside.sum(axis=0), residuals @ inside, chosen_count, chosen @ inside)
        unknown, picked, unpicked = map(query.items_of, (DONT_KNOW, PICK, NO_PICK))
        answered = history.items[history.asked]
        of_knowing = model.response_log_ratios(answered, unknown, model.item_shares, EXPOSURE)
        of_picking = model.response_log_ratios(picked, unpicked, model.like_shares, self._lifts)
        return LovePosterior(model, prior, seen, of_knowing + of_picking)

    def features(self, query: Query, items: Ints) -> list[Floats]:
        inside = self.model.membership
        lifts = query.for_each(items, lambda each, own: inside(own) @ each.shared(self.posterior).lifts)
        return [np.log1p(lifts)]

    def propose(self, query: Query, eligible: Mask) -> Ints:
        items, inside = self._well_known
        lifts = (inside @ each.shared(self.posterior).lifts for each in query)
        scores = (self.model.like_shares[items] * each for each in lifts)
        return np.array([best_eligible(items, each, eligible, SHORTLIST) for each in scores])

    def loved(self, query: Query) -> list[str]:
        """The category that the person all but surely loves, if there is one."""
        return self.names.at(np.flatnonzero(query.shared(self.posterior).chances.sum(axis=1) > _SURE))

    @cached_property
    def probes(self) -> Ints:
        """The best-known items of every category, by which its love can be tested."""
        return self._best_of_each(_PROBES)

    @cached_property
    def _well_known(self) -> tuple[Ints, Floats]:
        items = self._best_of_each(_PROPOSED)
        return items, self.model.membership(items)

    def _best_of_each(self, count: int) -> Ints:
        members, shares = self.model.members, self.model.item_shares
        inside = (np.flatnonzero(members >> np.uint64(bit) & np.uint64(1)) for bit in range(len(self.names)))
        return np.unique(np.concatenate([own[best(shares[own], count)] for own in inside]))

    @cached_property
    def _lifts(self) -> Floats:
        lifts: Floats = EXPOSURE * self.model.like_ratios(0.0)
        return lifts
