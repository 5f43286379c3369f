"""Tempered EM for the mixture of Bernoullis."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Progress, no_progress, normalised
from models.compute.jit import kernel
from models.compute.lanes import Width, add_to, aligned_zeros, load, padded, store, width_for
from models.compute.threads import together
from models.compute.top import best
from models.data.matrix import RatingMatrix
from models.data.ratings import Ratings
from models.scorers.exposure.mixture import LEAST_RATE, MOST_RATE, TAIL, Audiences, places_in

_RATINGS_PER_SHARD = 500_000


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
    """The E-step. A user's log weight for an audience is `base` plus the logits of what they rated."""
    width = width_for(len(base))
    counts = Counts(aligned_zeros(logits.shape), np.zeros(len(base)), np.zeros(len(base)))
    tables = padded(logits, width), padded(base[None], width)
    _expect(
        ratings.starts, ratings.items, places, *tables, counts.raters, counts.users, counts.ratings, width
    )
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
    starts: Ints,
    items: Ints,
    places: Ints,
    logits: Floats,
    base: Floats,
    raters: Floats,
    users: Floats,
    ratings: Floats,
    width: Width,
) -> None:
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
