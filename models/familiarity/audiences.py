"""A mixture of Bernoullis: each user belongs to one audience, and each audience knows an item at some rate.

Only the most-rated items, the head, have a rate for each audience. An item of the tail is known in
proportion to its popularity and to the audience's activity.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats, Ints
from models.compute.jit import kernel

TAIL = -1
LEAST_RATE, MOST_RATE = 1e-5, 0.999  # no single answer may rule an audience out
_NEGLIGIBLE = 1e-3  # of the likeliest audience's probability; skipping these saves most of the work


@dataclass(frozen=True, eq=False)
class Audiences:
    """A committee of restarts, whose conclusions are averaged."""

    popularity: Floats  # [item]: the share of all users who rated it
    head: Ints  # the items that have rates of their own
    rates: Floats  # [member, audience, head item]
    shares: Floats  # [member, audience]
    activity: Floats  # [member, audience]: its members' number of ratings, over everyone's

    @cached_property
    def places(self) -> Ints:
        """Each item's position in the head, or TAIL."""
        return places_in(self.head, len(self.popularity))

    def memberships(self, volunteered: Ints, known: Ints, unknown: Ints) -> Floats:
        """P(audience), as [member, audience].

        An answer, known or unknown, is one toss of the audience's coin for that item. A volunteered rating
        is a draw from all that the audience knows, so it says nothing about how much the user knows.
        """
        return _memberships(volunteered, known, unknown, self.shares, *self._tables)

    def knows(self, memberships: Floats, items: Ints) -> Floats:
        """P(the user knows it), for each item."""
        return _knows(memberships, items, *self._tables)

    def information(self, memberships: Floats, items: Ints) -> Floats:
        """The mutual information between knowing each item and the user's audience, in nats."""
        return _information(memberships, items, self._entropies, *self._tables)

    @cached_property
    def _tables(self) -> tuple[Floats, Ints, Floats, Floats]:
        return self.rates, self.places, self.popularity, self.activity

    @cached_property
    def _entropies(self) -> Floats:
        entropies: Floats = -self.rates * np.log(self.rates) - (1 - self.rates) * np.log1p(-self.rates)
        return entropies


def places_in(head: Ints, item_count: int) -> Ints:
    places = np.full(item_count, TAIL, dtype=np.int32)
    places[head] = np.arange(len(head))
    return places


@kernel
def _tail_rate(popularity: float, activity: float) -> float:
    return min(max(popularity * activity, LEAST_RATE), MOST_RATE)


@kernel
def _memberships(
    volunteered: Ints,
    known: Ints,
    unknown: Ints,
    shares: Floats,
    rates: Floats,
    places: Ints,
    popularity: Floats,
    activity: Floats,
) -> Floats:
    posterior = shares.astype(np.float64)
    for m in range(len(shares)):
        row = posterior[m]
        for n, item in enumerate(np.concatenate((volunteered, known, unknown))):
            place, mass = places[item], 0.0
            for k in range(len(row)):
                rate = _tail_rate(popularity[item], activity[m, k]) if place == TAIL else rates[m, k, place]
                if n < len(volunteered):
                    rate /= activity[m, k]
                elif n >= len(volunteered) + len(known):
                    rate = 1 - rate
                row[k] *= rate
                mass += row[k]
            for k in range(len(row)):
                row[k] = row[k] / mass + 1e-280  # never zero, so that later evidence can bring it back
        least = _NEGLIGIBLE * row.max()
        for k in range(len(row)):
            row[k] = row[k] if row[k] >= least else 0.0
        row /= row.sum()
    return posterior.astype(np.float32)


@kernel
def _knows(
    memberships: Floats, items: Ints, rates: Floats, places: Ints, popularity: Floats, activity: Floats
) -> Floats:
    of_head, active = np.zeros(rates.shape[2], np.float32), 0.0
    for m in range(len(memberships)):
        for k in range(memberships.shape[1]):
            if memberships[m, k] > 0:
                weight = np.float32(memberships[m, k] / len(memberships))
                active += weight * activity[m, k]
                row = rates[m, k]
                for place in range(len(of_head)):
                    of_head[place] += weight * row[place]
    chances = np.empty(len(items), np.float32)
    for n, item in enumerate(items):
        chances[n] = _tail_rate(popularity[item], active) if places[item] == TAIL else of_head[places[item]]
    return chances


@kernel
def _information(
    memberships: Floats,
    items: Ints,
    entropies: Floats,
    rates: Floats,
    places: Ints,
    _popularity: Floats,
    _activity: Floats,
) -> Floats:
    """An item of the tail tells no audience from another, so it stays at zero."""
    information = np.zeros(len(items))
    in_head = np.flatnonzero(places[items] != TAIL)
    columns = places[items[in_head]].astype(np.uint32)
    for m in range(len(memberships)):
        chances, remaining = np.zeros(len(columns), np.float32), np.zeros(len(columns), np.float32)
        for k in range(memberships.shape[1]):
            weight = memberships[m, k]
            if weight > 0:
                for n, place in enumerate(columns):
                    chances[n] += weight * rates[m, k, place]
                    remaining[n] += weight * entropies[m, k, place]
        for n, chance in enumerate(chances):
            entropy = -chance * math.log(chance) - (1 - chance) * math.log(1 - chance)
            information[in_head[n]] += max(entropy - remaining[n], 0.0) / len(memberships)
    return information
