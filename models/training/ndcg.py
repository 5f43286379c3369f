"""Normalised discounted cumulative gain (nDCG), with binary relevance."""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask

LIST_LENGTH = 10
_DISCOUNTS = 1 / np.log2(np.arange(LIST_LENGTH) + 2)


def ndcg(hits: Mask, relevant: int) -> float:
    """nDCG@10 of a list, given which entries are relevant and how many items were."""
    top = hits[:LIST_LENGTH]
    return float(_DISCOUNTS[: len(top)] @ top / _DISCOUNTS[:relevant].sum())


def ideal(relevant: Ints) -> Floats:
    """The most that a list can gain, for each number of relevant items."""
    gains: Floats = _DISCOUNTS.cumsum()[np.minimum(relevant, LIST_LENGTH) - 1]
    return gains
