"""Exposure, by a mixture of Bernoullis: a user belongs to one audience, which knows each item at some rate.

Only the most-rated items, the head, have a rate for each audience. An item of the tail is known in
proportion to its popularity and to the audience's activity.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress, no_progress, normalised
from models.compute.jit import kernel, subroutine
from models.compute.lanes import Width, add_to, aligned_zeros, load, padded, store, width_for
from models.compute.threads import together
from models.compute.top import best
from models.data.dataset import Dataset
from models.data.interactions import ANSWER, DONT_KNOW, EVENT, PICK
from models.data.matrix import RatingMatrix
from models.data.query import Query
from models.data.ratings import Ratings
from models.ratings.fitting import TRIAL_RESTARTS
from models.scorers.base import Feature, Scorer

_RATINGS_PER_SHARD = 500_000
TAIL = -1
_Tables = tuple[Floats, Ints, Floats, Floats]
LEAST_RATE, MOST_RATE = 1e-5, 0.999  # no single answer may rule an audience out
_ITEMS_PER_DEGREE = 3


@dataclass(frozen=True, eq=False)
class HeadModel:
    """Only the head's items have parameters of their own. The others go by their popularity."""

    popularity: Floats  # [item]: the share of all users who rated it, or for groups who like it
    head: Ints

    @property
    def item_count(self) -> int:
        return len(self.popularity)

    @cached_property
    def places(self) -> Ints:
        """Each item's position in the head, or TAIL."""
        return places_in(self.head, len(self.popularity))


@dataclass(frozen=True, eq=False)
class Audiences(HeadModel):
    """The mixture's parameters. Each EM restart is an ensemble member, and their predictions are averaged."""

    rates: Floats  # [member, audience, head item]
    shares: Floats  # [member, audience]
    activity: Floats  # [member, audience]: its users' mean number of ratings, relative to everyone's

    def memberships(self, rated: Ints, asked: Mask, unknown: Ints) -> Floats:
        """Return the posterior P(audience), as [member, audience].

        An answer, known or unknown, is one Bernoulli trial at the audience's rate for that item. A
        volunteered rating is a draw from all that the audience knows, so it says nothing about how much the
        user knows.
        """
        return _memberships(rated, asked, unknown, self.shares, self._tables)

    def knows(self, memberships: Floats, items: Ints) -> Floats:
        """P(the user knows it), for each item."""
        return _knows(memberships, items, self._tables)

    def information(self, memberships: Floats, items: Ints) -> Floats:
        """The mutual information between knowing each item and the user's audience, in nats."""
        return _information(memberships, items, self._entropies, *self._tables[:2])

    @cached_property
    def _tables(self) -> _Tables:
        """The kernels' arguments, with the rates transposed to [head item, member, audience]."""
        by_item = aligned_zeros((len(self.head), *self.shares.shape))
        by_item[:] = self.rates.transpose(2, 0, 1)
        return by_item, self.places, self.popularity, self.activity

    @cached_property
    def _entropies(self) -> Floats:
        rates = self._tables[0]
        entropies: Floats = -rates * np.log(rates) - (1 - rates) * np.log1p(-rates)
        return entropies


def places_in(head: Ints, item_count: int) -> Ints:
    places = np.full(item_count, TAIL, dtype=np.int32)
    places[head] = np.arange(len(head))
    return places


@subroutine
def _tail_rate(popularity: np.float32, activity: np.float32) -> np.float32:
    return min(max(np.float32(popularity * activity), np.float32(LEAST_RATE)), np.float32(MOST_RATE))


@kernel
def _memberships(rated: Ints, asked: Mask, unknown: Ints, shares: Floats, tables: _Tables) -> Floats:
    rates, places, popularity, activity = tables
    members, audiences = shares.shape
    posterior, of_tail = shares.astype(np.float64).reshape(-1), np.empty(shares.size, np.float32)
    active, table = activity.reshape(-1), rates.reshape(len(rates), -1)
    inverse, count = np.empty(len(active), np.float32), len(rated) + len(unknown)
    for k in range(len(active)):
        inverse[k] = np.float32(1) / active[k]
    for n in range(count):
        item = rated[n] if n < len(rated) else unknown[n - len(rated)]
        if places[item] == TAIL:
            for k in range(len(active)):
                of_tail[k] = _tail_rate(popularity[item], active[k])
        rate = of_tail if places[item] == TAIL else table[places[item]]
        if n >= len(rated):
            for k in range(len(rate)):
                posterior[k] *= np.float32(1) - rate[k]
        elif asked[n]:
            for k in range(len(rate)):
                posterior[k] *= rate[k]
        else:
            for k in range(len(rate)):
                posterior[k] *= rate[k] * inverse[k]
        if n % 8 == 7 or n == count - 1:  # often enough to stay within a float's range
            for member in range(members):
                row, mass = posterior[member * audiences : (member + 1) * audiences], 0.0
                for k in range(audiences):
                    mass += row[k]
                for k in range(audiences):
                    row[k] = row[k] / mass + 1e-200  # never zero, so that later ratings can revive it
    memberships = np.empty(shares.size, np.float32)
    for k in range(len(memberships)):
        memberships[k] = posterior[k] if posterior[k] > 1e-12 else 0.0  # subnormal numbers are slow
    return memberships.reshape(members, audiences)


@subroutine
def _dot(first: Floats, second: Floats) -> np.float32:
    product = np.float32(0)
    for n in range(len(first)):
        product += first[n] * second[n]
    return product


@subroutine
def _weights(memberships: Floats) -> Floats:
    """Flat, and summing to 1. These kernels use loops, since array expressions take longer to compile."""
    flat, weights = memberships.reshape(-1), np.empty(memberships.size, np.float32)
    for k in range(len(flat)):
        weights[k] = flat[k] / np.float32(len(memberships))
    return weights


@kernel
def _knows(memberships: Floats, items: Ints, tables: _Tables) -> Floats:
    rates, places, popularity, activity = tables
    weights, table = _weights(memberships), rates.reshape(len(rates), -1)
    chances, active = np.empty(len(items), np.float32), _dot(weights, activity.reshape(-1))
    for n, item in enumerate(items):
        place = places[item]
        chances[n] = _tail_rate(popularity[item], active) if place == TAIL else _dot(weights, table[place])
    return chances


@kernel
def _information(memberships: Floats, items: Ints, entropies: Floats, rates: Floats, places: Ints) -> Floats:
    """Compute the mutual information. A tail item counts as independent of the audience, and gets zero."""
    members, audiences = memberships.shape
    information, one = np.zeros(len(items)), np.float32(1)
    weights, table = memberships.reshape(-1), entropies.reshape(len(entropies), -1)
    for n, item in enumerate(items):
        place = places[item]
        if place != TAIL:
            entropy = np.float32(0)
            for m in range(members):
                chance = np.float32(0)
                for k in range(audiences):
                    chance += memberships[m, k] * rates[place, m, k]
                entropy -= chance * math.log(chance) + (one - chance) * math.log(one - chance)
            information[n] = max(entropy - _dot(weights, table[place]), 0.0) / members
    return information


@dataclass(frozen=True)
class Settings:
    audiences: int = 64  # a multiple of the vectors' 16 lanes
    restarts: int = 8
    iterations: int = 12
    head: int = 10_000
    # Ratings are far from independent. Without tempering, one audience would take a user's whole posterior.
    temperature: float = 8.0
    pseudo_users: float = 2.0


class Counts(NamedTuple):
    """Expected counts for each audience."""

    raters: Floats  # [head item, audience]
    users: Floats
    ratings: Floats


def fit_audiences(
    ratings: RatingMatrix, settings: Settings, seed: int, progress: Progress = no_progress
) -> Audiences:
    popularity = (ratings.per_item / ratings.user_count).astype(np.float32)
    head = np.sort(best(popularity, settings.head))
    places = places_in(head, ratings.item_count)
    mean_ratings = len(ratings) / ratings.user_count
    shards = ratings.shards(_RATINGS_PER_SHARD)

    def run(random: np.random.Generator, report: Progress) -> tuple[Floats, Floats, Floats]:
        # Rates that differ at random split the users by chance, and EM finds the groups from there.
        logits = random.standard_normal((len(head), settings.audiences), dtype=np.float32) * 2
        base = np.zeros(settings.audiences, dtype=np.float32)
        for iteration in range(settings.iterations):
            counts = shards.total(expect, places, logits, base)
            rates, shares, activity = maximise(counts, popularity[head], mean_ratings, settings.pseudo_users)
            unknown = np.log1p(-rates)
            logits = (np.log(rates) - unknown) / settings.temperature
            base = np.log(shares) + unknown.sum(axis=0) / settings.temperature
            report((iteration + 1) / settings.iterations)
        return np.ascontiguousarray(rates.T), shares, activity

    streams = np.random.default_rng(seed).spawn(settings.restarts)
    members = together([partial(run, random) for random in streams], progress)
    return Audiences(popularity, head, *(np.array(tables) for tables in zip(*members, strict=True)))


def expect(ratings: Ratings, places: Ints, logits: Floats, base: Floats) -> Counts:
    """Tempered EM's E-step. A user's log weight for an audience is `base` plus their items' logits."""
    width = width_for(len(base))
    counts = Counts(aligned_zeros(logits.shape), np.zeros(len(base)), np.zeros(len(base)))
    tables = padded(logits, width), padded(base[None], width)
    _expect(ratings.starts, ratings.items, places, tables, counts, width)
    return counts


def maximise(
    counts: Counts, popularity: Floats, mean_ratings: float, pseudo_users: float
) -> tuple[Floats, Floats, Floats]:
    """The M-step: return rates, shares and activity.

    Pseudo-users shrink an audience's rates toward everyone's.
    """
    users = counts.users.astype(np.float32)
    activity = ((counts.ratings / mean_ratings + 0.1) / (users + 0.1)).astype(np.float32)
    typical = -np.expm1(np.log1p(-np.minimum(popularity, MOST_RATE))[:, None] * activity)  # 1 − (1 − p)^a
    rates = np.clip((counts.raters + pseudo_users * typical) / (users + pseudo_users), LEAST_RATE, MOST_RATE)
    return rates, normalised(users + 0.1), activity


@kernel
def _expect(
    starts: Ints, items: Ints, places: Ints, tables: tuple[Floats, ...], counts: Counts, width: Width
) -> None:
    (logits, base), (raters, users, ratings) = tables, counts
    weights = np.empty_like(base)
    for user in range(len(starts) - 1):
        rated = items[starts[user] : starts[user + 1]]
        log_weights = load(base, 0, width)
        for item in rated:
            if places[item] != TAIL:
                log_weights += load(logits, places[item], width)
        store(weights, 0, log_weights)
        row = weights[0]
        highest, mass = row.max(), 0.0
        for k in range(len(row)):
            row[k] = math.exp(row[k] - highest) if row[k] > highest - 16 else 0.0
            mass += row[k]
        for k in range(len(row)):
            row[k] /= mass
            users[k] += row[k]
            ratings[k] += row[k] * len(rated)
        membership = load(weights, 0, width)
        for item in rated:
            if places[item] != TAIL:
                add_to(raters, places[item], membership)


@dataclass(frozen=True, eq=False)
class ExposureScorer(Scorer):
    """`knows` is log P(the person knows the item)."""

    name = "exposure"
    provides = (Feature("knows", 0.7, (0.1, 2.0), for_responses=0.2),)

    audiences: Audiences

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self:
        settings = Settings(restarts=TRIAL_RESTARTS) if data.is_trial else Settings()
        if data.event_count:  # short visits, tempered as much, would all fall into one audience
            mild = max(len(data.feedback) / data.feedback.user_count / _ITEMS_PER_DEGREE, 1)
            settings = replace(settings, temperature=min(mild, settings.temperature))
        return cls(fit_audiences(data.feedback, settings, data.seed, progress))

    def memberships(self, query: Query) -> list[Floats]:
        """A picked or visited item is known. One that was passed over may be too, so it tells nothing."""
        own, found = query.summary, []
        is_known = (own.kinds <= PICK) & ((own.kinds != EVENT) | (own.weights > 0))
        is_asked, is_unknown = own.kinds == ANSWER, own.kinds == DONT_KNOW
        for first, end in pairwise(own.starts.tolist()):
            items, known = own.items[first:end], is_known[first:end]
            asked, unknown = is_asked[first:end][known], items[is_unknown[first:end]]
            found.append(self.audiences.memberships(items[known], asked, unknown))
        return found

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [np.log(list(map(self.audiences.knows, query.shared(self.memberships), items)))]
