"""Factors on the scores of some rows of the catalogue."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from models.compute.arrays import Floats, Ints, Mask

_LARGEST_LOG, _NUDGE = 60, 1e-6


@dataclass(frozen=True, eq=False)
class Boosts:
    factors: Sequence[tuple[Mask, float]]
    is_log: bool  # whether scores are logarithms

    def applied(self, scores: Floats, rows: Ints) -> Floats:
        logs = np.zeros(len(rows), np.float32)
        for mask, factor in self.factors:
            logs += mask[rows] * np.float32(math.log(factor))
        if self.is_log:
            return scores + logs
        boosted: Floats = scores * np.exp(logs.clip(-_LARGEST_LOG, _LARGEST_LOG))
        return np.where(scores == 0, _NUDGE * logs, boosted)  # no factor would move a count of 0

    def favoured(self, left: Mask) -> Sequence[Mask]:
        """Where the best items may be that popularity would not bring: the boosted, and the not buried."""
        buried = [mask for mask, factor in self.factors if factor < 1]
        kept = left & ~reduce(np.logical_or, buried) if buried else left
        return [left & mask for mask, factor in self.factors if factor > 1] + [kept] * bool(buried)
