"""Finding the groups and the factors."""

from typing import Any

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, round_to_bfloat16
from models.compute.shards import LocalShards
from models.compute.svd import leading_vectors
from models.compute.threads import in_parallel
from models.compute.top import best
from models.data.ratings import Ratings
from models.scorers.groups.posterior import LEAST_GAP, Groups

_HEAD = 10_000
_FACTORS, _MORE_FACTORS, _MANY_ITEMS = 48, 64, 5_000  # with more, covers are chosen worse
_USERS_PER_FACTOR, _ROUNDS = 8, 5
_CLUSTERINGS, _GROUPS, _CLUSTERED_FACTORS, _ITERATIONS = 4, 64, 16, 12
_LEAST_MEMBERS, _LEAST_RATERS = 10, 2  # so that no single user shows through
_PSEUDO_USERS = 2.0
_UNLIKED = 0.3  # what a rating that is no like counts for in the SVD
_ITEM_POWER, _USER_POWER = 0.15, 0.35  # by which the SVD marks down popular items and active users

_Matrix = sparse.csr_array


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
        means=round_to_bfloat16(np.stack([of_likes, np.maximum(of_knows, of_likes + LEAST_GAP)])),
        loadings=round_to_bfloat16(
            np.stack(list(in_parallel(lambda each: each.T @ factors / users, [likes, knows])))
        ),
        factor_means=(membership @ factors / sizes[:, None]).astype(np.float32),
        factor_moments=round_to_bfloat16(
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
