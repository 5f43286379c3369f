"""The second stage of the ranker: a linear model plus one hidden layer, over features that it names."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints
from models.scorers.base import Feature, Scorer
from models.scorers.events.base import EventScorer
from models.sequence.visits import Visits


@dataclass(frozen=True, eq=False)
class Network:
    """logit = x · linear + max(x · hidden + biases, 0) · outputs. A linear one has no hidden unit."""

    names: tuple[str, ...]
    linear: Floats
    hidden: Floats  # [feature, unit]
    biases: Floats
    outputs: Floats
    # The lowest and the highest inputs that it learned from. Others are clipped to these.
    limits: Floats | None = None

    @classmethod
    def fixed(cls, features: Sequence[Feature]) -> Self:
        """For too little data to learn from."""
        linear, none = np.array([each.for_events for each in features], np.float32), np.empty(0, np.float32)
        return cls(tuple(each.name for each in features), linear, none.reshape(len(linear), 0), none, none)

    def logits(self, inputs: Floats) -> Floats:
        """The last axis of `inputs` has the features."""
        rows = inputs.reshape(-1, len(self.names))
        if self.limits is not None:
            rows = np.minimum(np.maximum(rows, self.limits[0]), self.limits[1])
        logits: Floats = rows @ self.linear + np.maximum(rows @ self.hidden + self.biases, 0) @ self.outputs
        return logits.reshape(inputs.shape[:-1])

    def to_arrays(self) -> Arrays:
        names = np.frombuffer(json.dumps(self.names).encode(), dtype=np.uint8)
        return {name: each for name, each in vars(self).items() if each is not None} | {"names": names}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        tables = {name: each for name, each in arrays.items() if name != "names"}
        return cls(tuple(json.loads(arrays["names"].tobytes())), **tables)


def input_features(scorers: Mapping[str, Scorer]) -> list[Feature]:
    return [
        feature for each in scorers.values() if isinstance(each, EventScorer) for feature in each.features
    ]


def inputs(scorers: Mapping[str, Scorer], visits: Visits, candidates: Ints) -> Floats:
    """[visit, candidate, feature], in the order of `input_features`."""
    parts = [each.describe(visits, candidates) for each in scorers.values() if isinstance(each, EventScorer)]
    return np.concatenate(parts, axis=2)
