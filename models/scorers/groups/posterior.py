"""The groups, and what one user's responses make of them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, lazy
from models.compute.jit import kernel
from models.compute.lanes import bfloat16_rows, dot, fetch, from_bfloat16, weighted_rows
from models.scorers.exposure import TAIL, HeadModel

LIKES, KNOWS = 0, 1

_TAP_RATE = 0.9  # people overlook some covers that they like
_NOISE, _UNPICKED_NOISE = 0.03, 0.02  # added to a response's variance, as in ridge regression
_LEAST_RESIDUAL = 0.02
# The likelihood is tempered until so many users, and such a share of all, still have weight.
_LEAST_USERS, _LEAST_SHARE = 300, 1 / 8
_MOST_SHARE = 0.4  # with few users
_TEMPERING, _TEMPERINGS = 0.75, 14
_NEGLIGIBLE = 0.5  # a group whose likelihood is below this share of the mean one is left out
LEAST_GAP = 1e-3  # between knowing and liking
_BEND, _LEAST_CHANCE = 0.3, np.float32(1e-6)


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
        return bfloat16_rows(self.means.transpose(2, 0, 1))

    @cached_property
    def by_group(self) -> tuple[Ints, Ints]:
        """The means of likes, and the moments."""
        return bfloat16_rows(self.means[LIKES]), bfloat16_rows(self.factor_moments)

    @cached_property
    def of_likes(self) -> Ints:
        """The loadings."""
        return bfloat16_rows(self.loadings[LIKES])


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
            likes = from_bfloat16(means[place, LIKES, group])
            knows = from_bfloat16(means[place, KNOWS, group])
            otherwise = 1 - _TAP_RATE * likes if is_cover[n] else knows - likes if known[n] else 1 - knows
            chances[group] *= liked[n] * likes + (1 - liked[n]) * max(otherwise, LEAST_GAP)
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
                mean += weights[group] * from_bfloat16(table[place, kind, group])
            left = mean * (1 - mean) - dot(moved[kind, n], loadings[kind, n])
            means[kind, n], noise[n, kind, kind] = mean, max(float(left), _LEAST_RESIDUAL)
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
