"""What each kind of event is worth. A kind is a type, and a band of that type's values."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.table import Table
from models.data.events import EventLog
from models.data.vocabulary import Vocabulary

_BANDS = 5  # no value; none above 0, such as a cancellation; and the thirds of the others
_STEPS = 10
_PSEUDO_HITS = 10.0
_LEAST_WORTH, _MOST_WORTH = 0.02, 4.0


@dataclass(frozen=True, eq=False)
class Worths:
    """Each table has a last row for a type that training did not see, which UNKNOWN (-1) selects."""

    type_names: Vocabulary
    cuts: Floats  # [type, 2]: where the thirds of its values meet
    worths: Floats  # [type, band]: how much more than usual it is followed by the item's neighbours
    returns: Floats  # [type, band]: the log of the same, for being followed by the item itself

    @classmethod
    def equal(cls, log: EventLog) -> Self:
        cuts, is_positive = np.zeros((len(log.type_names) + 1, 2), np.float32), log.values > 0
        types, values = log.types[is_positive], log.values[is_positive]
        for kind in np.unique(types).tolist():
            cuts[kind] = np.quantile(values[types == kind], [1 / 3, 2 / 3], method="lower")
        shape = len(cuts), _BANDS
        return cls(log.type_names, cuts, np.ones(shape, np.float32), np.zeros(shape, np.float32))

    def kinds(self, types: Ints, values: Floats) -> Ints:
        """Positions in the flattened tables."""
        bands = (values == values).astype(np.int32) + (values > 0)
        bands += (values > self.cuts[types, 0]).astype(np.int32) + (values > self.cuts[types, 1])
        kinds: Ints = types.astype(np.int32) % len(self.cuts) * _BANDS + bands
        return kinds

    def of_events(self, log: EventLog) -> Floats:
        return np.take(self.worths, self.kinds(log.types, log.values))

    def learned(self, log: EventLog, targets: Ints, neighbours: Table) -> Self:
        """From the events that came just before the targets, which `neighbours` must not have seen.

        It is a ratio of observed to expected hits, at the same number of steps back. A hit counts by how
        near the target is, as a share of the item's nearest neighbour.
        """
        steps = np.tile(np.arange(_STEPS), len(targets))
        targets = np.repeat(targets, _STEPS)
        sources = targets - steps - 1
        is_own = sources >= log.starts[log.users[targets]]
        steps, targets, sources = steps[is_own], targets[is_own], sources[is_own]
        if not len(sources):
            return self
        kinds = self.kinds(log.types[sources], log.values[sources])
        first, second = log.items[sources], log.items[targets]
        matrix, is_same = neighbours.as_matrix(), first == second
        nearness = matrix[first, second] / (matrix.max(axis=1).toarray()[first] + 1e-12)
        worths = self._ratios(kinds[~is_same], steps[~is_same], nearness[~is_same])
        returns = self._ratios(kinds, steps, is_same.astype(np.float64))
        return replace(self, worths=worths.clip(_LEAST_WORTH, _MOST_WORTH), returns=np.log(returns))

    def _ratios(self, kinds: Ints, steps: Ints, hits: Floats) -> Floats:
        """A band is shrunk toward its type, and a type toward 1."""
        usual = np.bincount(steps, hits, _STEPS) / np.maximum(np.bincount(steps, minlength=_STEPS), 1)
        found, expected = (
            np.bincount(kinds, each, self.worths.size).reshape(self.worths.shape)
            for each in (hits, usual[steps])
        )
        of_type = (found.sum(axis=1) + _PSEUDO_HITS) / (expected.sum(axis=1) + _PSEUDO_HITS)
        ratios: Floats = (found + _PSEUDO_HITS * of_type[:, None]) / (expected + _PSEUDO_HITS)
        return ratios.astype(np.float32)
