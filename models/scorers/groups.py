"""A mixture of factor analysers over "likes it" and "knows it", for the most-rated items (the head).

Training users are clustered into groups. A user's responses weight the groups, the groups' means and
covariances are pooled by those weights, and the pooled Gaussian is conditioned on the responses.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, Progress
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
_FACTORS, _USERS_PER_FACTOR, _ROUNDS = 120, 8, 5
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
_UNOBSERVED = 1e6
_BEND, _LEAST_CHANCE = 0.3, np.float32(1e-6)
_POWERS = (0.75 ** np.arange(14)).astype(np.float32)[:, None]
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

    @cached_property
    def by_item(self) -> Floats:
        """The means as [LIKES or KNOWS, head item, group]."""
        return np.ascontiguousarray(self.means.swapaxes(1, 2))

    def weights(self, responses: Responses) -> Floats:
        """The tempered posterior over the groups."""
        likes, knows = self.by_item[:, responses.places]
        liked, known, is_cover = (
            responses.likes[:, None],
            responses.knows[:, None],
            responses.is_cover[:, None],
        )
        otherwise = np.where(is_cover, 1 - _TAP_RATE * likes, np.where(known > 0, knows - likes, 1 - knows))
        logs = np.log(liked * likes + (1 - liked) * otherwise).sum(axis=0)
        tempered = np.exp(_POWERS * (logs - logs.max()))
        effective = (tempered @ self.shares) ** 2 / (tempered**2 @ self.shares)
        is_enough = effective >= min(max(_LEAST_USERS / int(self.user_count), _LEAST_SHARE), _MOST_SHARE)
        is_enough[-1] = True
        weights: Floats = tempered[is_enough.argmax()] * self.shares
        weights /= weights.sum()
        return weights


class GroupPosterior:
    """The pooled Gaussian, conditioned on one user's responses."""

    def __init__(self, groups: Groups, responses: Responses) -> None:
        self.groups = groups
        self._weights = weights = groups.weights(responses)
        centre = weights @ groups.factor_means
        self._prior = (weights @ groups.factor_moments).reshape(len(centre), -1) - np.outer(centre, centre)
        self.shift: Floats = np.zeros_like(centre)
        self.covariance: Floats = self._prior
        if not len(places := responses.places):
            return
        means, loadings, noise = self.observe(places)
        noise[:, LIKES, LIKES] += _UNPICKED_NOISE * (responses.is_cover & (responses.likes == 0))
        noise[responses.is_cover, KNOWS, KNOWS] = _UNOBSERVED
        # With each response's noise whitened, the update needs one solve of the factors' size at most.
        whiten = np.linalg.inv(np.linalg.cholesky(noise))
        rows = (whiten @ loadings).reshape(-1, len(centre))
        surprises = (
            whiten @ (np.column_stack([responses.likes, responses.knows]) - means)[..., None]
        ).ravel()
        if len(rows) < len(centre):
            pulls = rows @ self._prior
            explained = pulls.T @ np.linalg.solve(pulls @ rows.T + np.eye(len(rows), dtype=np.float32), pulls)
            self.covariance = self._prior - explained
        else:
            precision = self._prior @ (rows.T @ rows) + np.eye(len(centre), dtype=np.float32)
            self.covariance = np.linalg.solve(precision, self._prior)
        self.shift = self.covariance @ (surprises @ rows)

    def observe(self, places: Ints) -> tuple[Floats, Floats, Floats]:
        """Before any response: the means [item, 2], loadings [item, 2, factor] and noise [item, 2, 2]."""
        means = (self.groups.by_item[:, places] @ self._weights).T
        loadings = self.groups.loadings[:, places].swapaxes(0, 1)
        # To like is to know, so the two have the covariance P(likes) (1 − P(knows)).
        whole = means[:, :, None] * (1 - means[:, None, :])
        whole[:, KNOWS, LIKES] = whole[:, LIKES, KNOWS]
        moved = (loadings.reshape(-1, len(self._prior)) @ self._prior).reshape(loadings.shape)
        residual = whole - np.einsum("nkf,nlf->nkl", moved, loadings)
        own = np.maximum(residual[:, (0, 1), (0, 1)], _LEAST_RESIDUAL)
        residual[:, 0, 1] = residual[:, 1, 0] = residual[:, 0, 1].clip(0, np.sqrt(own.prod(axis=1)))
        residual[:, (0, 1), (0, 1)] = own + _NOISE
        return means, loadings, residual

    @cached_property
    def pooled(self) -> Floats:
        """P(likes) for the head, from the groups' weights alone."""
        pooled: Floats = self._weights @ self.groups.means[LIKES]
        return pooled

    @cached_property
    def likes(self) -> Floats:
        """P(likes) for the head. A linear prediction may fall below 0, so it bends toward 0 instead."""
        linear, bend = self.pooled + self.groups.loadings[LIKES] @ self.shift, _BEND * self.pooled
        likes: Floats = (linear + np.sqrt(linear**2 + bend**2)) / 2
        return np.maximum(likes, _LEAST_CHANCE)

    def likes_of(self, items: Ints) -> Floats:
        """For any trained items. One beyond the head is liked in proportion to its popularity."""
        groups = self.groups
        if len(groups.head) == len(groups.popularity):
            return self.likes[items]
        places, activity = groups.places[items], self.likes.sum() / groups.popularity[groups.head].sum()
        return np.where(places == TAIL, groups.popularity[items] * activity, self.likes[places])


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
        means=np.stack([of_likes, np.maximum(of_knows, of_likes + np.float32(1e-3))]),
        loadings=np.stack(list(in_parallel(lambda each: each.T @ factors / users, [likes, knows]))),
        factor_means=(membership @ factors / sizes[:, None]).astype(np.float32),
        factor_moments=np.stack([(factors[own].T @ factors[own]).ravel() / len(own) for own in clusters]),
    )


def _factors(interest: "_Matrix[Any]", random: np.random.Generator) -> Floats:
    """Each user's projection on the leading singular vectors."""
    users = interest.shape[0]
    item_weights = (interest.sum(axis=0) / users + 0.005) ** -_ITEM_POWER
    user_weights = ((interest.sum(axis=1) + 10) ** -_USER_POWER).astype(np.float32)
    weighted = sparse.csr_array(sparse.diags_array(user_weights) @ interest)
    halves = LocalShards([weighted[: users // 2], weighted[users // 2 :]])
    count = min(_FACTORS, users // _USERS_PER_FACTOR + 1)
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
        places = self.groups.places[own.items]
        kept = np.flatnonzero((places != TAIL) & (own.kinds != DISLIKE) & (own.kinds != NEAR))[:_MOST_READ]
        kinds = own.kinds[kept]
        is_cover = (kinds != RATING) & (kinds != ANSWER) & (kinds != DONT_KNOW)
        knows = (kinds <= PICK).astype(np.float32)
        return GroupPosterior(self.groups, Responses(places[kept], own.likes[kept], knows, is_cover))

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [np.log(query.for_each(items, lambda each, own: each.shared(self.posterior).likes_of(own)))]

    def propose(self, query: Query, eligible: Mask) -> Ints:
        head = self.groups.head
        likes = (each.shared(self.posterior).likes for each in query)
        return np.array([best_eligible(head, own, eligible, SHORTLIST) for own in likes])
