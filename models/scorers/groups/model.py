"""A mixture of factor analysers over "likes it" and "knows it", for the most-rated items (the head).

Training users are clustered into groups. A user's responses weight the groups, the groups' means and
covariances are pooled by those weights, and the pooled Gaussian is conditioned on the responses.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.scorers.exposure.mixture import TAIL, places_in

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


class Responses(NamedTuple):
    """Places in the head. What was only shown as a cover says nothing about knowing it."""

    places: Ints
    likes: Floats
    knows: Floats
    is_cover: Mask


@dataclass(frozen=True, eq=False)
class Groups:
    popularity: Floats  # [item]: the share of users who like it, for those beyond the head
    head: Ints
    shares: Floats  # [group]: of several clusterings, which each cover all users
    user_count: Ints
    means: Floats  # [LIKES or KNOWS, group, head item]
    loadings: Floats  # [LIKES or KNOWS, head item, factor]
    factor_means: Floats  # [group, factor]
    factor_moments: Floats  # [group, factor × factor]: the mean of z zᵀ

    @property
    def item_count(self) -> int:
        return len(self.popularity)

    @cached_property
    def places(self) -> Ints:
        """Each item's position in the head, or TAIL."""
        return places_in(self.head, len(self.popularity))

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
