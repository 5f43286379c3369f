"""Factors on the scores of some rows of the catalogue."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from models.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Boosts:
    factors: Sequence[tuple[Mask, float]]
    is_log: bool  # whether scores are logarithms

    def applied(self, scores: Floats, rows: Ints) -> Floats:
        logs = np.zeros(len(rows), np.float32)
        for mask, factor in self.factors:
            logs += mask[rows] * np.float32(math.log(factor))
        return scores + logs if self.is_log else scores * np.exp(logs)

    def favoured(self, left: Mask) -> Sequence[Mask]:
        """Where the best items may be that popularity would not bring: the boosted, and the not buried."""
        buried = [mask for mask, factor in self.factors if factor < 1]
        kept = left & ~reduce(np.logical_or, buried) if buried else left
        return [left & mask for mask, factor in self.factors if factor > 1] + [kept] * bool(buried)
