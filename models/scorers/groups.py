"""A mixture of factor analysers over "likes it" and "knows it", for the most-rated items (the head).

Training users are clustered into groups. A user's responses weight the groups, the groups' means and
covariances are pooled by those weights, and the pooled Gaussian is conditioned on the responses.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, Progress, lazy, two_digits
from models.compute.jit import kernel
from models.compute.lanes import dot, fetch, halved_rows, weighted_rows, widened
from models.compute.shards import LocalShards
from models.compute.svd import leading_vectors
from models.compute.threads import in_parallel
from models.compute.top import best, best_eligible
from models.data.dataset import Dataset
from models.data.interactions import ANSWER, DISLIKE, DONT_KNOW, NEAR, PICK, RATING
from models.data.query import Query
from models.data.ratings import Ratings
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.exposure import TAIL, HeadModel

_HEAD = 10_000
_FACTORS, _MORE_FACTORS, _MANY_ITEMS = 48, 64, 5_000  # with more, screens of covers are chosen worse
_USERS_PER_FACTOR, _ROUNDS = 8, 5
_CLUSTERINGS, _GROUPS, _CLUSTERED_FACTORS, _ITERATIONS = 4, 64, 16, 12
_LEAST_MEMBERS, _LEAST_RATERS = 10, 2  # so that no single user shows through
_PSEUDO_USERS = 2.0
_UNLIKED = 0.3  # what a rating that is no like counts for in the SVD
_ITEM_POWER, _USER_POWER = 0.15, 0.35  # by which the SVD marks down popular items and active users

_Matrix = sparse.csr_array
LIKES, KNOWS = 0, 1

_TAP_RATE = 0.9  # people overlook some covers that they like
_NOISE, _UNPICKED_NOISE = 0.03, 0.02  # added to a response's variance, as in ridge regression
_LEAST_RESIDUAL = 0.02
# The likelihood is tempered until so many users, and such a share of all, still have weight.
_LEAST_USERS, _LEAST_SHARE = 300, 1 / 8
_MOST_SHARE = 0.4  # with few users
_TEMPERING, _TEMPERINGS = 0.75, 14
_NEGLIGIBLE = 0.5  # a group whose likelihood is below this share of the mean one is left out
_LEAST_GAP = 1e-3  # between knowing and liking
_BEND, _LEAST_CHANCE = 0.3, np.float32(1e-6)
_MOST_READ = 1_000


class Responses(NamedTuple):
    """Places in the head. What was only shown as a cover says nothing about knowing it."""

    places: Ints
    likes: Floats
    knows: Floats
    is_cover: Mask


@dataclass(frozen=True, eq=False)
class Groups(HeadModel):
    shares: Floats  # [group]: of several clusterings, which each cover all users
    user_count: Ints
    means: Floats  # [LIKES or KNOWS, group, head item]
    loadings: Floats  # [LIKES or KNOWS, head item, factor]
    factor_means: Floats  # [group, factor]
    factor_moments: Floats  # [group, factor × factor]: the mean of z zᵀ

    def weights(self, responses: Responses) -> Floats:
        """The tempered posterior over the groups."""
        least = min(max(_LEAST_USERS / int(self.user_count), _LEAST_SHARE), _MOST_SHARE)
        return _weights(*responses, self.by_item, self.shares, least)

    # The tables as requests read them.

    @cached_property
    def by_item(self) -> Ints:
        """The means as [head item, LIKES or KNOWS, group]."""
        return halved_rows(self.means.transpose(2, 0, 1))

    @cached_property
    def by_group(self) -> tuple[Ints, Ints]:
        """The means of likes, and the moments."""
        return halved_rows(self.means[LIKES]), halved_rows(self.factor_moments)

    @cached_property
    def of_likes(self) -> Ints:
        """The loadings."""
        return halved_rows(self.loadings[LIKES])


class GroupPosterior:
    """The pooled Gaussian, conditioned on one user's responses."""

    def __init__(self, groups: Groups, responses: Responses) -> None:
        self.groups = groups
        self._weights = weights = groups.weights(responses)
        centre = weights.dot(groups.factor_means)
        moments = weighted_rows(groups.by_group[1], weights)[: len(centre) ** 2]
        self._prior = moments.reshape(len(centre), -1) - centre[:, None] * centre
        self.shift, self.covariance = _conditioned(
            self._prior, *responses[1:], *self.observe(responses.places)
        )

    def observe(self, places: Ints) -> tuple[Floats, Floats, Floats]:
        """Before any response: the means [2, item], loadings [2, item, factor] and noise [item, 2, 2]."""
        loadings = self.groups.loadings.take(places, axis=1)
        moved = loadings.reshape(-1, len(self._prior)).dot(self._prior).reshape(loadings.shape)
        means, noise = _residuals(self.groups.by_item, self._weights, places, loadings, moved)
        return means, loadings, noise

    @lazy
    def likes(self) -> Floats:
        """P(likes) for the head."""
        return _likes(weighted_rows(self.groups.by_group[0], self._weights), self.groups.of_likes, self.shift)

    def likes_of(self, items: Ints) -> Floats:
        """For any trained items. One beyond the head is liked in proportion to its popularity."""
        groups = self.groups
        if len(groups.head) == len(groups.popularity):
            return self.likes[items]
        places, activity = groups.places[items], self.likes.sum() / groups.popularity[groups.head].sum()
        return np.where(places == TAIL, groups.popularity[items] * activity, self.likes[places])


@kernel
def _weights(
    places: Ints, liked: Floats, known: Floats, is_cover: Mask, means: Ints, shares: Floats, least: float
) -> Floats:
    """The likelihood is tempered until the weights' effective share of the users is at least `least`."""
    logs, chances, weights = np.zeros(len(shares)), np.ones(len(shares)), np.empty_like(shares)
    for n, place in enumerate(places):
        for group in range(len(shares)):
            likes, knows = widened(means[place, LIKES, group]), widened(means[place, KNOWS, group])
            otherwise = 1 - _TAP_RATE * likes if is_cover[n] else knows - likes if known[n] else 1 - knows
            chances[group] *= liked[n] * likes + (1 - liked[n]) * max(otherwise, _LEAST_GAP)
        for group in range(len(shares) if (len(places) - n) % 50 == 1 else 0):  # before they underflow
            logs[group], chances[group] = logs[group] + np.log(chances[group]), 1
    highest, power, mass = logs.max(), 1.0, 0.0
    for _ in range(_TEMPERINGS):
        mass = squares = 0.0
        for group, share in enumerate(shares):
            own = np.exp(np.float32(max(power * (logs[group] - highest), -30.0)))
            weights[group], mass, squares = own, mass + own * share, squares + own * own * share
        if mass * mass >= least * squares:
            break
        power *= _TEMPERING
    negligible, mass = _NEGLIGIBLE * mass, 0.0
    for group, share in enumerate(shares):
        weights[group] *= share * (weights[group] >= negligible)
        mass += weights[group]
    for group in range(len(shares)):
        weights[group] /= mass
    return weights


@kernel
def _residuals(
    table: Ints, weights: Floats, places: Ints, loadings: Floats, moved: Floats
) -> tuple[Floats, Floats]:
    """The means, and what the factors leave of the covariances."""
    means, noise = np.empty((2, len(places)), np.float32), np.empty((len(places), 2, 2), np.float32)
    for place in places:
        fetch(table, 2 * place * table.shape[2], 2 * (place + 1) * table.shape[2])
    for n, place in enumerate(places):
        for kind in range(2):
            mean = np.float32(0)
            for group in range(len(weights)):
                mean += weights[group] * widened(table[place, kind, group])
            left = mean * (1 - mean) - dot(moved[kind, n], loadings[kind, n])
            means[kind, n], noise[n, kind, kind] = mean, max(left, _LEAST_RESIDUAL)
        # To like is to know, so the two have the covariance P(likes) (1 − P(knows)).
        both = means[LIKES, n] * (1 - means[KNOWS, n]) - dot(moved[LIKES, n], loadings[KNOWS, n])
        noise[n, 0, 1] = noise[n, 1, 0] = min(max(float(both), 0), math.sqrt(noise[n, 0, 0] * noise[n, 1, 1]))
        noise[n, 0, 0], noise[n, 1, 1] = noise[n, 0, 0] + _NOISE, noise[n, 1, 1] + _NOISE
    return means, noise


@kernel
def _conditioned(
    prior: Floats,
    likes: Floats,
    knows: Floats,
    is_cover: Mask,
    means: Floats,
    loadings: Floats,
    noise: Floats,
) -> tuple[Floats, Floats]:
    """The factors' mean and covariance, by a Kalman filter. Knowing is taken net of what liking told."""
    size, covariance = len(prior), prior.copy()
    shift, row, pull = np.zeros(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    for n in range(len(likes)):
        for kind in range(1 if is_cover[n] else 2):
            variance = noise[n, 0, 0] + _UNPICKED_NOISE * (is_cover[n] and likes[n] == 0)
            surprise, slope = likes[n] - means[LIKES, n], kind * noise[n, 0, 1] / variance
            if kind == KNOWS:
                variance = noise[n, 1, 1] - slope * noise[n, 0, 1]
                surprise = knows[n] - means[KNOWS, n] - slope * surprise
            for k in range(size):
                row[k] = loadings[kind, n, k] - slope * loadings[LIKES, n, k]
            for k in range(size):
                pull[k] = dot(covariance[k], row)
            surprise, variance = surprise - dot(row, shift), variance + max(dot(row, pull), 0)
            for k in range(size):
                gain = np.float32(pull[k] / variance)
                shift[k] += gain * surprise
                for other in range(size):
                    covariance[k, other] -= gain * pull[other]
    return shift, covariance


@kernel
def _likes(pooled: Floats, loadings: Ints, shift: Floats) -> Floats:
    """A linear prediction may fall below 0, so it bends toward 0 instead."""
    found, own = np.empty(len(loadings), np.float32), np.zeros(loadings.shape[1], np.float32)
    for k in range(len(shift)):
        own[k] = shift[k]
    for item in range(len(found)):
        found[item] = pooled[item] + dot(own, loadings[item])
    for item in range(len(found)):
        bend = np.float32(_BEND) * pooled[item]
        found[item] = max(
            (found[item] + np.sqrt(found[item] ** 2 + bend * bend)) / np.float32(2), _LEAST_CHANCE
        )
    return found


@kernel
def _responses(items: Ints, kinds: Ints, likes: Floats, places: Ints) -> tuple[Ints, Floats, Floats, Mask]:
    found, is_cover, count = np.empty(len(items), np.int32), np.empty(len(items), np.bool_), 0
    liked, known = np.empty_like(likes), np.empty_like(likes)
    for at, kind in enumerate(kinds):
        found[count], liked[count], known[count] = places[items[at]], likes[at], kind <= PICK
        is_cover[count] = kind not in (RATING, ANSWER, DONT_KNOW)
        count += found[count] != TAIL and kind not in (DISLIKE, NEAR) and count < _MOST_READ
    return found[:count], liked[:count], known[:count], is_cover[:count]


def fit_groups(ratings: Ratings, seed: int) -> Groups:
    """A truncated SVD gives the factors, and k-means the groups. Only sums are kept."""
    random, users = np.random.default_rng(seed), ratings.user_count
    head = np.sort(best(ratings.per_item.astype(np.float64), _HEAD))
    is_shared = ratings.per_item[ratings.items] >= _LEAST_RATERS
    knows, likes = (
        ratings.as_matrix(each.astype(np.float32))[:, head]
        for each in (is_shared, is_shared & ratings.scale.liked(ratings.values))
    )
    likes.eliminate_zeros()
    factors = _factors(_UNLIKED * knows + (1 - _UNLIKED) * likes, random)
    points = _points(factors, likes)
    clusters = [members for own in random.spawn(_CLUSTERINGS) for members in _k_means(points, own)]
    sizes = np.array([len(members) for members in clusters])
    membership = sparse.csr_array(
        (np.ones(sizes.sum(), np.float32), np.concatenate(clusters), np.cumsum([0, *sizes])),
        shape=(len(clusters), users),
    )
    # Whitened factors make the loadings, which are least-squares fits, plain covariances.
    spreads, axes = np.linalg.eigh(np.atleast_2d(np.cov(factors.T, bias=True)))
    scales = np.where(spreads > 1e-6 * spreads.max() + 1e-9, np.maximum(spreads, 1e-9) ** -0.5, 0)
    factors = ((factors - factors.mean(axis=0)) @ (axes * scales * (users >= _LEAST_MEMBERS))).astype(
        np.float32
    )
    of_likes, of_knows = (_means(membership, sizes, each) for each in (likes, knows))
    return Groups(
        popularity=((ratings.likes_per_item + 0.5) / (users + 1)).astype(np.float32),
        head=head,
        shares=(sizes / sizes.sum()).astype(np.float32),
        user_count=np.array(users),
        means=two_digits(np.stack([of_likes, np.maximum(of_knows, of_likes + _LEAST_GAP)])),
        loadings=two_digits(
            np.stack(list(in_parallel(lambda each: each.T @ factors / users, [likes, knows])))
        ),
        factor_means=(membership @ factors / sizes[:, None]).astype(np.float32),
        factor_moments=two_digits(
            np.stack([(factors[own].T @ factors[own]).ravel() / len(own) for own in clusters])
        ),
    )


def _factors(interest: "_Matrix[Any]", random: np.random.Generator) -> Floats:
    """Each user's projection on the leading singular vectors."""
    users = interest.shape[0]
    item_weights = (interest.sum(axis=0) / users + 0.005) ** -_ITEM_POWER
    user_weights = ((interest.sum(axis=1) + 10) ** -_USER_POWER).astype(np.float32)
    weighted = sparse.csr_array(sparse.diags_array(user_weights) @ interest)
    halves = LocalShards([weighted[: users // 2], weighted[users // 2 :]])
    count = min(
        _MORE_FACTORS if interest.shape[1] > _MANY_ITEMS else _FACTORS, users // _USERS_PER_FACTOR + 1
    )
    _, vectors = leading_vectors(halves, item_weights, count, _ROUNDS, random)
    factors: Floats = interest @ (vectors * item_weights[:, None]).astype(np.float32)
    return factors


def _points(factors: Floats, likes: "_Matrix[Any]") -> Floats:
    """What is clustered. Activity is damped, or the most active users would take most of the groups."""
    points: Floats = factors[:, :_CLUSTERED_FACTORS] * (likes.sum(axis=1)[:, None] + 1) ** -0.25
    return points.astype(np.float32)


def _k_means(points: Floats, random: np.random.Generator) -> list[Ints]:
    """The members of each group. In the last rounds, a group that is too small goes to its neighbours."""
    from scipy.cluster.vq import vq  # a server need not spend the time to import it

    count = min(_GROUPS, len(points) // (2 * _LEAST_MEMBERS) + 1)
    centres = points[random.choice(len(points), count, replace=False)]
    for iteration in range(_ITERATIONS):
        labels = vq(points, centres, check_finite=False)[0]
        sizes = np.bincount(labels, minlength=len(centres))
        least = min(_LEAST_MEMBERS, sizes.max()) if iteration >= _ITERATIONS - 2 else 1
        sums = np.column_stack([np.bincount(labels, column, len(centres)) for column in points.T])
        kept = np.flatnonzero(sizes >= least)
        before, centres = centres[kept], (sums[kept] / sizes[kept, None]).astype(np.float32)
    labels = vq(points, before, check_finite=False)[0]  # each group keeps its members, and may gain some
    return [members for group in range(len(before)) if len(members := np.flatnonzero(labels == group))]


def _means(membership: "_Matrix[Any]", sizes: Ints, matrix: "_Matrix[Any]") -> Floats:
    """[group, item]. Pseudo-users pull a group toward everyone, at the group's own activity."""
    sums, overall = (membership @ matrix).toarray(), matrix.sum(axis=0) / matrix.shape[0]
    activity = (sums.sum(axis=1) + 1) / (sizes * overall.sum() + 1)
    typical = np.minimum(activity[:, None] * overall, 0.9)
    means: Floats = ((sums + _PSEUDO_USERS * typical) / (sizes[:, None] + _PSEUDO_USERS)).clip(1e-4, 0.99)
    return means.astype(np.float32)


@dataclass(frozen=True, eq=False)
class GroupScorer(Scorer):
    """`groups` is log P(the person knows and likes the item). What was volunteered does without it."""

    name = "groups"
    provides = (Feature("groups", is_fixed=True, for_responses=0.9),)
    turns = 6

    groups: Groups

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        return cls(fit_groups(data.sample, data.seed))

    def posterior(self, query: Query) -> GroupPosterior:
        own = query.summary
        return GroupPosterior(
            self.groups, Responses(*_responses(own.items, own.kinds, own.likes, self.groups.places))
        )

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [np.log(query.for_each(items, lambda each, own: each.shared(self.posterior).likes_of(own)))]

    def propose(self, query: Query, eligible: Mask) -> Ints:
        head = self.groups.head
        likes = (each.shared(self.posterior).likes for each in query)
        return np.array([best_eligible(head, own, eligible, SHORTLIST) for own in likes])
