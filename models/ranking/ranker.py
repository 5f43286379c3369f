"""The ranker: a weighted sum of named features, plus what a small network has learned beyond it.

    score = mix · weights · x  +  mix · trust × network(x)

`mix` is what the history is made of. Where a kind of request had few examples, its weights stay near their
priors and the network is not trusted.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel, subroutine
from models.compute.lanes import aligned_zeros, load, total, where_below
from models.data import interactions as kinds
from models.data.query import Query
from models.data.summary import OWN
from models.scorers.base import Feature, Scorer
from models.scorers.embedding import Embeddings

SOURCES = RATINGS, EVENTS, RESPONSES, STRANGERS, CARTS, COMPLEMENTS, ALTERNATIVES = range(7)
_MOST_RESPONSES = 5  # they count for at most so many ratings, or they would wash out what was volunteered
_LEAST_EVENT_SHARE = 0.3  # so that a list follows the visit, however much was rated before it
_SEEN = OWN.index("seen")
UNITS, UNITS_WIDTH = 32, (0, 0)  # the network is worked out for so many units at a time

Mix: TypeAlias = tuple[float, ...]  # a share for each of SOURCES
_OF_CARTS = {
    relation: tuple(float(each == own) for each in SOURCES)
    for relation, own in (("similar", CARTS), ("complements", COMPLEMENTS), ("alternatives", ALTERNATIVES))
}


class Network(NamedTuple):
    """max(x · hidden + biases, 0) · outputs, where x is clipped to the `limits` that it learned from."""

    hidden: Floats  # [input, unit]
    biases: Floats
    outputs: Floats
    limits: Floats  # [lowest or highest, input]


_NO_NETWORK = Network._make(np.zeros(shape, np.float32) for shape in ((0, 0), 0, 0, (2, 0)))


def prior(feature: Feature) -> list[float]:
    """A feature's weight before any learning, for each of SOURCES."""
    others = (feature.weight if own is None else own for own in (feature.for_events, feature.for_responses))
    instead = feature.for_carts if feature.for_alternatives is None else feature.for_alternatives
    return [
        feature.weight,
        *others,
        feature.for_strangers,
        feature.for_carts,
        feature.for_complements,
        instead,
    ]


def mix_of(query: Query) -> Mix:
    """Each source's share in one history."""
    if query.relation:
        return _OF_CARTS[query.relation]
    own = query.summary
    return _mix(own.kinds, own.weights, own.own)


@kernel
def _mix(of_items: Ints, weights: Floats, own: Floats) -> Mix:
    """A rating that has a time is half a step in a visit."""
    events, chosen, responses, has_likes = 0.0, 0, 0, False
    for at, kind in enumerate(of_items):
        is_chosen = kind in (kinds.EVENT, kinds.DISLIKE, kinds.RATING)
        events += (kind == kinds.DISLIKE) + ((kind == kinds.EVENT) + own[at, _SEEN]) / 2
        chosen, responses = chosen + is_chosen, responses + (not is_chosen and kind != kinds.NEAR)
        has_likes |= weights[at] > 0
    responses = min(responses, _MOST_RESPONSES)
    asked = responses / max(responses + chosen, _MOST_RESPONSES)
    rest = (1 - asked) * has_likes
    share = min(max(events / chosen, _LEAST_EVENT_SHARE), 1.0) if events and chosen else 0.0
    return rest * (1 - share), rest * share, asked, 1 - asked - rest, 0.0, 0.0, 0.0


@dataclass(frozen=True, eq=False)
class Ranker:
    """A version's scorers, with the weights and the network that make one score of their features."""

    scorers: Mapping[str, Scorer]
    embeddings: Embeddings | None = None
    weights: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by feature; else its prior
    network: Network | None = None
    inputs: Sequence[str] = ()  # the network's
    trust: Sequence[float] = (0,) * len(SOURCES)

    @cached_property
    def features(self) -> list[Feature]:
        """In the order of the rows of `describe`."""
        return [feature for scorer in self.scorers.values() for feature in scorer.provides]

    @cached_property
    def table(self) -> Floats:
        """The weights as [source, feature]."""
        return np.array([self.weights.get(each.name, prior(each)) for each in self.features], np.float32).T

    @cached_property
    def beyond_popularity(self) -> Floats:
        """`table`, with 0 for the features that only say how popular an item is."""
        weights: Floats = self.table * np.array(
            [not each.name.endswith("popularity") for each in self.features]
        )
        return weights

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Where each scorer's features are among all of them."""
        ends = np.cumsum([len(each.provides) for each in self.scorers.values()]).tolist()
        return dict(zip(self.scorers, map(slice, [0, *ends], ends), strict=False))

    def in_use(self, mix: Mix, query: Query) -> list[Scorer]:
        """The scorers that have a say for such a history."""
        has_items = len(query.summary.items) > 0
        if (found := self._in_use.get(key := (has_items, *map(bool, mix)))) is None:
            is_used: Mask = np.array(key[1:]) @ (self.table != 0)
            is_used[self._inputs] |= bool(np.dot(mix, self.trust))
            found = [each for name, each in self.scorers.items() if is_used[self.rows[name]].any()]
            found = self._in_use[key] = [each for each in found if has_items or not each.is_personal]
        return found

    def describe(self, scorers: Collection[Scorer], query: Query, items: Ints) -> Floats:
        """The features of these scorers, as [feature, history, place]. Those of any others are 0."""
        found, rows = np.zeros((len(self.features), *items.shape), np.float32), self.rows
        for scorer in scorers:
            if isinstance(values := scorer.features(query, items), np.ndarray):
                first = rows[scorer.name].start
                found[first : first + len(values)] = values
            elif values is not None:
                for row, own in zip(found[rows[scorer.name]], values, strict=True):
                    row[:] = own
        return found

    def score(self, mix: Mix, features: Floats) -> tuple[Floats, float]:
        """For `features` as [feature, item]: the scores, and the mean of the network's part in them."""
        return _score(features, mix, *self._tables)

    def added(self, mix: Mix, features: Floats, places: Ints) -> Floats:
        """[feature, place]: what each positive feature adds to these items, by the score's slope."""
        return _added(features, places, mix, *self._tables)

    def of_new_items(self, mix: Mix, query: Query, rows: Ints, *, only_fixed: bool = False) -> Floats:
        """The weighted sum of what the scorers can say of items that they were not trained on."""
        scores, weights = np.zeros(len(rows)), np.dot(mix, self.table)
        for scorer in self.in_use(mix, query):
            if not (only_fixed and scorer.is_learned()):
                for name, values in scorer.of_new_items(query, rows).items():
                    scores += weights[self._places[name]] * values
        return scores

    @cached_property
    def _tables(self) -> tuple[Floats, Ints, Floats, Floats]:
        """The kernels' arguments. The trust follows the weights, and the biases and outputs the inputs."""
        hidden, biases, outputs, limits = self.network or _NO_NETWORK
        units = aligned_zeros((len(hidden) + 2, -(-len(biases) // UNITS) * UNITS))
        units[:, : len(biases)] = np.vstack([hidden, biases, outputs])
        weights = np.column_stack([self.table, self.trust]).astype(np.float32, order="C")
        return weights, self._inputs, units, limits

    @cached_property
    def _places(self) -> dict[str, int]:
        return {each.name: place for place, each in enumerate(self.features)}

    @cached_property
    def _inputs(self) -> Ints:
        return np.array([self._places[name] for name in self.inputs], np.int64)

    @cached_property
    def _in_use(self) -> dict[tuple[bool, ...], list[Scorer]]:
        return {}


@subroutine
def _mixed(mix: Mix, weights: Floats, column: int) -> float:
    found = 0.0
    for source, share in enumerate(mix):
        found += share * weights[source, column]
    return found


@kernel
def _score(
    features: Floats, mix: Mix, weights: Floats, inputs: Ints, units: Floats, limits: Floats
) -> tuple[Floats, float]:
    """Not by matrix products, whose rounding depends on an item's place and so would split ties."""
    count, trust, blocks = features.shape[1], _mixed(mix, weights, -1), units.shape[1] // UNITS
    scores = np.zeros(count)
    for feature in range(len(features)):
        weight = _mixed(mix, weights, feature)
        for item in range(count if weight else 0):
            scores[item] += weight * features[feature, item]
    clipped = np.zeros((len(inputs), count + 3 if trust else 0), np.float32)
    residuals, used, used_count = np.zeros(count + 3), np.empty(len(inputs), np.uint64), 0
    for n in range(len(inputs) if trust else 0):
        row, lowest, highest = features[inputs[n]], limits[0, n], limits[1, n]
        is_used = False  # those of the person's own items are all 0 in a list without repeats
        for item in range(count):
            clipped[n, item] = value = min(max(row[item], lowest), highest)
            is_used |= value != 0
        used[used_count], used_count = n, used_count + is_used
    for first in range(0, count if trust else 0, 4):
        own = np.uint64(first)
        for block in range(blocks):
            a = b = c = d = load(units, len(inputs) * blocks + block, UNITS_WIDTH)
            for n in used[:used_count]:
                hidden = load(units, np.int64(n) * blocks + block, UNITS_WIDTH)
                a, b = a + hidden * clipped[n, own], b + hidden * clipped[n, own + np.uint64(1)]
                c += hidden * clipped[n, own + np.uint64(2)]
                d += hidden * clipped[n, own + np.uint64(3)]
            outputs = load(units, (len(inputs) + 1) * blocks + block, UNITS_WIDTH)
            for place, sums in enumerate((a, b, c, d)):
                residuals[first + place] += total(where_below(sums, 0.0, 0.0, sums) * outputs)
    mean = 0.0
    for item in range(count):
        scores[item] += trust * residuals[item]
        mean += trust * residuals[item] / count
    return scores, mean


@kernel
def _added(
    features: Floats, places: Ints, mix: Mix, weights: Floats, inputs: Ints, units: Floats, limits: Floats
) -> Floats:
    found, trust = np.zeros((len(features), len(places)), np.float32), _mixed(mix, weights, -1)
    blocks = units.shape[1] // UNITS
    for entry, item in enumerate(places):
        for block in range(blocks if trust else 0):
            sums = load(units, len(inputs) * blocks + block, UNITS_WIDTH)
            for n, feature in enumerate(inputs):
                value = min(max(features[feature, item], limits[0, n]), limits[1, n])
                sums += load(units, n * blocks + block, UNITS_WIDTH) * value
            active = where_below(0.0, sums, load(units, (len(inputs) + 1) * blocks + block, UNITS_WIDTH), 0.0)
            for n, feature in enumerate(inputs):
                found[feature, entry] += trust * total(load(units, n * blocks + block, UNITS_WIDTH) * active)
        for feature in range(len(features)):
            slope = found[feature, entry] + _mixed(mix, weights, feature)
            found[feature, entry] = slope * max(features[feature, item], 0)
    return found
