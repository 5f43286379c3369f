"""How much each row of a history says: by its kind, and for an event by its type and a band of its values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.table import Table
from models.data.interactions import ANSWER, DISLIKE, EVENT, NEAR, PICK, RATING, Interactions
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary

# A weight says how far an item speaks for others like it. Having chosen it at all shows some interest.
LIKED, _MIDDLING, _DISLIKED = 1.0, 0.5, -0.25
_ALMOST = 0.9
_BANDS = 5  # no value; none above 0, such as a cancellation; and the thirds of the others
_STEPS = 10
_PSEUDO_HITS = 10.0
_LEAST_WORTH, _MOST_WORTH = 0.02, 4.0


class Weighed(NamedTuple):
    """What `Worths.weigh` makes of each row of a history."""

    groups: Ints  # its place in the flattened tables of `Worths`
    values: Floats  # [weight or like or worth or returns, row]
    baskets: Ints  # equal for rows that happened together

    @property
    def likes(self) -> Floats:
        """How far it is a like, from 0 to 1."""
        likes: Floats = self.values[1]
        return likes

    @property
    def worths(self) -> Floats:
        worths: Floats = self.values[2]
        return worths


@dataclass(frozen=True, eq=False)
class Worths:
    """The learned weight of each type of event, in bands of its values.

    Each table has a row for each type, and then for other ratings, for likes and for any other type.
    """

    type_names: Vocabulary
    cuts: Floats  # [row, 2]: where the thirds of its values meet
    worths: Floats  # [row, band]: how much more than usual it is followed by the item's neighbours
    returns: Floats  # [row, band]: the log of the same, for being followed by the item itself
    has_baskets: bool = False  # whether events at one time happened together
    orders_ratings: bool = False  # whether the ratings' times are real

    @classmethod
    def equal(cls, type_names: Vocabulary, log: Interactions | None = None) -> Self:
        cuts = np.zeros((len(type_names) + 3, 2), np.float32)
        if log is not None:
            is_positive = (log.values > 0) & (log.kinds == EVENT)
            types, values = log.types[is_positive], log.values[is_positive]
            for each in np.unique(types).tolist():
                cuts[each] = np.quantile(values[types == each], [1 / 3, 2 / 3], method="lower")
        shape = len(cuts), _BANDS
        return cls(type_names, cuts, np.ones(shape, np.float32), np.zeros(shape, np.float32))

    def weigh(self, rows: Interactions, scale: Scale | None, leniency: float = 0.0) -> Weighed:
        """How much each of these rows says.

        With `leniency`, ratings so far below the scale's top quarter are partly likes.

        Without a scale, every rating is a like.
        """
        limits = (
            (scale.least_liked, scale.most_disliked, 1.0 * scale.span) if scale else (-np.inf, -np.inf, 1.0)
        )
        baskets = rows.times if self.has_baskets else np.arange(len(rows))
        return Weighed(*_weigh(rows.kinds, rows.types, rows.values, self._tables, *limits, leniency), baskets)

    @cached_property
    def _tables(self) -> Floats:
        """[row, its cuts, then its worths, and then its returns]"""
        return np.hstack([self.cuts, self.worths, self.returns], dtype=np.float32)

    def learned(self, log: Interactions, groups: Ints, targets: Ints, neighbours: Table) -> Self:
        """With the weights that a log shows.

        From the rows that came just before the targets, which `neighbours` must not have seen.

        It is a ratio of observed to expected hits, at the same number of steps back. A hit counts by how
        near the target is, as a share of the item's nearest neighbour.
        """
        steps = np.tile(np.arange(_STEPS), len(targets))
        targets = np.repeat(targets, _STEPS)
        sources = targets - steps - 1
        is_own = sources >= log.starts[log.users[targets]]
        steps, targets, sources = steps[is_own], targets[is_own], sources[is_own]
        groups, first, second = groups[sources], log.items[sources], log.items[targets]
        matrix, is_same = neighbours.as_matrix(), first == second
        nearness = matrix[first, second] / (matrix.max(axis=1).toarray()[first] + 1e-12)
        worths = self._ratios(groups[~is_same], steps[~is_same], nearness[~is_same])
        returns = self._ratios(groups, steps, is_same.astype(np.float64))
        return replace(self, worths=worths.clip(_LEAST_WORTH, _MOST_WORTH), returns=np.log(returns))

    def _ratios(self, groups: Ints, steps: Ints, hits: Floats) -> Floats:
        """A band is shrunk toward its type, and a type toward 1."""
        usual = np.bincount(steps, hits, _STEPS) / np.maximum(np.bincount(steps, minlength=_STEPS), 1)
        found = np.bincount(groups, hits, self.worths.size).reshape(-1, _BANDS)
        expected = np.bincount(groups, usual[steps], self.worths.size).reshape(-1, _BANDS)
        of_type = (found.sum(axis=1) + _PSEUDO_HITS) / (expected.sum(axis=1) + _PSEUDO_HITS)
        ratios: Floats = (found + _PSEUDO_HITS * of_type[:, None]) / (expected + _PSEUDO_HITS)
        return ratios.astype(np.float32)


@kernel
def _weigh(
    kinds: Ints,
    types: Ints,
    values: Floats,
    tables: Floats,
    least_liked: float,
    most_disliked: float,
    span: float,
    leniency: float,
) -> tuple[Ints, Floats]:
    groups = np.empty(len(kinds), np.int32)
    found = np.zeros((4, len(kinds)), np.float32)
    weights, likes = found[0], found[1]
    for n, kind in enumerate(kinds):
        value, row = values[n], types[n] if types[n] >= 0 else len(tables) - 1
        if kind in (RATING, ANSWER):
            row = len(tables) - 3 + (value >= least_liked)
        bands = (value == value) + (value > 0) + (np.float32(value) > tables[row, 0])
        band = bands + (np.float32(value) > tables[row, 1])
        groups[n] = row * _BANDS + band
        found[2, n] = tables[row, 2 + band]
        found[3, n] = tables[row, 2 + _BANDS + band]
        if kind == EVENT:
            weights[n], likes[n] = min(found[2, n], LIKED), 1
        elif kind == NEAR:
            weights[n] = value
        elif kind == PICK or (kind <= ANSWER and value >= least_liked):
            weights[n], likes[n] = LIKED, 1
        elif kind == DISLIKE or (kind <= ANSWER and value <= most_disliked):
            weights[n] = _DISLIKED
        elif kind <= ANSWER:
            # From 0 at the middle of the scale to 1 at its top quarter, for a user of no leniency.
            likes[n] = min(max(1 - 4 * (least_liked - leniency - value) / span, 0), _ALMOST)
            # The user did not choose what they were asked about, so that alone shows no interest.
            weights[n] = _MIDDLING * (likes[n] if kind == ANSWER else 1)
    return groups, found
