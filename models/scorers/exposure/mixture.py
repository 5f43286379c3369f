"""A mixture of Bernoullis: each user belongs to one audience, and each audience knows an item at some rate.

Only the most-rated items, the head, have a rate for each audience. An item of the tail is known in
proportion to its popularity and to the audience's activity.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel, subroutine
from models.compute.lanes import aligned_zeros

TAIL = -1
LEAST_RATE, MOST_RATE = 1e-5, 0.999  # no single answer may rule an audience out
_LEADING = 8  # the approximation treats only this many audiences exactly


@dataclass(frozen=True, eq=False)
class Audiences:
    """The mixture's parameters. Each EM restart is an ensemble member, and their predictions are averaged."""

    popularity: Floats  # [item]: the share of all users who rated it
    head: Ints  # the items that have rates of their own
    rates: Floats  # [member, audience, head item]
    shares: Floats  # [member, audience]
    activity: Floats  # [member, audience]: its users' mean number of ratings, relative to everyone's

    @property
    def item_count(self) -> int:
        return len(self.popularity)

    @cached_property
    def places(self) -> Ints:
        """Each item's position in the head, or TAIL."""
        return places_in(self.head, len(self.popularity))

    def memberships(self, rated: Ints, asked: Mask, unknown: Ints) -> Floats:
        """Return the posterior P(audience), as [member, audience].

        An answer, known or unknown, is one Bernoulli trial at the audience's rate for that item. A
        volunteered rating is a draw from all that the audience knows, so it says nothing about how much the
        user knows.
        """
        return _memberships(rated, asked, unknown, self.shares, *self._tables)

    def knows(self, memberships: Floats, items: Ints) -> Floats:
        """P(the user knows it), for each item."""
        return _knows(memberships, items, *self._tables)

    def roughly_knows(self, memberships: Floats, items: Ints) -> Floats:
        """Approximate `knows` for many items, as if all but the leading audiences followed popularity."""
        return _by_leading(memberships, items, self.rates, self._head_popularity, *self._tables[1:])

    def information(self, memberships: Floats, items: Ints) -> Floats:
        """The mutual information between knowing each item and the user's audience, in nats."""
        return _information(memberships, items, self._entropies, *self._tables[:2])

    @cached_property
    def _tables(self) -> tuple[Floats, Ints, Floats, Floats]:
        """The kernels' arguments, with the rates transposed to [head item, member, audience]."""
        by_item = aligned_zeros((len(self.head), *self.shares.shape))
        by_item[:] = self.rates.transpose(2, 0, 1)
        return by_item, self.places, self.popularity, self.activity

    @cached_property
    def _entropies(self) -> Floats:
        rates = self._tables[0]
        entropies: Floats = -rates * np.log(rates) - (1 - rates) * np.log1p(-rates)
        return entropies

    @cached_property
    def _head_popularity(self) -> Floats:
        return self.popularity[self.head]


def places_in(head: Ints, item_count: int) -> Ints:
    places = np.full(item_count, TAIL, dtype=np.int32)
    places[head] = np.arange(len(head))
    return places


@subroutine
def _tail_rate(popularity: np.float32, activity: np.float32) -> np.float32:
    return min(max(np.float32(popularity * activity), np.float32(LEAST_RATE)), np.float32(MOST_RATE))


@kernel
def _memberships(
    rated: Ints,
    asked: Mask,
    unknown: Ints,
    shares: Floats,
    rates: Floats,
    places: Ints,
    popularity: Floats,
    activity: Floats,
) -> Floats:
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
def _knows(
    memberships: Floats, items: Ints, rates: Floats, places: Ints, popularity: Floats, activity: Floats
) -> Floats:
    weights, table = _weights(memberships), rates.reshape(len(rates), -1)
    chances, active = np.empty(len(items), np.float32), _dot(weights, activity.reshape(-1))
    for n, item in enumerate(items):
        place = places[item]
        chances[n] = _tail_rate(popularity[item], active) if place == TAIL else _dot(weights, table[place])
    return chances


@kernel
def _by_leading(
    memberships: Floats,
    items: Ints,
    rates: Floats,
    head_popularity: Floats,
    places: Ints,
    popularity: Floats,
    activity: Floats,
) -> Floats:
    weights, table, activities = (
        _weights(memberships),
        rates.reshape(-1, rates.shape[2]),
        activity.reshape(-1),
    )
    active, of_head = _dot(weights, activities), np.empty(len(head_popularity), np.float32)
    # Each key holds the audience's index in its lowest bits, so a vectorised maximum gives the argmax.
    keys = np.empty(len(weights), np.int32)
    for k in range(len(keys)):
        keys[k] = np.float32(weights[k] * activities[k]).view(np.int32) & ~0xFFF | k
    leaders, shares = np.empty(_LEADING, np.int32), np.empty(_LEADING, np.float32)
    for n in range(_LEADING):
        highest = np.int32(-1)
        for k in range(len(keys)):
            highest = max(highest, keys[k])
        leaders[n] = leader = highest & 0xFFF
        shares[n], keys[leader], weights[leader] = weights[leader], 0, 0
    mass = _dot(weights, activities)
    for place in range(len(of_head)):
        of_head[place] = mass * head_popularity[place]
    for n in range(0, _LEADING, 4):  # four rows at a time, so that they are fetched side by side
        a, b, c, d = table[leaders[n]], table[leaders[n + 1]], table[leaders[n + 2]], table[leaders[n + 3]]
        of_a, of_b, of_c, of_d = shares[n], shares[n + 1], shares[n + 2], shares[n + 3]
        for place in range(len(of_head)):
            of_head[place] += of_a * a[place] + of_b * b[place] + of_c * c[place] + of_d * d[place]
    chances = np.empty(len(items), np.float32)
    for n in range(len(items)):
        item = np.uint64(items[n])
        place = places[item]
        chances[n] = _tail_rate(popularity[item], active) if place == TAIL else of_head[np.uint32(place)]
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
