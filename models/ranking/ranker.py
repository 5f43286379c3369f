"""The ranker: a weighted sum of named features, plus what a small network has learned beyond it.

    score = mix · weights · x  +  mix · trust × network(x)

`mix` is what the history is made of. Where a kind of request had few examples, its weights stay near their
priors and the network is not trusted.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel
from models.data import interactions as kinds
from models.data.query import Query
from models.scorers.base import Feature, Scorer
from models.scorers.embedding import Embeddings

SOURCES = RATINGS, EVENTS, RESPONSES, STRANGERS, CARTS = range(5)
_MOST_RESPONSES = 5  # they count for at most so many ratings, or they would wash out what was volunteered
_LEAST_EVENT_SHARE = 0.3  # so that a list follows the visit, however much was rated before it


class Network(NamedTuple):
    """max(x · hidden + biases, 0) · outputs, where x is clipped to the `limits` that it learned from."""

    hidden: Floats  # [input, unit]
    biases: Floats
    outputs: Floats
    limits: Floats  # [lowest or highest, input]


_NO_NETWORK = Network._make(np.zeros(shape, np.float32) for shape in ((0, 0), 0, 0, (2, 0)))


def prior(feature: Feature) -> list[float]:
    """For each of SOURCES."""
    others = (feature.weight if own is None else own for own in (feature.for_events, feature.for_responses))
    return [feature.weight, *others, feature.for_strangers, feature.for_carts]


def mix_of(query: Query) -> Floats:
    """Each source's share in one history. A rating that has a time is half a step in a visit."""
    own = query.summary
    counts = np.bincount(own.kinds, minlength=kinds.NO_PICK + 1).tolist()
    events = counts[kinds.DISLIKE] + (counts[kinds.EVENT] + int(np.count_nonzero(own.is_timed))) / 2
    chosen = counts[kinds.EVENT] + counts[kinds.DISLIKE] + counts[kinds.RATING]
    responses = min(len(own.kinds) - chosen - counts[kinds.NEAR], _MOST_RESPONSES)
    asked = responses / max(responses + chosen, _MOST_RESPONSES)
    rest = (1 - asked) * bool(own.weights.max(initial=0) > 0)
    share = min(max(events / chosen, _LEAST_EVENT_SHARE), 1) if events and chosen else 0
    mix = [rest * (1 - share), rest * share, asked, 1 - asked - rest, 0]
    return np.array([each == CARTS for each in SOURCES] if query.is_cart else mix, np.float32)


@dataclass(frozen=True, eq=False)
class Ranker:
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
    def rows(self) -> dict[str, slice]:
        """Each scorer's among the features."""
        ends = np.cumsum([len(each.provides) for each in self.scorers.values()]).tolist()
        return dict(zip(self.scorers, map(slice, [0, *ends], ends), strict=False))

    def in_use(self, mix: Floats) -> list[Scorer]:
        """The scorers that have a say for such a history."""
        if (found := self._in_use.get(key := (mix > 0).tobytes())) is None:
            is_used: Mask = (mix > 0) @ (self.table != 0)
            is_used[self._inputs] |= bool(mix @ self.trust)
            found = [each for name, each in self.scorers.items() if is_used[self.rows[name]].any()]
            self._in_use[key] = found
        return found

    def describe(self, scorers: Collection[Scorer], query: Query, items: Ints) -> Floats:
        """[feature, history, place]. Those of other scorers are 0."""
        found = np.zeros((len(self.features), *items.shape), np.float32)
        for scorer in scorers:
            values, rows = scorer.features(query, items), found[self.rows[scorer.name]]
            if isinstance(values, np.ndarray):
                rows[:] = values
            else:
                for row, own in zip(rows, values, strict=True):
                    row[:] = own
        return found

    def score(
        self, mix: Floats, features: Floats, *, with_slopes: bool = False
    ) -> tuple[Floats, Floats, Floats]:
        """For `features` as [feature, item]: the weighted sums, the network's parts, and the slopes."""
        network, trust = self.network or _NO_NETWORK, float(mix @ self._trust)
        return _score(features, mix @ self.table, self._inputs, network, trust, with_slopes)

    def of_new_items(self, mix: Floats, query: Query, rows: Ints, *, only_fixed: bool = False) -> Floats:
        """The weighted sum of what the scorers can say of items that they were not trained on."""
        scores, weights = np.zeros(len(rows)), mix @ self.table
        for scorer in self.in_use(mix):
            if not (only_fixed and scorer.is_learned()):
                for name, values in scorer.of_new_items(query, rows).items():
                    scores += weights[self._places[name]] * values
        return scores

    @cached_property
    def _trust(self) -> Floats:
        return np.array(self.trust, np.float32)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {each.name: place for place, each in enumerate(self.features)}

    @cached_property
    def _inputs(self) -> Ints:
        return np.array([self._places[name] for name in self.inputs], np.int64)

    @cached_property
    def _in_use(self) -> dict[bytes, list[Scorer]]:
        return {}


@kernel
def _score(
    features: Floats, weights: Floats, inputs: Ints, network: Network, trust: float, with_slopes: bool
) -> tuple[Floats, Floats, Floats]:
    """Not by matrix products, whose rounding depends on an item's place and so would split ties."""
    (hidden, biases, outputs, limits), count = network, features.shape[1]
    linear, residual, units = np.zeros(count), np.zeros(count), np.empty_like(biases)
    slopes = np.zeros((len(weights), count * with_slopes), np.float32)
    for feature, item in np.ndindex(features.shape):
        linear[item] += np.float64(weights[feature]) * features[feature, item]
    for feature, item in np.ndindex(slopes.shape):
        slopes[feature, item] = weights[feature]
    for item in range(count if trust else 0):
        for unit in range(len(units)):
            units[unit] = biases[unit]
        for n, feature in enumerate(inputs):
            value = min(max(features[feature, item], limits[0, n]), limits[1, n])
            for unit in range(len(units)):
                units[unit] += value * hidden[n, unit]
        for unit in range(len(units)):
            residual[item] += trust * max(units[unit], np.float32(0)) * outputs[unit]
            for n in range(len(inputs) if with_slopes and units[unit] > 0 else 0):
                slopes[inputs[n], item] += trust * hidden[n, unit] * outputs[unit]
    return linear, residual, slopes
