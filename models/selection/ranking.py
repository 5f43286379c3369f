"""The best n of many, with ties in the order of their ids."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints


@dataclass(frozen=True)
class Ranking:
    items: list[str]
    scores: list[float]


def best(scores: Floats, n: int) -> Ints:
    """The positions of the n highest scores, highest first; of equal scores, the earlier."""
    if n >= len(scores):
        return np.argsort(-scores, kind="stable")
    contenders = np.flatnonzero(scores >= np.partition(scores, -n)[-n])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]
