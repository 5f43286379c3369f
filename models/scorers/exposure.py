"""Exposure, by a mixture of Bernoullis: a user belongs to one audience, which knows each item at some rate.

Only the most-rated items, the head, have a rate for each audience. An item of the tail is known in
proportion to its popularity and to the audience's activity.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress, no_progress, normalised, round_to_bfloat16
from models.compute.jit import kernel
from models.compute.lanes import (
    LANES,
    ONE_VECTOR,
    Width,
    add_to,
    aligned_zeros,
    bfloat16_rows,
    dot,
    exp,
    fetch,
    highest_lane,
    load,
    padded,
    prefetch,
    scratch,
    store,
    total,
    where_below,
    width_for,
    zero,
)
from models.compute.table import Sets
from models.compute.threads import together
from models.compute.top import best
from models.data.dataset import Dataset
from models.data.interactions import ANSWER, DONT_KNOW, EVENT, PICK
from models.data.matrix import RatingMatrix
from models.data.query import Query
from models.data.ratings import Ratings
from models.data.summary import Summary
from models.ratings.fitting import TRIAL_RESTARTS
from models.scorers.base import Feature, Scorer

_RATINGS_PER_SHARD = 500_000
TAIL = -1
_Tables = tuple[Ints, Ints, Floats, Floats]
LEAST_RATE, MOST_RATE = 1e-5, 0.996  # no single answer may rule an audience out
_ITEMS_PER_DEGREE = 3
_FACTORS_AT_ONCE = 5
_CACHED_ROWS, _AHEAD = 5_000, np.uint64(8)  # of larger tables, rows are fetched so many ratings early
_MOST_READ = 64  # of a longer history, an even sample settles the audience too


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

    def memberships(self, summary: Summary) -> Floats:
        """The posterior P(audience), as [history, member, audience].

        An answer, known or unknown, is one Bernoulli trial at the audience's rate for that item. What was
        rated unasked, picked or visited is a draw from all that the audience knows, so it says nothing about
        how much the user knows. A cover that was passed over may be known too, and tells nothing.
        """
        return _memberships(summary.sets(summary.weights), summary.kinds, self.shares, self._tables)

    def knows(self, memberships: Floats, items: Ints) -> Floats:
        """P(the user knows it), as [history, place]."""
        return _knows(memberships, items, self._tables)

    def information(self, memberships: Floats, items: Ints) -> Floats:
        """For one history: the mutual information between knowing each item and the audience, in nats."""
        places = self.places[items]
        rates = self.rates[:, :, places].astype(np.float64)  # a tail item is independent of the audience
        chances, within = (np.einsum("ma,man->mn", memberships, each) for each in (rates, _entropy(rates)))
        information: Floats = np.maximum((_entropy(chances) - within).mean(axis=0), 0) * (places != TAIL)
        return information

    @cached_property
    def _tables(self) -> _Tables:
        """The kernels' arguments, with the rates as [head item, member, audience]."""
        by_item = bfloat16_rows(np.minimum(self.rates, MOST_RATE).transpose(2, 0, 1))
        return by_item, self.places, self.popularity, self.activity


def _entropy(chances: Floats) -> Floats:
    entropies: Floats = -chances * np.log(chances) - (1 - chances) * np.log1p(-chances)
    return entropies


def places_in(head: Ints, item_count: int) -> Ints:
    places = np.full(item_count, TAIL, dtype=np.int32)
    places[head] = np.arange(len(head))
    return places


@kernel
def _memberships(sets: Sets, kinds: Ints, shares: Floats, tables: _Tables) -> Floats:
    (starts, items, weights), (rates, places, popularity, activity) = sets, tables
    (members, audiences), parts = shares.shape, shares.size // LANES
    found = np.empty((len(starts) - 1, members, audiences), np.float32)
    posterior, factors = np.empty(shares.shape), np.empty(shares.shape, np.float32)
    for history in range(len(found)):
        for m in range(members):
            for k in range(audiences):
                posterior[m, k], factors[m, k] = shares[m, k], 1
        first, end = starts[history], starts[history + 1]
        read = range(first, end, (end - first - 1) // _MOST_READ + 1 if end > first else 1)
        for done, at in enumerate(read):
            item, kind, ahead = items[at], kinds[at], places[items[min(at + 3 * read.step, end - 1)]]
            fetch(rates, ahead * shares.size, (ahead + 1) * shares.size)
            if kind == DONT_KNOW or (kind <= PICK and (kind != EVENT or weights[at] > 0)):
                for part in range(parts):
                    active = load(activity, part, ONE_VECTOR)
                    if places[item] == TAIL:
                        rate = active * popularity[item]
                        rate = where_below(
                            rate, LEAST_RATE, LEAST_RATE, where_below(rate, MOST_RATE, rate, MOST_RATE)
                        )
                    else:
                        rate = load(rates, places[item] * parts + part, ONE_VECTOR)
                    if kind != ANSWER:
                        rate = 1.0 - rate if kind == DONT_KNOW else rate / active
                    store(factors, part, load(factors, part, ONE_VECTOR) * rate)
            if (len(read) - done) % _FACTORS_AT_ONCE == 1:  # often enough to stay within a float's range
                for m in range(members):
                    mass = 0.0
                    for k in range(audiences):
                        posterior[m, k], factors[m, k] = posterior[m, k] * factors[m, k], 1
                        mass += posterior[m, k]
                    for k in range(audiences):  # never zero, so that later ratings can revive it
                        posterior[m, k] = posterior[m, k] / mass + 1e-200
        for m in range(members):
            for k in range(audiences):  # subnormal numbers are slow
                found[history, m, k] = posterior[m, k] if posterior[m, k] > 1e-12 else 0.0
    return found


@kernel
def _knows(memberships: Floats, items: Ints, tables: _Tables) -> Floats:
    (rates, places, popularity, activity), chances = tables, np.empty(items.shape, np.float32)
    share, parts = np.float32(1 / len(activity)), activity.size // LANES
    for history in range(len(items)):
        own = memberships[history]
        active = share * dot(own.reshape(-1), activity.reshape(-1))
        for n, item in enumerate(items[history]):
            ahead = places[items[history, min(n + 3, items.shape[1] - 1)]]
            fetch(rates, ahead * activity.size, (ahead + 1) * activity.size)
            if places[item] == TAIL:
                chances[history, n] = min(max(popularity[item] * active, LEAST_RATE), MOST_RATE)
                continue
            sums = zero(own, ONE_VECTOR)
            for part in range(parts):
                sums += load(own, part, ONE_VECTOR) * load(rates, places[item] * parts + part, ONE_VECTOR)
            chances[history, n] = share * total(sums)
    return chances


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
        return round_to_bfloat16(rates.T), shares, activity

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
    sums = scratch((2, base.shape[1]), np.float32)  # of some users, since float32 would lose many's
    last = np.uint64(len(items) - 1)
    for user in range(len(starts) - 1):
        first, end, log_weights = np.uint64(starts[user]), np.uint64(starts[user + 1]), load(base, 0, width)
        for n in range(first, end):
            if len(logits) > _CACHED_ROWS:
                ahead = places[np.uint32(items[min(n + _AHEAD, last)])]
                for line in range(len(width)):
                    prefetch(logits, (ahead * len(width) + line) * LANES)
                    prefetch(raters, (ahead * len(width) + line) * LANES)
            place = places[np.uint32(items[n])]
            if place != TAIL:
                log_weights += load(logits, place, width)
        weights = exp(log_weights - highest_lane(log_weights))
        membership = weights * (np.float32(1) / total(weights))
        add_to(sums, 0, membership)
        add_to(sums, 1, membership * (end - first))
        for n in range(first, end):
            place = places[np.uint32(items[n])]
            if place != TAIL:
                add_to(raters, place, membership)
        for k in range(len(users) if (len(starts) - user) % 128 == 2 else 0):
            users[k] += sums[0, k]
            ratings[k] += sums[1, k]
            sums[0, k] = sums[1, k] = 0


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
            settings = replace(
                settings, temperature=min(mild, settings.temperature), restarts=min(settings.restarts, 4)
            )
        return cls(fit_audiences(data.feedback, settings, data.seed, progress))

    def memberships(self, query: Query) -> Floats:
        return self.audiences.memberships(query.summary)

    def features(self, query: Query, items: Ints) -> Floats:
        found = self.audiences.knows(query.shared(self.memberships), items)
        return np.log(found, out=found)[None]
